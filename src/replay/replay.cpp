// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/replay.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <queue>

#include "priority/rules.h"
#include "replay/meter.h"
#include "replay/scheduler.h"

namespace priority {
namespace {

class Engine {
 public:
  Engine(const Workload& workload, std::shared_ptr<const Policy> policy, const Observer& observe)
      : workload_(workload),
        jobs_(workload.jobs),
        context_{std::move(policy), workload.context.cluster, workload.context.tree,
                 workload.context.tables},
        flags_(context_.policy->settings().flags),
        period_(context_.policy->calc_period()),
        observe_(observe),
        scheduler_(workload),
        meter_(workload, *context_.policy),
        arrivals_(jobs_.size()),
        starts_(jobs_.size()) {
    std::iota(arrivals_.begin(), arrivals_.end(), 0);
    std::stable_sort(arrivals_.begin(), arrivals_.end(),
                     [&](auto a, auto b) { return jobs_[a].eligible < jobs_[b].eligible; });
  }

  Schedule run(Gaps* gaps) && {
    if (jobs_.empty()) return {};
    recalculate(next_arrival());
    while (arrived_ < jobs_.size() || scheduler_.waiting() > 0) step(next_event());
    if (gaps != nullptr) *gaps = gaps_;
    return std::move(starts_);
  }

 private:
  static constexpr Time kNever = std::numeric_limits<Time>::max();
  using End = std::pair<Time, std::uint32_t>;

  [[nodiscard]] Time next_arrival() const {
    return arrived_ < jobs_.size() ? jobs_[arrivals_[arrived_]].eligible : kNever;
  }

  // A recalculation that can start nothing is no event: of a series of those only the last is
  // made, when something next happens. Under INCR_ONLY each one leaves its mark on waiting jobs.
  [[nodiscard]] Time next_event() const {
    const bool counts = flags_.incr_only ? scheduler_.waiting() > 0 : scheduler_.order_matters();
    return std::min({next_arrival(), ends_.empty() ? kNever : ends_.top().first,
                     counts ? calculated_ + period_ : kNever});
  }

  void step(Time now) {
    const Time due = now - (now - calculated_) % period_;
    if (due > calculated_ && due < now) recalculate(due);
    for (; !ends_.empty() && ends_.top().first == now; ends_.pop()) {
      const std::uint32_t job = ends_.top().second;
      scheduler_.finish(job, starts_[job]);
      meter_.finish(jobs_[job], now);
    }
    if (due > calculated_) recalculate(due);
    for (; next_arrival() == now; ++arrived_) {
      const std::uint32_t at = arrivals_[arrived_];
      const Job job = view(at);
      snapshot_->admit(job, now);
      const Score score = snapshot_->score(job, job.placements[0], now);
      for (std::size_t i = 0; i < kColumns; ++i) gaps_[i] += score.missing >> i & 1U;
      scheduler_.enqueue(at, score.priority);
    }
    for (const std::uint32_t job : scheduler_.start_jobs(now)) {
      starts_[job] = now;
      ends_.emplace(now + jobs_[job].run, job);
      meter_.start(jobs_[job], now);
    }
  }

  void recalculate(Time now) {
    calculated_ = now;
    snapshot_ = std::make_unique<Snapshot>(context_, meter_.usage_at(now), now);
    if (context_.policy->reads_queue()) {
      scheduler_.for_each([&](const auto& waiting) { snapshot_->admit(view(waiting.job), now); });
    }
    snapshot_->seal();
    scheduler_.reprioritize([&](const Scheduler::Waiting& waiting) {
      const Job job = view(waiting.job);
      const std::uint32_t priority = snapshot_->score(job, job.placements[0]).priority;
      return stored_priority(priority, waiting.priority, flags_);
    });
    if (observe_) observe_(*snapshot_);
  }

  [[nodiscard]] Job view(std::uint32_t at) const {
    const Workload::Entry& entry = jobs_[at];
    const Workload::Shape& shape = workload_.shapes[entry.requested];
    Job job;
    job.id = at + 1;
    job.uid = entry.user;
    job.association = entry.association;
    job.size_cpus = static_cast<std::uint32_t>(shape.amount.cpus);
    job.size_nodes = shape.size_nodes;
    job.submit = entry.submit;
    job.accrue = accrual_start(entry.submit, entry.eligible, flags_.accrue_always);
    job.time_limit = entry.limit;
    job.tres = shape.tres;
    workload_.traits[entry.traits].copy_to(job);
    job.placements = {&workload_.placements[entry.placement], 1};
    return job;
  }

  const Workload& workload_;
  const std::vector<Workload::Entry>& jobs_;
  Context context_;
  Flags flags_;
  Time period_;
  const Observer& observe_;
  Scheduler scheduler_;
  Meter meter_;
  std::unique_ptr<Snapshot> snapshot_;
  Time calculated_ = 0;
  std::vector<std::uint32_t> arrivals_;
  std::size_t arrived_ = 0;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  Schedule starts_;
  Gaps gaps_{};
};

}  // namespace

Schedule replay(const Workload& workload, std::shared_ptr<const Policy> policy,
                const Observer& observe, Gaps* gaps) {
  return Engine(workload, std::move(policy), observe).run(gaps);
}

}  // namespace priority
