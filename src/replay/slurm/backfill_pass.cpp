// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/backfill_pass.h"

#include <algorithm>
#include <map>

namespace priority::replay {

template <class Owner>
void BackfillPass::add_quota(std::int64_t most, const Owner& owner) {
  if (most == 0) return;
  Quota& quota = quotas_.emplace_back();
  std::map<std::uint64_t, std::uint32_t> numbers;
  for (const Workload::Entry& kind : workload_.kinds) {
    const std::uint64_t partition = model_.demands[quota.owner_of.size()].partition;
    quota.owner_of.push_back(
        numbers.try_emplace(owner(kind, partition), numbers.size()).first->second);
  }
  quota.most = most;
  quota.used.resize(numbers.size());
}

BackfillPass::BackfillPass(const Workload& workload, Backlog& backlog, Controller& controller)
    : workload_(workload),
      model_(*workload.slurm),
      backlog_(backlog),
      controller_(controller),
      planner_(model_, controller) {
  const SchedulerSettings& settings = model_.settings;
  add_quota(settings.bf_max_job_part, [](const auto&, auto partition) { return partition; });
  add_quota(settings.bf_max_job_assoc, [](const auto& job, auto) { return job.association; });
  add_quota(settings.bf_max_job_user, [](const auto& job, auto) { return job.user; });
  add_quota(settings.bf_max_job_user_part,
            [](const auto& job, auto partition) { return partition << 32U | job.user; });
}

bool BackfillPass::has_quota(std::uint32_t kind) const {
  return std::all_of(quotas_.begin(), quotas_.end(), [&](const Quota& quota) {
    return quota.used[quota.owner_of[kind]] < quota.most;
  });
}

bool BackfillPass::can_start(const SlurmModel::Demand& demand, Time plan) {
  const std::int64_t most = model_.settings.bf_job_part_count_reserve;
  while (planner_.can_start(demand, plan, scope_)) {
    if (planned_ == deferred_.size()) return true;
    const Deferred& earlier = deferred_[planned_++];
    const SlurmModel::Demand& theirs = model_.demands[earlier.kind];
    if (most > 0 && reserved_in_[theirs.partition] >= most) continue;
    if (map_full_ = planner_.full(); map_full_) break;
    if (planner_.reserve(theirs, earlier.plan)) ++reserved_in_[theirs.partition];
  }
  return false;
}

Backlog::Step BackfillPass::defer(const Backlog::Waiting& waiting, std::uint32_t plan, Time now) {
  const Workload::Entry& job = workload_.jobs[waiting.job];
  const bool reserves = model_.standings[job.placement].reserves &&
                        model_.settings.lets_reserve(waiting.priority, now - job.eligible);
  if (reserves) deferred_.push_back({waiting.kind, plan});
  const bool enough =
      job.array != kNoIndex &&
      (!reserves || ++tasks_deferred_[job.array] >= model_.settings.bf_max_job_array_resv);
  return enough ? Backlog::Step::kLeaveLane : Backlog::Step::kLeave;
}

Backlog::Step BackfillPass::visit(const Backlog::Waiting& waiting, std::uint32_t plan, Moment now) {
  using enum Backlog::Step;
  const SchedulerSettings& settings = model_.settings;
  const SlurmModel::Demand& demand = model_.demands[waiting.kind];
  if (tested_ >= settings.bf_max_job_test || map_full_) return kStop;
  if (controller_.at_job_limit(waiting.job)) return kLeaveLane;
  ++tested_;
  for (Quota& quota : quotas_) ++quota.used[quota.owner_of[waiting.kind]];
  if (controller_.over_limit(waiting.job, now / kSecond)) {
    return workload_.jobs[waiting.job].array == kNoIndex ? kLeave : kLeaveLane;
  }
  // A job with NoReserve can be preempted, so it need only fit for a minute.
  const SlurmModel::Standing& standing = model_.standings[demand.placement];
  const bool yields = !standing.reserves && standing.fate != SlurmModel::Standing::Fate::kSafe;
  if (!can_start(demand, yields ? 60 : plan) ||
      controller_.launch(waiting.job, scope_, now) != Controller::Launch::kStarted) {
    return defer(waiting, plan, now / kSecond);
  }
  return ++started_ == settings.bf_max_job_start ? kTakeAndStop : kTake;
}

void BackfillPass::run(Moment now) {
  planner_.begin(now / kSecond);
  for (Quota& quota : quotas_) std::fill(quota.used.begin(), quota.used.end(), 0);
  reserved_in_.assign(model_.partitions.size(), 0);
  deferred_.clear();
  tasks_deferred_.clear();
  planned_ = 0;
  tested_ = started_ = 0;
  map_full_ = false;
  backlog_.walk([&](std::uint32_t kind) { return has_quota(kind) ? Backlog::kAnyPlan : 0; },
                [&](const auto& waiting, std::uint32_t plan) { return visit(waiting, plan, now); });
}

}  // namespace priority::replay
