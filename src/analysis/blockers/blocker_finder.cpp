// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/blocker_finder.h"

#include <algorithm>
#include <cmath>

#include "analysis/blockers/access.h"
#include "analysis/blockers/limit_outlook.h"
#include "analysis/blockers/node_fit.h"
#include "priority/text.h"

namespace priority::inline analysis {

BlockerFinder::BlockerFinder(const LiveView& view, const Settings& settings,
                             const QueueStops* stops)
    : view_(view),
      settings_(settings),
      stops_(stops),
      nodes_(view),
      cpus_in_use_(view.cluster.partitions.size()) {
  jobs_.reserve(view.jobs.size());
  for (std::uint32_t at = 0; at < view.jobs.size(); ++at) {
    const LiveJob& job = view.jobs[at];
    jobs_.insert(job.job.id, at);
    if (job.rows == 0) continue;
    if (job.het_id != 0 && job.pending()) components_[job.het_id].push_back(job.first_row);
    if (job.state != LiveJob::State::kRunning) continue;
    running_.push_back(job.first_row);
    cpus_in_use_[view.rows[job.first_row].partition] += tres_amount(job.job.tres[kCpu]);
  }
  for (const ConfNode& node : view.conf.nodes)
    most_threads_ = std::max(most_threads_, node.threads);
}

// The text is like `afterok:12(unfulfilled),afterany:13_*(unfulfilled)`; `?` stands for "or".
Blocker BlockerFinder::of_dependency(const LiveJob& job) const {
  Blocker blocker{Blocker::Kind::kDependency};
  std::string list = job.dependency;
  bool ends_with_them = list.find('?') == list.npos && job.wait != LiveJob::Wait::kNeverSatisfied;
  std::ranges::replace(list, '?', ',');
  Time last_end = 0;
  for (const std::string_view item : split(list, ',')) {
    const std::string_view rest = item.substr(item.find(':') + 1);
    const std::size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const auto id = static_cast<std::uint32_t>(parse_number(rest.substr(0, digits)).value_or(0));
    // An array's id is also that of one of its tasks, which says nothing about the others.
    const std::uint32_t at = rest.substr(digits).starts_with('_') ? kNoIndex : jobs_.find(id);
    const bool runs = at != kNoIndex && view_.jobs[at].state == LiveJob::State::kRunning;
    ends_with_them &= runs && !item.starts_with("after:");
    if (id != 0) blocker.jobs.push_back({id, runs ? view_.jobs[at].end : 0});
    if (runs) last_end = std::max(last_end, view_.jobs[at].end);
  }
  if (ends_with_them && last_end - view_.now < kFarthestEnd) blocker.until = last_end;
  return blocker;
}

std::optional<Stop> BlockerFinder::stop_of(std::uint32_t row) const {
  if (stops_ == nullptr || !stops_->complete()) return std::nullopt;
  return view_.job_of(row).het_id != 0 ? stops_->of_job(view_.rows[row].job) : stops_->of_row(row);
}

std::optional<Blocker> BlockerFinder::of_policy(std::uint32_t row) const {
  const auto stop = stop_of(row);
  const LiveJob& job = view_.job_of(row);
  // More hours would not help a job that no nodes can run.
  if ((!stop && !job.is_marked()) || job.wait == LiveJob::Wait::kNoSuchNodes) return std::nullopt;
  return Blocker{
      .kind = Blocker::Kind::kPolicy,
      .stop = stop,
      .time_limit = stop && job.het_id == 0 ? stops_->shorter_time_limit(row) : std::nullopt};
}

// Whether our own count shows that the limit stops the job, even if Slurm's reason does not name
// it.
bool BlockerFinder::is_certain(const LimitUse& use, const LiveJob& job) const {
  const site::Limit& limit = *use.limit;
  // A job may be given more than it asks for: whole cores, whole nodes, or more nodes.
  if (limit.reach == site::Limit::Reach::kJobMinimum) {
    return !job.whole_nodes && use.needed * most_threads_ * job.most_nodes < use.value;
  }
  // Slurm lets an admin's time limit past MaxWall, and tells no client who set it.
  if (limit.measure == site::Limit::Measure::kWall)
    return job.quoted || limit.reach != site::Limit::Reach::kJob;
  // It counts a node once however many of the owner's jobs share it.
  return limit.measure != site::Limit::Measure::kTres || limit.tres != kNode || use.stops_at(0);
}

// Slurm's reason is from when it last tried the job, and it tries most limits only once nodes are
// free. So the counts decide, and the reason chooses among the limits that are full.
std::optional<LimitUse> BlockerFinder::stopping_limit(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  const std::vector<LimitUse> limits =
      job.het_id != 0 ? limit_uses(view_, row, components_.at(job.het_id)) : limit_uses(view_, row);
  if (limits.empty()) return std::nullopt;
  const auto reason =
      job.wait == LiveJob::Wait::kOther ? LimitReason::parse(job.reason) : std::nullopt;
  // A limit that waiting cannot help matters more than one that is only full.
  for (const LimitUse& each : limits) {
    const auto measure = each.limit->measure;
    const bool for_good =
        measure == site::Limit::Measure::kSubmitted ? each.stops() : each.stops_at(0);
    if (for_good && measure != site::Limit::Measure::kAccruing && is_certain(each, job))
      return each;
  }
  const LimitUse* first_full = nullptr;
  const LimitUse* fullest_named = nullptr;
  for (const LimitUse& each : limits) {
    if (each.limit->measure == site::Limit::Measure::kAccruing) continue;
    const bool named = reason && reason->names(each, view_.tres);
    if (named && each.stops()) return each;
    if (first_full == nullptr && each.stops() && is_certain(each, job)) first_full = &each;
    if (named && (fullest_named == nullptr ||
                  each.value - each.used < fullest_named->value - fullest_named->used)) {
      fullest_named = &each;
    }
  }
  if (first_full != nullptr) return *first_full;
  // The reason may be about another of its partitions, or about an account that is hidden.
  const bool elsewhere = job.rows > 1 || (view_.hidden.associations && reason && !reason->of_qos);
  return fullest_named != nullptr && !elsewhere ? std::optional(*fullest_named) : std::nullopt;
}

// Slurm tests the limits again with what the job would be given, such as whole cores or nodes. That
// is known only where the nodes are alike, unless Slurm has `named` the limit.
std::optional<LimitUse> BlockerFinder::passed_by_allocation(
    std::uint32_t row, const std::optional<LimitUse>& named) const {
  const LiveJob& job = view_.job_of(row);
  const std::vector<std::size_t>& nodes = nodes_.in_service(row);
  if (job.het_id != 0 ||
      (!named && !are_alike(view_, offers_for(view_, job, nodes, Occupied::kNotAtAll)))) {
    return std::nullopt;
  }
  const std::vector<std::uint64_t> given = allocation_of(view_, row, nodes);
  for (LimitUse use : named ? std::vector{*named} : limit_uses(view_, row)) {
    const auto reach = use.limit->reach;
    if (!use.limit->counts_tres() || reach == site::Limit::Reach::kNode ||
        reach == site::Limit::Reach::kJobMinimum) {
      continue;
    }
    use.needed = need_of(view_, *use.limit, row, given);
    if (use.stops() && (named || is_certain(use, job))) return use;
  }
  return std::nullopt;
}

// Slurm tells no client the CPUs on each node, so this goes by the partition's total.
std::optional<Blocker> BlockerFinder::of_cpus_per_node(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  const ConfPartition& partition = view_.conf.partitions[view_.rows[row].partition];
  const double most = partition.max_cpus_per_node;
  if (most == 0) return std::nullopt;
  Blocker blocker{Blocker::Kind::kCpusPerNode};
  LimitUse& use = blocker.use;
  const auto nodes = static_cast<double>(partition.nodes.size());
  use.value = most;
  use.needed = std::ceil(job.job.size_cpus / std::min<double>(job.most_nodes, nodes));
  if (use.needed > most) return blocker;
  use.used = cpus_in_use_[view_.rows[row].partition];
  // Where no node has more CPUs than the limit, the partition is simply full.
  const double all = tres_amount(view_.cluster.partitions[view_.rows[row].partition].tres[kCpu]);
  const bool binds = use.used + job.job.size_cpus > most * nodes && most * nodes < all;
  return binds ? std::optional(blocker) : std::nullopt;
}

std::optional<Blocker> BlockerFinder::find_other(std::uint32_t row) const {
  using Wait = LiveJob::Wait;
  const LiveJob& job = view_.job_of(row);
  const auto reason = job.wait == Wait::kOther ? LimitReason::parse(job.reason) : std::nullopt;
  if (reason && (job.rows == 1 || (view_.hidden.associations && !reason->of_qos))) {
    return Blocker{Blocker::Kind::kUnseenLimit};
  }
  if (auto partition = nodes_.blocked_by_partition(row)) return partition;
  // Slurm gives one reason for all of a job's partitions.
  const bool has_the_time =
      job.wait == Wait::kPartitionTime && !view_.hidden.partitions &&
      job.job.time_limit <= view_.cluster.partitions[view_.rows[row].partition].max_time;
  if (job.wait >= Wait::kPartitionTime && job.wait <= Wait::kLicenses && !has_the_time) {
    for (std::uint32_t other = job.first_row; other < job.first_row + job.rows; ++other) {
      const auto objection = partition_objection(view_, other);
      if (objection && objection->wait == job.wait) return nodes_.blocked_by_reservation(row);
    }
    return Blocker{Blocker::Kind::kRule, job.wait};
  }
  if (auto reservation = nodes_.blocked_by_reservation(row)) return reservation;
  if (auto cpus = of_cpus_per_node(row)) return cpus;
  if (auto nodes = nodes_.blocked_by_nodes(row)) return nodes;
  if (job.wait == Wait::kOther && !reason) return Blocker{Blocker::Kind::kUnknown};
  return std::nullopt;
}

std::optional<Blocker> BlockerFinder::find(std::uint32_t row) {
  const LiveJob& job = view_.job_of(row);
  if (!job.pending()) return std::nullopt;
  if (job.state == LiveJob::State::kHeld) return Blocker{Blocker::Kind::kHeld};
  if (job.state == LiveJob::State::kDependent) return of_dependency(job);
  if (job.state == LiveJob::State::kDeferred) {
    return Blocker{.kind = Blocker::Kind::kBeginTime, .until = job.begin};
  }
  if (auto objection = partition_objection(view_, row)) return objection;
  if (auto policy = of_policy(row)) return policy;
  auto use = stopping_limit(row);
  if (use ? !use->stops() : job.quoted) {
    if (const auto passed = passed_by_allocation(row, use)) use = passed;
  }
  if (!use) return find_other(row);
  const auto [at, added] =
      outlooks_.try_emplace({use->limit, job.job.association, use->needed, use->value, use->used});
  if (added) at->second = outlook_of(view_, settings_, *use, row, running_);
  at->second.use = *use;
  return at->second;
}

bool BlockerFinder::is_blocked(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  return job.pending() && (job.state != LiveJob::State::kWaiting || job.is_marked() ||
                           partition_objection(view_, row) || stop_of(row) || stopping_limit(row) ||
                           find_other(row));
}

std::optional<LimitUse> BlockerFinder::accrual_limit(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  if (job.state != LiveJob::State::kWaiting || job.job.accrue != 0) return std::nullopt;
  for (const LimitUse& each : limit_uses(view_, row)) {
    if (each.limit->measure == site::Limit::Measure::kAccruing && each.stops()) return each;
  }
  return std::nullopt;
}

}  // namespace priority::inline analysis
