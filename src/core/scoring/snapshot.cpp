// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/snapshot.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/scoring/cells.h"
#include "core/scoring/scored_row.h"
#include "priority/batch.h"
#include "priority/calendar.h"

namespace priority {
namespace {

// An account with no value takes its nearest ancestor's.
template <class Cell>
std::vector<std::vector<Cell>> cells_by_position(const Tree& tree, const Table* table,
                                                 bool of_users,
                                                 const std::vector<std::string>& columns) {
  std::vector<std::vector<Cell>> all;
  for (const std::string& column : columns) {
    auto& cells = all.emplace_back(tree.size(), empty_cell<Cell>());
    for (std::uint32_t at = 0; table != nullptr && at < tree.size(); ++at) {
      const Tree::Node& node = tree.node(at);
      if (node.is_user() == of_users) {
        cells[at] = cell_of<Cell>(table, of_users ? tree[at].user : tree[at].account, column);
      }
      if (!of_users && at > 0 && is_empty_cell(cells[at])) cells[at] = cells[node.parent];
    }
  }
  return all;
}

}  // namespace

Snapshot::Snapshot(Context context, const Usage& usage, Time now)
    : context_(std::move(context)), now_(now), queue_(policy().totals()) {
  if ((policy().needs() | policy().needs_of_charges()).any(Need::kClock)) clock_ = local_time(now);
  compute_shares(usage);
  compute_named(usage);
  compute_running(usage);
  look_up_tables();
  compute_shared_factors();
}

Snapshot::Snapshot(Context context, TablesOnly)
    : context_(std::move(context)), now_(0), queue_(std::vector<Input>()) {
  look_up_tables();
}

void Snapshot::compute_running(const Usage& usage) {
  if (!policy().needs().any(Need::kRunning)) return;
  const auto add_up = [&](const std::vector<double>& own) {
    return Running::Sums{user_totals(tree(), own), subtree_totals(tree(), own)};
  };
  running_ = {add_up(usage.running), add_up(usage.running_jobs)};
}

void Snapshot::look_up_tables() {
  const auto look_up = [&]<class Cell>(Cells<Cell>& cells, auto Policy::Columns::*columns) {
    cells.accounts = cells_by_position<Cell>(tree(), context_.tables.accounts.get(), false,
                                             policy().columns(Need::kAccountTable).*columns);
    cells.users = cells_by_position<Cell>(tree(), context_.tables.users.get(), true,
                                          policy().columns(Need::kUserTable).*columns);
  };
  look_up(std::get<Cells<double>>(cells_), &Policy::Columns::numbers);
  look_up(std::get<Cells<std::string_view>>(cells_), &Policy::Columns::texts);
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
  return main_.algorithms[static_cast<std::size_t>(policy().algorithm())];
}

Standing Snapshot::standing(std::uint32_t at) const {
  const Tree::Node& node = tree().node(at);
  Standing result;
  result.usage = main_.totals[at];
  result.norm_usage = main_.totals[0] > 0 ? main_.totals[at] / main_.totals[0] : 0;
  result.norm_shares =
      policy().algorithm() == Algorithm::kFairTree ? node.level_shares : node.cluster_shares;
  result.effective_usage = in_force().effective_usage[at];
  const auto& level_fs = main_.algorithms[static_cast<std::size_t>(Algorithm::kFairTree)].level_fs;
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
  // A job counts once, by its first row; for partition totals, once in each partition.
  const ScoredRow first{job, job.placements[0], tree().find(job.association), now};
  enter(first);
  for (std::size_t slot = 0; slot < policy().totals().size(); ++slot) add_to_total(slot, first);
  add_further_partitions(first);
}

void Snapshot::enter(const ScoredRow& subject) {
  queue_.enter(subject.job.id);
  if (!policy().needs().any(Need::kRank)) return;
  const auto rank_by = [&](Group group) {
    queue_.rank_by(group, group_of(group, subject), subject.job.submit);
  };
  if (policy().reads(Variable::kUserRank)) rank_by(Group::kUser);
  if (policy().reads(Variable::kAccountRank)) rank_by(Group::kAccount);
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
