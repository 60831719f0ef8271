// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/scheduler.h"

#include <algorithm>

namespace priority {
namespace {

constexpr auto kGoesFirst = [](const Scheduler::Waiting& a, const Scheduler::Waiting& b) {
  const auto rank = [](const auto& job) { return std::uint64_t{job.tier} << 32U | job.priority; };
  return rank(a) != rank(b) ? rank(a) > rank(b) : a.job < b.job;
};

std::uint32_t saturate(std::int64_t value) {
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(value, 0, kNoIndex));
}

}  // namespace

Scheduler::Scheduler(const Workload& workload) : workload_(workload) {
  const auto& pools = workload.machine.pools;
  gates_.resize(pools.size());
  for (std::uint32_t at = 0; at < pools.size(); ++at) {
    timelines_.emplace_back(pools[at].capacity);
    const auto found = std::find_if(queues_.begin(), queues_.end(), [&](const Queue& queue) {
      return queue.island == pools[at].island;
    });
    queue_of_.push_back(static_cast<std::size_t>(found - queues_.begin()));
    if (found == queues_.end()) queues_.emplace_back().island = pools[at].island;
    queue_of(at).pools.push_back(at);
  }
}

void Scheduler::enqueue(std::uint32_t job, std::uint32_t priority) {
  const Workload::Entry& entry = workload_.jobs[job];
  Queue& queue = queue_of(entry.pool);
  queue.jobs.push_back({workload_.placements[entry.placement].partition->tier, priority, job,
                        entry.pool, saturate(workload_.need(entry).cpus), entry.plan});
  queue.changed = true;
  ++waiting_;
}

void Scheduler::finish(std::uint32_t job, Time started) {
  const Workload::Entry& entry = workload_.jobs[job];
  for (const std::uint32_t pool : workload_.machine.pools[entry.pool].draws_on) {
    timelines_[pool].give_back(workload_.need(entry), started + entry.plan);
  }
  queue_of(entry.pool).changed = true;
}

// A recalculation leaves long stretches of the queue in order, so this merges those.
void Scheduler::reorder(Queue& queue) {
  auto& jobs = queue.jobs;
  marks_.assign(1, queue.head);
  for (std::size_t at = queue.head + 1; at < jobs.size(); ++at) {
    if (kGoesFirst(jobs[at], jobs[at - 1])) marks_.push_back(at);
  }
  queue.sorted = jobs.size();
  queue.changed = queue.changed || marks_.size() > 1;
  Waiting* const base = jobs.data();
  while (marks_.size() > 1) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < marks_.size(); i += 2) {
      if (i + 1 < marks_.size()) {
        Waiting* second = base + marks_[i + 1];
        Waiting* const end = base + (i + 2 < marks_.size() ? marks_[i + 2] : jobs.size());
        Waiting* out = std::upper_bound(base + marks_[i], second, *second, kGoesFirst);
        scratch_.assign(out, second);
        for (const Waiting& first : scratch_) {
          while (second != end && kGoesFirst(*second, first)) *out++ = *second++;
          *out++ = first;
        }
      }
      marks_[kept++] = marks_[i];
    }
    marks_.resize(kept);
  }
}

void Scheduler::merge_new(Queue& queue) {
  auto& jobs = queue.jobs;
  if (queue.sorted == jobs.size()) return;
  Waiting* old_end = jobs.data() + queue.sorted;
  Waiting* out = jobs.data() + jobs.size();
  scratch_.assign(old_end, out);
  std::sort(scratch_.rbegin(), scratch_.rend(), kGoesFirst);
  for (const Waiting& job : scratch_) {
    Waiting* const place = std::upper_bound(jobs.data() + queue.head, old_end, job, kGoesFirst);
    out = std::move_backward(place, old_end, out);
    *--out = job;
    old_end = place;
  }
  queue.sorted = jobs.size();
}

