// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/ranked_queue.h"

#include <algorithm>
#include <cmath>

#include "analysis/projection.h"
#include "priority/policy_file.h"
#include "priority/rules.h"

namespace priority::inline analysis {
namespace {

// What sprio's column must be multiplied by to stand for one that cannot be computed; missing if
// more than its weight has changed.
double reuse_factor(const Setup& running, const Setup& wanted, Column column) {
  const Policy& old = running.policy();
  const Policy& fresh = wanted.policy();
  const auto basis = [&](const Setup& setup) {
    const Policy& policy = setup.policy();
    const Settings& settings = policy.settings();
    const Parameters& parameters = policy.parameters();
    const Formula* formula = policy.formula(column);
    const auto reads = [&](Column own, Variable variable) {
      return formula != nullptr ? formula->reads(variable) : column == own;
    };
    std::vector<std::uint32_t> factors;
    for (const Partition& each : setup.context.cluster->partitions) {
      if (reads(kPartition, Variable::kPartitionFactor)) factors.push_back(each.job_factor);
    }
    // The same words may stand for something else in another policy file.
    const bool reads_file =
        formula != nullptr &&
        (!formula->lets().empty() ||
         formula->needs().any(Need::kLedger | Need::kGrants | Need::kGrowth | Need::kQueue));
    return std::tuple(formula != nullptr ? formula->text() : "",
                      reads_file ? without_comments(settings.policy_text.value_or("")) : "",
                      parameters.partition_data, parameters.qos_data, settings.flags,
                      settings.dampening, settings.reset_period, parameters.shares,
                      parameters.account_data, parameters.user_data, factors, setup.no_formulas,
                      reads(kAge, Variable::kAgeFactor) ? settings.max_age : 0,
                      reads(kJobSize, Variable::kJobSizeFactor) && settings.favor_small);
  };
  if (basis(running) != basis(wanted)) return kMissing;
  if (column == kSite) return 1;
  const double weight = old.settings().weights[column];
  return weight > 0 ? fresh.settings().weights[column] / weight : kMissing;
}

}  // namespace

RankedQueue::RankedQueue(const Setup& setup, Source source, Time later)
    : view_(setup.view),
      queue_order_(view_, view_.cluster.qos),
      jobs_(view_, setup, later),
      snapshot_(prepare(setup.context,
                        later > 0 ? Projection(setup).advance(view_.now + later) : setup.usage,
                        jobs_.all(), view_.now + later)),
      outcomes_(view_.rows.size()),
      lengths_(view_.cluster.partitions.size()) {
  std::array<bool, kColumns> computable{};
  std::array<double, kColumns> reuse{};
  for (std::size_t i = 0; i < kColumns; ++i) {
    const auto column = static_cast<Column>(i);
    computable[i] = setup.can_compute(column);
    reuse[i] = later > 0 ? kMissing : reuse_factor(setup.running, setup, column);
  }
  const Settings& settings = setup.policy().settings();
  const Formula* shares = setup.policy().formula(kFairshare);
  const bool tres_computable = setup.can_compute_tres();
  const bool same_tres = settings.tres_weights == view_.conf.settings.tres_weights &&
                         settings.flags == view_.conf.settings.flags;

  for (std::uint32_t at = 0; at < view_.rows.size(); ++at) {
    const LiveRow& row = view_.rows[at];
    const LiveJob& live = view_.jobs[row.job];
    RowScore& outcome = outcomes_[at];
    outcome.ready = job(at).eligible;
    if (source == Source::kController && row.listed) {
      outcome.columns = row.reported.columns;
      outcome.tres = row.reported.tres;
    } else if (live.pending() && !live.fixed) {
      const Score score = snapshot_.score(job(at), placement(at));
      for (std::size_t i = 0; i < kColumns; ++i) {
        const double told = row.listed ? row.reported.columns[i] : kMissing;
        outcome.columns[i] = computable[i] ? score.columns[i] : told * reuse[i];
      }
      // PrivateData hides the usage, but not the fair share that the controller has made of it.
      if (const std::uint32_t own = snapshot_.tree().find(live.job.association);
          live.quoted && !computable[kFairshare] && own != kNoIndex && !setup.no_formulas &&
          (shares == nullptr || !shares->varies_by_job())) {
        outcome.columns[kFairshare] =
            settings.weights[kFairshare] * setup.standing(snapshot_, own).fairshare;
      }
      outcome.tres =
          tres_computable ? score.tres : (row.listed && same_tres ? row.reported.tres : kMissing);
    } else {
      outcome.columns.fill(kMissing);
      outcome.tres = kMissing;
    }
    settle(row, outcome, source == Source::kComputed || live.quoted);
  }
  rank();
}

void RankedQueue::settle(const LiveRow& row, RowScore& outcome, bool computed) const {
  const LiveJob& live = view_.jobs[row.job];
  // Slurm tells only one priority for a job, however many rows it has.
  if (live.fixed || !live.pending() || live.priority == 0 || (!computed && live.rows == 1)) {
    outcome.priority = live.priority;
    return;
  }
  const double sum = sum_of_columns(outcome.columns, live.job.nice) + outcome.tres;
  if (std::isnan(sum)) {
    if (!computed) outcome.priority = live.priority;
    return;
  }
  const std::uint32_t old = live.rows == 1 ? live.priority : 0;
  outcome.priority =
      stored_priority(priority_of_sum(sum), old, snapshot_.policy().settings().flags);
}

site::QueueEntry RankedQueue::entry(std::uint32_t row) const {
  const LiveJob& live = view_.job_of(row);
  const std::uint64_t id = live.array_id != 0 ? live.array_id : live.job.id;
  return {live.expedited,
          !live.reservation.empty(),
          view_.rows[row].qos,
          placement(row).partition->tier,
          outcomes_[row].priority.value_or(0),
          live.job.submit,
          id << 32U | live.index,
          row};
}

void RankedQueue::add_points(std::span<const std::pair<std::uint32_t, double>> gains) {
  for (const auto& [row, points] : gains) {
    std::optional<std::uint32_t>& priority = outcomes_[row].priority;
    if (priority) priority = priority_of_sum(std::round(*priority + points));
  }
  for (RowScore& outcome : outcomes_) outcome.rank.reset();
  order_.clear();
  lengths_.assign(lengths_.size(), 0);
  rank();
}

void RankedQueue::rank() {
  if (view_.hidden.jobs) return;
  std::vector<std::vector<site::QueueEntry>> partitions(lengths_.size());
  for (std::uint32_t row = 0; row < outcomes_.size(); ++row) {
    if (!outcomes_[row].ready) continue;
    if (!outcomes_[row].priority) return;
    partitions[view_.rows[row].partition].push_back(entry(row));
  }
  for (std::vector<site::QueueEntry>& entries : partitions) {
    queue_order_.sort(entries);
    for (const site::QueueEntry& each : entries) order_.push_back(each.tag);
  }
  for (const std::uint32_t row : order_) {
    const LiveRow& here = view_.rows[row];
    const LiveJob& live = view_.jobs[here.job];
    // With several QOS a job has several rows in a partition, and still counts once.
    bool counted = false;
    for (std::uint32_t other = live.first_row; other < live.first_row + live.rows; ++other) {
      counted |= view_.rows[other].partition == here.partition && outcomes_[other].rank;
    }
    if (!counted) ++lengths_[here.partition];
    outcomes_[row].rank = lengths_[here.partition];
  }
}

Explanation RankedQueue::explain(std::uint32_t row, Column column) const {
  return snapshot_.explain(job(row), placement(row), column);
}

}  // namespace priority::inline analysis
