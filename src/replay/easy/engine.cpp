// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/easy/engine.h"

#include <algorithm>
#include <queue>

#include "replay/easy/scheduler.h"
#include "replay/recalculations.h"

namespace priority::replay {
namespace {

class EasyEngine {
 public:
  EasyEngine(const Workload& workload, std::shared_ptr<const Policy> policy,
             const ReplayOptions& options)
      : jobs_(workload.jobs),
        options_(options),
        arrivals_(order_of_arrival(workload)),
        priorities_(workload, std::move(policy), options.observe, next_arrival()),
        backlog_(workload, priorities_),
        recalculations_(backlog_, priorities_),
        scheduler_(workload, backlog_) {
    schedule_.starts.resize(jobs_.size());
  }

  Schedule run() && {
    scheduler_.recalculate(next_arrival());
    while (arrived_ < jobs_.size() || backlog_.size() > 0) step(next_event());
    schedule_.gaps = priorities_.gaps();
    return std::move(schedule_);
  }

 private:
  using End = std::pair<Time, std::uint32_t>;

  [[nodiscard]] Time next_arrival() const {
    return arrived_ < jobs_.size() ? jobs_[arrivals_[arrived_]].eligible : kEndOfTime;
  }

  // A recalculation that can start nothing is no event: of a series of those only the last is
  // made, when something next happens. Under INCR_ONLY each one leaves its mark on waiting jobs.
  Time next_event() {
    const Time next = std::min(next_arrival(), ends_.empty() ? kEndOfTime : ends_.top().first);
    const bool counts = priorities_.policy().settings().flags.incr_only
                            ? backlog_.size() > 0
                            : scheduler_.order_matters();
    return counts ? std::min(next, recalculations_.next(next)) : next;
  }

  void step(Time now) {
    const Time due = recalculations_.last_due(now);
    if (due > priorities_.time() && due < now) scheduler_.recalculate(due);
    for (; !ends_.empty() && ends_.top().first == now; ends_.pop()) {
      const std::uint32_t job = ends_.top().second;
      scheduler_.finish(job, schedule_.starts[job]);
      priorities_.finish(job, now);
      recalculations_.note_change(now);
    }
    if (due > priorities_.time()) scheduler_.recalculate(due);
    for (; next_arrival() == now; ++arrived_) {
      scheduler_.enqueue(arrivals_[arrived_], now);
      recalculations_.note_change(now);
    }
    const auto started = scheduler_.start_jobs(now);
    for (const std::uint32_t job : started) {
      schedule_.starts[job] = now;
      ends_.emplace(now + jobs_[job].run, job);
      priorities_.start(job, now);
      recalculations_.note_change(now);
    }
    if (options_.started != nullptr && !started.empty()) *options_.started += started.size();
  }

  const std::vector<Workload::Entry>& jobs_;
  const ReplayOptions& options_;
  std::vector<std::uint32_t> arrivals_;
  std::size_t arrived_ = 0;
  Priorities priorities_;
  Backlog backlog_;
  Recalculations recalculations_;
  EasyScheduler scheduler_;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  Schedule schedule_;
};

}  // namespace

Schedule replay_easy(const Workload& workload, std::shared_ptr<const Policy> policy,
                     const ReplayOptions& options) {
  return EasyEngine(workload, std::move(policy), options).run();
}

}  // namespace priority::replay
