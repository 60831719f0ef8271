// SPDX-License-Identifier: GPL-2.0-or-later
// What a job can cost, and whether a rule applies to it.
#include <algorithm>
#include <cmath>

#include "core/scoring/scored_row.h"

namespace priority {

double Snapshot::rate(const LedgerRule& ledger, const ScoredRow& subject) const {
  const double value = evaluate(ledger.charge, subject);
  return std::isnan(value) ? kMissing : std::clamp(value, 0.0, kDearest);
}

double Snapshot::cost(std::size_t ledger, const ScoredRow& subject) const {
  const LedgerRule& rule = policy().parameters().ledgers[ledger];
  const Partition* partition = subject.row.partition;
  Job job = subject.job;
  job.time_limit = subject.time_limit();
  if (job.growth.has_time_min && partition != nullptr) {
    job.time_limit = std::min(job.time_limit, partition->max_time);
  }
  const ScoredRow started{job,      subject.row, subject.at,     subject.now,
                          kNoIndex, nullptr,     subject.present};
  const NodeRange* range = nullptr;
  if (context_.nodes && partition != nullptr) {
    const auto found = context_.nodes->find(partition->name);
    if (found != context_.nodes->end()) range = &found->second;
  }
  const auto rate_on_nodes = [&](bool fewest_gres) {
    const auto counts =
        most_allocated(subject.job.tres, job.growth, *range, policy().tres(), fewest_gres);
    job.tres = counts;
    return rate(rule, started);
  };
  double most = range != nullptr ? rate_on_nodes(false) : rate(rule, started);
  // A charge may be higher with no GPU, as where GPU jobs pay in another ledger.
  if (range != nullptr && (job.growth.whole_nodes || range->whole_nodes) && !std::isnan(most)) {
    most = std::max(rate_on_nodes(true), most);
  }
  return most == 0 ? 0 : most * job.time_limit;
}

double Snapshot::cost(std::size_t ledger, const Job& job, const Placement& row) const {
  return cost(ledger, {job, row, tree().find(job.association), now_});
}

bool Snapshot::applies(const SiteRule& rule, const ScoredRow& subject) const {
  const double value = evaluate(rule.when, subject);
  return !std::isnan(value) && value != 0;
}

bool Snapshot::applies(const SiteRule& rule, const Job& job, const Placement& row) const {
  return applies(rule, {job, row, tree().find(job.association), now_, queue_.find(job.id)});
}

}  // namespace priority
