// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/engine.h"

#include <algorithm>
#include <optional>
#include <queue>
#include <stdexcept>
#include <tuple>

#include "replay/recalculations.h"
#include "replay/slurm/backfill_pass.h"
#include "replay/slurm/main_pass.h"
#include "replay/slurm/timers.h"

namespace priority::replay {
namespace {

class SlurmEngine {
 public:
  SlurmEngine(const Workload& workload, std::shared_ptr<const Policy> policy,
              const ReplayOptions& options)
      : workload_(workload),
        model_(*workload.slurm),
        options_(options),
        chance_(options.seed),
        arrivals_(order_of_arrival(workload)),
        begin_(std::max(workload.jobs[arrivals_[0]].eligible, workload.counted_from)),
        origin_(workload.jobs[arrivals_[0]].eligible - chance_.below(policy->calc_period())),
        priorities_(workload, std::move(policy), options.observe, origin_),
        backlog_(workload, priorities_),
        recalculations_(backlog_, priorities_),
        controller_(workload, priorities_, chance_),
        main_(workload, backlog_, controller_),
        backfill_(workload, backlog_, controller_),
        timers_(model_.settings, chance_, begin_),
        now_(begin_ * kSecond) {}

  Schedule run() && {
    backlog_.recalculate(origin_);
    if (workload_.counted_from > 0) follow_record();
    while (arrived_ < arrivals_.size() || backlog_.size() > 0 || !requeued_.empty() ||
           controller_.next_end() != kNoMoment) {
      step();
    }
    controller_.schedule().gaps = priorities_.gaps();
    return std::move(controller_.schedule());
  }

 private:
  // Until the replay begins, jobs run when they really did. Those still running then get nodes,
  // the hardest to place first; one that finds none goes back to the queue.
  void follow_record() {
    std::vector<std::tuple<Time, bool, std::uint32_t>> events;  // time, whether it is an end, job
    std::vector<std::uint32_t> running;
    std::erase_if(arrivals_, [&](std::uint32_t at) {
      const Workload::Entry& job = workload_.jobs[at];
      const Time start = job.recorded_start();
      if (start == 0 || start >= begin_) return false;
      events.emplace_back(start, false, at);
      if (start + job.run > begin_) {
        running.push_back(at);
      } else {
        events.emplace_back(start + job.run, true, at);
        controller_.schedule().starts[at] = start;
      }
      return true;
    });
    std::sort(events.begin(), events.end());
    const Time due = recalculations_.last_due(begin_);
    for (const auto& [time, is_end, job] : events) {
      if (time > due) catch_up(due);
      is_end ? priorities_.finish(job, time) : priorities_.start(job, time);
    }
    catch_up(begin_);
    sort_hardest_first(running);
    for (const std::uint32_t job : running) {
      if (controller_.resume(job, workload_.jobs[job].recorded_start(), now_)) continue;
      priorities_.finish(job, begin_);
      enqueue(job, job);
    }
  }

  void sort_hardest_first(std::vector<std::uint32_t>& jobs) const {
    std::vector<std::int64_t> choices(model_.node_sets.size());
    for (std::size_t at = 0; at < choices.size(); ++at) {
      choices[at] = model_.node_sets[at].count_shared(model_.node_sets[at]);
    }
    const auto ease = [&](std::uint32_t job) {
      const SlurmModel::Demand& demand = controller_.demand_of(job);
      const SlurmModel::Need& need = model_.needs[demand.need];
      return std::tuple(choices[demand.usable], !need.whole, -need.room.cpus(), job);
    };
    std::sort(jobs.begin(), jobs.end(), [&](auto a, auto b) { return ease(a) < ease(b); });
  }

  [[nodiscard]] Moment next_arrival() const {
    if (arrived_ == arrivals_.size()) return kNoMoment;
    return std::max(now_, timers_.arrival_in(workload_.jobs[arrivals_[arrived_]].eligible));
  }

  void enqueue(std::uint32_t job, std::uint32_t turn) {
    timers_.note_submission(now_, backlog_.size() == 0);
    controller_.accruals().arrive(job);
    backlog_.add(job, model_.standings[workload_.jobs[job].placement].rank, turn, now_ / kSecond);
    recalculations_.note_change(now_ / kSecond);
    if (some_job_fits_ == false)
      some_job_fits_ = controller_.has_room_for(workload_.jobs[job].kind);
  }

