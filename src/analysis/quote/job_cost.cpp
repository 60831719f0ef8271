// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/quote/job_cost.h"

#include <algorithm>
#include <cmath>

#include "analysis/blockers/node_fit.h"
#include "priority/pricer.h"

namespace priority {
namespace {

// Slurm's own budgets on what the main ledger counts: billing, which with no weights is CPUs.
void find_budget(const LiveView& view, std::uint32_t row, JobCost& cost) {
  const bool by_cpus = view.cluster.partitions[view.rows[row].partition].billing_weights.empty();
  for (const LimitUse& use : limit_uses(view, row)) {
    const site::Limit& limit = *use.limit;
    if (!limit.is_budget() || !limit.counts_tres() ||
        (limit.tres != kBilling && !(limit.tres == kCpu && by_cpus)) ||
        (use.qos != nullptr && view.hidden.associations)) {
      continue;
    }
    const double left = (use.value - use.used) / 60 - cost.hours;
    if (!std::isnan(cost.left) && cost.left <= left) continue;
    cost.left = left;
    cost.holder = site::owner_of(use);
  }
}

}  // namespace

std::vector<JobCost> costs_of(const LiveComparison& comparison, std::uint32_t row) {
  const LiveView& view = comparison.view();
  const Setup& setup = comparison.wanted();
  const LiveJob& job = view.job_of(row);
  const Partition& partition = setup.context.cluster->partitions[view.rows[row].partition];
  const Qos* qos = view.rows[row].qos != kNoIndex ? &view.cluster.qos[view.rows[row].qos] : nullptr;
  const auto tres = allocation_of(view, row, view.conf.partitions[view.rows[row].partition].nodes,
                                  Spread::kWidest);
  const double seconds = job.job.time_limit > 0 ? job.job.time_limit : partition.max_time;
  const double hours = seconds / 3600 * std::max(count_tasks(job.tasks), 1.0);
  const auto times_hours = [&](double rate) { return rate == 0 ? 0 : rate * hours; };

  Receipt receipt;
  receipt.start = view.now;
  receipt.details = run_so_far(view, job).details;
  receipt.details.partition = partition.name;
  receipt.rate = {
      {comparison.holder_kind(), job.job.association},
      qos != nullptr ? qos->id : 0,
      partition.qos,
      qos != nullptr ? qos->usage_factor : 1,
      billing(tres, partition.billing_weights, view.tres, setup.policy().settings().flags),
      {tres.begin(), tres.end()}};
  std::vector<JobCost> costs{{std::string(kMainLedger)}};
  if (!view.hidden.partitions) {
    costs[0].hours = times_hours(receipt.rate.billing * receipt.rate.usage_factor);
    find_budget(view, row, costs[0]);
  }
  const Books none;
  Pricer pricer(setup.context, none);
  for (const LedgerRule& rule : pricer.rules()) {
    const bool seen = !rule.charge.needs().any(setup.unseen);
    costs.push_back({rule.name, seen ? times_hours(pricer.price(rule, receipt).rate) : kMissing});
  }
  return costs;
}

}  // namespace priority
