// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/usage/pricer.h"

#include <algorithm>
#include <vector>

#include "core/scoring/scored_row.h"

namespace priority {

double Pricer::price(const LedgerRule& rule, const Run& run, const RunDetails& details) {
  if (!details.prices.empty()) {
    return details.prices.at(
        static_cast<std::size_t>(&rule - context_.policy->parameters().ledgers.data()));
  }
  // Keeps every sum of charges finite.
  constexpr double kDearest = 1e18;
  if (!snapshot_) snapshot_ = Snapshot(context_, Snapshot::TablesOnly{});
  const Rate& rate = run.rate;
  const Cluster& cluster = *context_.cluster;

  std::vector<std::uint64_t> counts(std::max<std::size_t>(rate.tres.size(), kNode + 1));
  std::transform(rate.tres.begin(), rate.tres.end(), counts.begin(), [&](double amount) {
    return static_cast<std::uint64_t>(amount > 0 ? std::min(amount, kDearest) : 0);
  });
  Job job;
  job.id = run.job_id;
  job.association = rate.holder.id;
  job.size_cpus = static_cast<std::uint32_t>(counts[kCpu]);
  job.size_nodes = static_cast<std::uint32_t>(counts[kNode]);
  job.restarts = details.restarts;
  job.site_factor = details.site_factor;
  job.deadline = details.deadline;
  job.time_limit = details.time_limit;
  job.tres = counts;
  job.reservation = details.reservation;
  job.wckey = details.wckey;
  job.interactive = details.interactive;
  job.in_array = details.in_array;
  const std::uint32_t at = context_.tree->find(job.association);
  if (at == kNoIndex || !context_.tree->node(at).is_user()) job.user = details.user;
  if (at == kNoIndex || rate.holder.kind == Holder::kUser) job.account = details.account;

  Partition removed;  // since the run began
  removed.name = details.partition;
  Placement row{&removed, nullptr};
  for (const Partition& partition : cluster.partitions) {
    if (partition.name == details.partition) row.partition = &partition;
  }
  for (const Qos& qos : cluster.qos) {
    if (qos.id == rate.qos) row.qos = &qos;
  }
  const double value = snapshot_->evaluate(rule.charge, {job, row, at, run.start, kNoIndex, &rate});
  return value > 0 ? std::min(value, kDearest) : 0;
}

}  // namespace priority
