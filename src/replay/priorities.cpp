// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/priorities.h"

#include "priority/rules.h"

namespace priority::replay {
namespace {

bool keeps_order_under(const Policy& policy) {
  for (std::size_t column = 0; column < kColumns; ++column) {
    const Formula* formula = policy.formula(static_cast<Column>(column));
    if (formula != nullptr && formula->needs().any(Need::kWait | Need::kQueue)) return false;
  }
  return !policy.settings().flags.incr_only;
}

// A snapshot takes time for each association, and is the same each time unless one of these counts.
bool reads_what_changes(const Policy& policy) {
  return policy.needs().any(Need::kClock | Need::kQueue | Need::kRunning | Need::kUsage |
                            Need::kHistory | Need::kLedger | Need::kGrants);
}

bool has_plain_fair_share(const Policy& policy) {
  return policy.settings().weights[kFairshare] > 0 && policy.formula(kFairshare) == nullptr;
}

}  // namespace

Priorities::Priorities(const Workload& workload, std::shared_ptr<const Policy> policy,
                       const Observer& observe, Time begin)
    : workload_(workload),
      context_{std::move(policy), workload.context.cluster, workload.context.tree,
               workload.context.tables},
      flags_(context_.policy->settings().flags),
      keeps_order_(keeps_order_under(*context_.policy)),
      observe_(observe),
      formulas_are_steady_(!reads_what_changes(*context_.policy)),
      any_snapshot_serves_(formulas_are_steady_ && !has_plain_fair_share(*context_.policy)),
      meter_(workload, context_, begin),
      has_run_(context_.tree->size()) {}

Job Priorities::view(std::uint32_t at, Time now) const {
  const Workload::Entry& entry = workload_.jobs[at];
  const Workload::Shape& shape = workload_.shapes[entry.requested];
  Job job;
  job.id = at + 1;
  job.uid = entry.user;
  job.association = entry.association;
  job.size_cpus = static_cast<std::uint32_t>(shape.amount.cpus);
  job.size_nodes = shape.size_nodes;
  job.submit = entry.submit;
  job.accrue = accrual_start(entry.submit, entry.eligible, flags_.accrue_always);
  job.time_limit = entry.time_limit();
  job.tres = shape.tres;
  workload_.traits[entry.traits].copy_to(job);
  job.placements = {&workload_.placements[entry.placement], 1};
  if (renewed_.empty()) return job;
  if (const auto found = renewed_.find(at); found != renewed_.end()) {
    job.submit = found->second.submit;
    job.accrue = found->second.accrue <= now ? found->second.accrue : 0;
    job.restarts = found->second.restarts;
  }
  return job;
}

Priorities::Renewed& Priorities::renewed(std::uint32_t job) {
  return renewed_.try_emplace(job, Renewed{workload_.jobs[job].submit}).first->second;
}

void Priorities::requeue(std::uint32_t job, Time submit, Time eligible, std::uint32_t restarts) {
  renewed(job) = {submit, accrual_start(submit, eligible, flags_.accrue_always), restarts};
}

void Priorities::start(std::uint32_t job, Time now) {
  std::uint32_t restarts = 0;
  if (!renewed_.empty()) {
    if (const auto known = renewed_.extract(job)) restarts = known.mapped().restarts;
  }
  has_run_[top_account_of(job)] = true;
  charge({job, now, restarts, true});
}

void Priorities::charge(const Event& event) {
  if (any_snapshot_serves_ && !observe_) return;
  if (put_off_) return held_.push_back(event);
  const Workload::Entry& job = workload_.jobs[event.job];
  event.starts ? meter_.start(job, event.time, event.restarts) : meter_.finish(job, event.time);
}

void Priorities::charge_held() {
  put_off_ = false;
  for (const Event& event : held_) charge(event);
  held_.clear();
}

std::uint32_t Priorities::top_account_of(std::uint32_t job) const {
  const Tree& tree = *context_.tree;
  std::uint32_t at = tree.find(workload_.jobs[job].association);
  while (at != 0 && tree.node(at).parent != 0) at = tree.node(at).parent;
  return at;
}

void Priorities::make_snapshot(std::span<const std::uint32_t> waiting) {
  snapshot_ = snapshot_at(time_, meter_.usage_at(time_), waiting);
  charge_held();
}

// In an account that has used nothing, a fair share of 1 stays 1 whatever the others do.
Snapshot& Priorities::snapshot_for(std::uint32_t job) {
  if (!put_off_) return *snapshot_;
  const std::uint32_t top = top_account_of(job);
  const std::uint32_t own = context_.tree->find(workload_.jobs[job].association);
  if (has_run_[top] || snapshot_->standing(top).usage > 0 ||
      snapshot_->standing(own).fairshare < 1) {
    make_snapshot();
  }
  return *snapshot_;
}

std::uint32_t Priorities::admit(std::uint32_t job, Time now) {
  const Job seen = view(job, now);
  Snapshot& snapshot = snapshot_for(job);
  snapshot.admit(seen, now);
  const Score score = snapshot.score(seen, seen.placements[0], now);
  for (std::size_t i = 0; i < kColumns && seen.restarts == 0; ++i) {
    gaps_[i] += score.missing >> i & 1U;
  }
  return score.priority;
}

std::unique_ptr<Snapshot> Priorities::snapshot_at(Time now, const Usage& usage,
                                                  std::span<const std::uint32_t> waiting) const {
  auto snapshot = std::make_unique<Snapshot>(context_, usage, now);
  if (policy().reads_queue()) {
    snapshot->reserve(waiting.size());
    for (const std::uint32_t job : waiting) snapshot->admit(view(job, now), now);
  }
  snapshot->seal();
  return snapshot;
}

void Priorities::recalculate(Time now, std::span<const std::uint32_t> waiting) {
  time_ = now;
  charge_held();
  if (formulas_are_steady_ && snapshot_ && now < observe_from_) {
    put_off_ = !any_snapshot_serves_;
    return;
  }
  make_snapshot(waiting);
  if (observe_) observe_from_ = observe_(*snapshot_);
}

std::uint32_t Priorities::rescore(const Snapshot& snapshot, Time now, std::uint32_t at,
                                  std::uint32_t old) const {
  const Job job = view(at, now);
  return stored_priority(snapshot.score(job, job.placements[0], now).priority, old, flags_);
}

void Priorities::foresee(Time time, std::span<const std::uint32_t> waiting,
                         std::span<std::uint32_t> priorities) {
  if (put_off_) make_snapshot();
  const auto later =
      any_snapshot_serves_ ? nullptr : snapshot_at(time, meter_.usage_ahead(time), waiting);
  for (std::size_t i = 0; i < waiting.size(); ++i) {
    priorities[i] = rescore(later ? *later : *snapshot_, time, waiting[i], priorities[i]);
  }
}

}  // namespace priority::replay
