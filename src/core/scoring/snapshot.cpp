// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/snapshot.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/scoring/scored_row.h"
#include "priority/batch.h"
#include "priority/calendar.h"

namespace priority {

Snapshot::Snapshot(Context context, const Usage& usage, Time now)
    : context_(std::move(context)), now_(now), queue_(policy().totals()) {
  if (policy().needs().any(Need::kClock)) today_ = midnight(now);
  compute_shares(usage);
  compute_running(usage);
  look_up_tables();
  compute_shared_factors();
}

void Snapshot::compute_shares(const Usage& usage) {
  totals_ = subtree_totals(tree(), usage.raw);
  const auto slot = [&](Algorithm algorithm, Need need) {
    const bool wanted = policy().needs().any(need) || algorithm == policy().algorithm();
    return wanted ? &algorithms_[static_cast<std::size_t>(algorithm)] : nullptr;
  };
  const double dampening = policy().settings().dampening;
  if (auto* shares = slot(Algorithm::kFairTree, Need::kFairTree)) {
    *shares = fair_tree(tree(), totals_);
  }
  if (auto* shares = slot(Algorithm::kClassic, Need::kClassic)) {
    *shares = classic(tree(), totals_, dampening);
  }
  if (auto* shares = slot(Algorithm::kDepthOblivious, Need::kDepthOblivious)) {
    *shares = depth_oblivious(tree(), totals_, dampening);
  }
  for (std::size_t i = 0; i < policy().ledgers().size(); ++i) {
    const auto own = i < usage.ledgers.size() ? std::span(usage.ledgers[i]) : std::span<double>();
    ledger_factors_.push_back(fair_tree(tree(), subtree_totals(tree(), own)).factor);
  }
}

void Snapshot::compute_running(const Usage& usage) {
  if (!policy().needs().any(Need::kRunning)) return;
  account_running_ = subtree_totals(tree(), usage.running);
  user_running_.assign(tree().distinct_users(), 0);
  for (std::uint32_t at = 0; at < std::min<std::size_t>(tree().size(), usage.running.size());
       ++at) {
    if (tree().node(at).is_user()) user_running_[tree().node(at).user] += usage.running[at];
  }
}

void Snapshot::look_up_tables() {
  const Tables& tables = context_.tables;
  for (const std::string& column : policy().account_columns()) {
    auto& values = account_columns_.emplace_back(tree().size(), kMissing);
    for (std::uint32_t at = 0; tables.accounts && at < tree().size(); ++at) {
      const Tree::Node& node = tree().node(at);
      if (!node.is_user()) values[at] = tables.accounts->value(tree()[at].account, column);
      if (at > 0 && std::isnan(values[at])) values[at] = values[node.parent];
    }
  }
  for (const std::string& column : policy().user_columns()) {
    auto& values = user_columns_.emplace_back(tree().size(), kMissing);
    for (std::uint32_t at = 0; tables.users && at < tree().size(); ++at) {
      if (tree().node(at).is_user()) values[at] = tables.users->value(tree()[at].user, column);
    }
  }
}

// Jobs come in no order of association, so what they share is kept side by side: one cache miss
// a job, however much the formulas read.
void Snapshot::compute_shared_factors() {
  std::vector<Column> columns;
  shared_slot_.fill(-1);
  for (const Column column : {kAge, kAssoc, kFairshare, kJobSize, kPartition, kQos, kSite}) {
    const Formula* formula = policy().formula(column);
    has_formulas_ |= formula != nullptr;
    if (formula != nullptr ? !formula->varies_by_job() : column == kAssoc || column == kFairshare) {
      shared_slot_[column] = static_cast<std::int8_t>(columns.size());
      columns.push_back(column);
    }
  }
  shared_count_ = columns.size();
  shared_.reserve(tree().size() * shared_count_);
  const Job job;
  const Placement row;
  for (std::uint32_t at = 0; at < tree().size(); ++at) {
    const ScoredRow subject{job, row, at, now_};
    for (const Column column : columns) {
      const Formula* formula = policy().formula(column);
      // Only a formula's result is checked later for being a number.
      shared_.push_back(formula != nullptr ? evaluate(*formula, subject)
                                           : std::fmax(default_factor(column, subject), 0.0));
    }
  }
}

const FairShares& Snapshot::in_force() const {
  return algorithms_[static_cast<std::size_t>(policy().algorithm())];
}

Standing Snapshot::standing(std::uint32_t at) const {
  const Tree::Node& node = tree().node(at);
  Standing result;
  result.usage = totals_[at];
  result.norm_usage = totals_[0] > 0 ? totals_[at] / totals_[0] : 0;
  result.norm_shares =
      policy().algorithm() == Algorithm::kFairTree ? node.level_shares : node.cluster_shares;
  result.effective_usage = in_force().effective_usage[at];
  const auto& level_fs = algorithms_[static_cast<std::size_t>(Algorithm::kFairTree)].level_fs;
  if (!level_fs.empty()) result.level_fs = level_fs[at];
  result.fairshare = in_force().factor[at];
  if (shared_slot_[kFairshare] >= 0) {
    const double value = shared_factor(kFairshare, at);
    result.fairshare = value > 0 ? std::min(value, 1.0) : 0;
  }
  return result;
}

double Snapshot::account_value(std::uint32_t at, std::string_view column) const {
  if (!context_.tables.accounts) return kMissing;
  for (at = tree().account_of(at); at != kNoIndex; at = tree().node(at).parent) {
    const double value = context_.tables.accounts->value(tree()[at].account, column);
    if (!std::isnan(value)) return value;
  }
  return kMissing;
}

void Snapshot::admit(const Job& job, Time now) {
  if (!policy().reads_queue()) return;
  if (!counts_in_totals(job)) {
    withdraw(job.id);
    return;
  }
  enter(job);
  // A job counts once, by its first row; for partition totals, once in each partition.
  const ScoredRow first{job, job.placements[0], tree().find(job.association), now};
  for (std::size_t slot = 0; slot < policy().totals().size(); ++slot) add_to_total(slot, first);
  add_further_partitions(first);
}

void Snapshot::enter(const Job& job) {
  queue_.enter(job.id);
  if (policy().reads(Variable::kUserRank)) queue_.rank_by(job.uid, job.submit);
}

void Snapshot::add_to_total(std::size_t slot, const ScoredRow& subject) {
  const Input& total = policy().totals()[slot];
  queue_.add(queue_.cell(slot, group_of(total.group, subject)),
             total.argument ? evaluate(*total.argument, subject) : 1);
}

void Snapshot::add_further_partitions(const ScoredRow& first) {
  const auto rows = first.job.placements;
  const auto& totals = policy().totals();
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (rows[i].partition == rows[i - 1].partition) continue;
    for (std::size_t slot = 0; slot < totals.size(); ++slot) {
      if (totals[slot].group != Group::kPartition) continue;
      add_to_total(slot, {first.job, rows[i], first.at, first.now});
    }
  }
}

void Snapshot::withdraw(std::uint32_t job_id) { queue_.withdraw(job_id); }

void Snapshot::seal() { queue_.seal(); }

Snapshot prepare(Context context, const Usage& usage, std::span<const Job> queue, Time now) {
  Snapshot snapshot(std::move(context), usage, now);
  if (snapshot.policy().reads_queue()) {
    snapshot.reserve(queue.size());
    Snapshot::Batch batch(snapshot);
    for (std::size_t at = 0; at < queue.size(); at += Snapshot::Batch::kSize) {
      batch.admit(queue.subspan(at, std::min(Snapshot::Batch::kSize, queue.size() - at)), snapshot);
    }
  }
  snapshot.seal();
  return snapshot;
}

}  // namespace priority