  bool some_job_fits() {
    if (!some_job_fits_) {
      some_job_fits_ =
          backlog_.any_kind([&](std::uint32_t kind) { return controller_.has_room_for(kind); });
    }
    return *some_job_fits_;
  }

  // While no job fits, no order of the queue starts one, so only the last recalculation before
  // the next event is made. Under INCR_ONLY each one leaves its mark on waiting jobs.
  bool needs_every_recalculation() {
    return priorities_.policy().settings().flags.incr_only ? backlog_.size() > 0 : some_job_fits();
  }

  // Makes the last recalculation that was due, and says whether there was one.
  bool catch_up(Time now) {
    const Time due = recalculations_.last_due(now);
    if (due <= priorities_.time()) return false;
    backlog_.recalculate(due);
    return true;
  }

  void end_job() {
    if (const auto job = controller_.end_next()) {
      const Time submit = now_ / kSecond;
      const Time eligible = submit + model_.settings.requeue_delay;
      priorities_.requeue(*job, submit, eligible,
                          controller_.schedule().detours.at(*job).preemptions);
      // Among equal priorities it now follows all that has been submitted so far.
      const auto later =
          std::partition_point(workload_.jobs.begin(), workload_.jobs.end(),
                               [&](const auto& each) { return each.submit <= submit; });
      requeued_.emplace(timers_.arrival_in(eligible), *job,
                        static_cast<std::uint32_t>(later - workload_.jobs.begin()));
    }
    recalculations_.note_change(now_ / kSecond);
    some_job_fits_.reset();
    if (backlog_.size() > 0) timers_.note_end(now_);
  }

  void run_pass(bool backfill) {
    const std::uint64_t before = controller_.starts();
    bool settled = true;
    if (backfill) {
      timers_.begin_backfill(now_);
      if (some_job_fits()) backfill_.run(now_);
    } else {
      settled = main_.run(now_, timers_.begin_main(now_));
    }
    const std::uint64_t started = controller_.starts() - before;
    if (started > 0) {
      recalculations_.note_change(now_ / kSecond);
      some_job_fits_.reset();
      if (options_.started != nullptr) *options_.started += started;
    }
    if ((controller_.take_time_may_help() || started > 0 || !settled) && backlog_.size() > 0) {
      timers_.note_change(now_);
    }
  }

  void step() {
    const Moment arrival = next_arrival();
    const Moment end = controller_.next_end();
    const Moment back = requeued_.empty() ? kNoMoment : std::get<0>(requeued_.front());
    const Moment happening = std::min({arrival, end, back});
    const Moment next = std::min({happening, timers_.next_main(), timers_.next_backfill()});
    if (next == kNoMoment) throw std::logic_error("the replay has jobs that can never start");
    const bool matters = needs_every_recalculation();
    const Moment due = matters ? recalculations_.next(happening / kSecond) * kSecond : kNoMoment;
    now_ = std::max(now_, std::min(next, due));
    if (catch_up(now_ / kSecond) && matters) {
      if (!recalculations_.changes_nothing_at(priorities_.time())) timers_.note_change(now_);
    } else if (end == now_) {
      end_job();
    } else if (arrival == now_) {
      const std::uint32_t job = arrivals_[arrived_++];
      enqueue(job, job);
    } else if (back == now_) {
      enqueue(std::get<1>(requeued_.front()), std::get<2>(requeued_.front()));
      requeued_.pop();
    } else {
      run_pass(timers_.next_main() != now_);
    }
  }

  const Workload& workload_;
  const SlurmModel& model_;
  const ReplayOptions& options_;
  Chance chance_;
  std::vector<std::uint32_t> arrivals_;
  std::size_t arrived_ = 0;
  Time begin_;
  Time origin_;  // of the recalculations
  Priorities priorities_;
  Backlog backlog_;
  Recalculations recalculations_;
  Controller controller_;
  MainPass main_;
  BackfillPass backfill_;
  Timers timers_;
  Moment now_;
  std::optional<bool> some_job_fits_;  // unknown after a job has started or ended
  std::queue<std::tuple<Moment, std::uint32_t, std::uint32_t>> requeued_;  // when, job, turn
};

}  // namespace

Schedule replay_slurm(const Workload& workload, std::shared_ptr<const Policy> policy,
                      const ReplayOptions& options) {
  return SlurmEngine(workload, std::move(policy), options).run();
}

}  // namespace priority::replay
