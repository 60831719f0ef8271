// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/easy/scheduler.h"

#include <algorithm>

namespace priority::replay {
namespace {

bool lists_pool(const std::vector<std::uint32_t>& pools, std::uint32_t pool) {
  return std::find(pools.begin(), pools.end(), pool) != pools.end();
}

}  // namespace

EasyScheduler::EasyScheduler(const Workload& workload, Backlog& backlog)
    : workload_(workload), backlog_(backlog), has_reservation_(workload.machine.pools.size()) {
  const auto& pools = workload.machine.pools;
  std::vector<std::uint32_t> island_of;
  for (std::uint32_t at = 0; at < pools.size(); ++at) {
    timelines_.emplace_back(pools[at].capacity);
    const auto found = std::find_if(islands_.begin(), islands_.end(), [&](const Island& island) {
      return island.pool == pools[at].island;
    });
    island_of.push_back(static_cast<std::uint32_t>(found - islands_.begin()));
    if (found == islands_.end()) islands_.emplace_back().pool = pools[at].island;
    islands_[island_of.back()].pools.push_back(at);
  }
  for (const Workload::Entry& job : workload.kinds) {
    sizes_.push_back({workload.need(job), job.pool, island_of[job.pool]});
  }
}

void EasyScheduler::enqueue(std::uint32_t job, Time now) {
  const Workload::Entry& entry = workload_.jobs[job];
  backlog_.add(job, workload_.placements[entry.placement].partition->tier, job, now);
  islands_[sizes_[entry.kind].island].changed = true;
}

void EasyScheduler::finish(std::uint32_t job, Time started) {
  const Workload::Entry& entry = workload_.jobs[job];
  for (const std::uint32_t pool : workload_.machine.pools[entry.pool].draws_on) {
    timelines_[pool].give_back(workload_.need(entry), started + entry.plan);
  }
  islands_[sizes_[entry.kind].island].changed = true;
}

std::vector<std::uint32_t> EasyScheduler::order_on(std::uint32_t island) {
  std::vector<std::uint32_t> jobs;
  backlog_.walk(
      [&](std::uint32_t kind) { return sizes_[kind].island == island ? Backlog::kAnyPlan : 0; },
      [&](const Backlog::Waiting& waiting, std::uint32_t) {
        jobs.push_back(waiting.job);
        return Backlog::Step::kLeave;
      });
  return jobs;
}

// A pass is due only if the order changed. With one pool a needless pass starts nothing, so that
// need not be known. With several it might, since their reservations depend on the time.
void EasyScheduler::recalculate(Time now) {
  std::vector<std::pair<std::uint32_t, std::vector<std::uint32_t>>> orders;
  for (std::uint32_t at = 0; at < islands_.size(); ++at) {
    Island& island = islands_[at];
    if (island.changed || !island.some_job_fits) continue;
    island.changed = island.pools.size() == 1;
    if (!island.changed) orders.emplace_back(at, order_on(at));
  }
  backlog_.recalculate(now);
  for (const auto& [island, before] : orders) islands_[island].changed = order_on(island) != before;
}

// 0 if a job of this size cannot start at all.
std::uint32_t EasyScheduler::longest_to_start(const Size& size, Time now) const {
  if (!timelines_[size.pool].free().holds(size.need)) return 0;
  const auto& pools = workload_.machine.pools[size.pool].draws_on;
  for (const std::uint32_t pool : pools) {
    if (!timelines_[pool].free().holds(size.need)) return 0;
  }
  Time longest = Backlog::kAnyPlan;
  for (const Reservation& each : reservations_) {
    if (!each.spare.holds(size.need) && lists_pool(pools, each.pool)) {
      longest = std::clamp<Time>(each.time - now, 0, longest);
    }
  }
  return static_cast<std::uint32_t>(longest);
}

void EasyScheduler::start(const Size& size, Time until) {
  const auto& pools = workload_.machine.pools[size.pool].draws_on;
  for (const std::uint32_t pool : pools) timelines_[pool].take(size.need, until);
  for (Reservation& each : reservations_) {
    if (until > each.time && lists_pool(pools, each.pool)) each.spare -= size.need;
  }
}

// `until` is when the job would end, had it started now.
void EasyScheduler::reserve(const Size& size, Time until) {
  const auto& pools = workload_.machine.pools[size.pool].draws_on;
  Time time = 0;
  for (const Reservation& each : reservations_) {
    if (until > each.time && lists_pool(pools, each.pool) && !each.spare.holds(size.need)) {
      time = std::max(time, each.time);
    }
  }
  for (const std::uint32_t pool : pools) {
    time = std::max(time, timelines_[pool].earliest(size.need));
  }
  for (const std::uint32_t pool : pools) {
    reservations_.push_back({pool, time, timelines_[pool].free_at(time) - size.need});
  }
  has_reservation_[size.pool] = 1;
}

void EasyScheduler::pass(std::uint32_t island, Time now) {
  reservations_.clear();
  for (const std::uint32_t pool : islands_[island].pools) has_reservation_[pool] = 0;
  const Amount& free = timelines_[islands_[island].pool].free();
  std::int64_t fewest_cpus = INT64_MAX;
  const auto longest = [&](std::uint32_t kind) -> std::uint32_t {
    const Size& size = sizes_[kind];
    if (size.island != island) return 0;
    fewest_cpus = std::min(fewest_cpus, size.need.cpus);
    if (has_reservation_[size.pool] == 0) return Backlog::kAnyPlan;
    return size.need.cpus > free.cpus ? 0 : longest_to_start(size, now);
  };
  const auto visit = [&](const Backlog::Waiting& waiting, std::uint32_t plan) {
    const Size& size = sizes_[waiting.kind];
    if (plan > longest_to_start(size, now)) {
      reserve(size, now + plan);
      return Backlog::Step::kLeave;
    }
    start(size, now + plan);
    started_.push_back(waiting.job);
    return free.cpus > 0 ? Backlog::Step::kTake : Backlog::Step::kTakeAndStop;
  };
  if (free.cpus > 0) backlog_.walk(longest, visit);
  islands_[island].some_job_fits = backlog_.size() > 0 && fewest_cpus <= free.cpus;
  islands_[island].changed = false;
}

std::span<const std::uint32_t> EasyScheduler::start_jobs(Time now) {
  started_.clear();
  for (std::uint32_t island = 0; island < islands_.size(); ++island) {
    if (islands_[island].changed) pass(island, now);
  }
  return started_;
}

bool EasyScheduler::order_matters() const {
  return std::any_of(islands_.begin(), islands_.end(),
                     [](const Island& island) { return island.some_job_fits; });
}

}  // namespace priority::replay