// If the job cannot start and its pool has no reservation, this makes one.
bool Scheduler::try_start(const Waiting& job, Time now) {
  const Amount& need = workload_.need(workload_.jobs[job.job]);
  const auto& pools = workload_.machine.pools[job.pool].draws_on;
  const auto overlaps = [&](const Reservation& reservation) {
    return now + job.plan > reservation.time &&
           std::find(pools.begin(), pools.end(), reservation.pool) != pools.end();
  };
  Time blocked_until = 0;
  for (const Reservation& each : reservations_) {
    if (overlaps(each) && !each.spare.holds(need))
      blocked_until = std::max(blocked_until, each.time);
  }
  const auto has_room = [&](std::uint32_t pool) { return timelines_[pool].free().holds(need); };
  if (blocked_until == 0 && std::all_of(pools.begin(), pools.end(), has_room)) {
    for (const std::uint32_t pool : pools) timelines_[pool].take(need, now + job.plan);
    for (Reservation& each : reservations_) {
      if (overlaps(each)) each.spare -= need;
    }
    return true;
  }
  Gate& gate = gates_[job.pool];
  if (gate.reservation != kNoIndex) return false;
  Time time = blocked_until;
  for (const std::uint32_t pool : pools) time = std::max(time, timelines_[pool].earliest(need));
  for (const std::uint32_t pool : pools) {
    if (pool == job.pool) gate.reservation = static_cast<std::uint32_t>(reservations_.size());
    reservations_.push_back({pool, time, timelines_[pool].free_at(time) - need});
  }
  return false;
}

void Scheduler::update_gates(const Queue& queue, Time now) {
  for (const std::uint32_t pool : queue.pools) {
    Gate& gate = gates_[pool];
    if (gate.reservation == kNoIndex) continue;
    const Reservation& reservation = reservations_[gate.reservation];
    gate.cpus =
        saturate(std::min(timelines_[pool].free().cpus, timelines_[queue.island].free().cpus));
    gate.long_cpus = std::min(gate.cpus, saturate(reservation.spare.cpus));
    gate.seconds = saturate(reservation.time - now);
  }
}

void Scheduler::pass(Queue& queue, Time now) {
  merge_new(queue);
  reservations_.clear();
  marks_.clear();
  for (const std::uint32_t pool : queue.pools) gates_[pool] = {};
  const Amount& free = timelines_[queue.island].free();
  Waiting* const jobs = queue.jobs.data();
  const Gate* const gates = gates_.data();
  std::uint32_t fewest_cpus = kNoIndex;
  for (std::size_t at = queue.head, end = free.cpus > 0 ? queue.sorted : 0; at < end; ++at) {
    const Waiting& job = jobs[at];
    const Gate& gate = gates[job.pool];
    fewest_cpus = std::min(fewest_cpus, job.cpus);
    if (job.cpus > (job.plan <= gate.seconds ? gate.cpus : gate.long_cpus)) continue;
    const std::size_t reserved = reservations_.size();
    if (try_start(job, now)) {
      started_.push_back(job.job);
      marks_.push_back(at);
      if (free.cpus == 0) break;
    } else if (reserved == reservations_.size()) {
      continue;
    }
    update_gates(queue, now);
  }

  // Closes the gaps from the front: that moves no more than the pass has read.
  for (std::size_t i = marks_.size(); i-- > 0;) {
    const std::size_t from = i == 0 ? queue.head : marks_[i - 1] + 1;
    std::move_backward(jobs + from, jobs + marks_[i], jobs + marks_[i] + (marks_.size() - i));
  }
  queue.head += marks_.size();
  waiting_ -= marks_.size();
  if (2 * queue.head > queue.sorted) {
    queue.jobs.erase(queue.jobs.begin(),
                     queue.jobs.begin() + static_cast<std::ptrdiff_t>(queue.head));
    queue.head = 0;
    queue.sorted = queue.jobs.size();
  }
  queue.some_job_fits = queue.head < queue.sorted && fewest_cpus <= free.cpus;
  queue.changed = false;
}

std::span<const std::uint32_t> Scheduler::start_jobs(Time now) {
  started_.clear();
  for (Queue& queue : queues_) {
    if (queue.changed) pass(queue, now);
  }
  return started_;
}

bool Scheduler::order_matters() const {
  return std::any_of(queues_.begin(), queues_.end(),
                     [](const Queue& queue) { return queue.some_job_fits; });
}

}  // namespace priority
