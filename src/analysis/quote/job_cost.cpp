// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/quote/job_cost.h"

#include <algorithm>
#include <cmath>

namespace priority::inline analysis {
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
    cost.holder = "the budget of " + site::owner_of(use);
  }
}

// Its billing on the most that it can be given, as a ledger's cost is.
double main_rate(const LiveView& view, const Policy& policy, const Job& job,
                 const Placement& place) {
  const auto range = view.node_ranges.find(place.partition->name);
  const auto tres =
      most_allocated(job.tres, job.growth,
                     range != view.node_ranges.end() ? range->second : NodeRange(), view.tres);
  return billing(tres, place.partition->billing_weights, view.tres, policy.settings().flags) *
         (place.qos != nullptr ? place.qos->usage_factor : 1);
}

}  // namespace

std::vector<JobCost> costs_of(const Setup& setup, const RankedQueue& queue, std::uint32_t row) {
  const LiveView& view = setup.view;
  const Job& job = queue.job(row);
  const Placement& place = queue.placement(row);
  const double tasks = std::max(count_tasks(view.job_of(row).tasks), 1.0);

  std::vector<JobCost> costs{{std::string(kMainLedger)}};
  if (!view.hidden.partitions) {
    const double rate = main_rate(view, setup.policy(), job, place);
    const double seconds = job.time_limit > 0 ? job.time_limit : place.partition->max_time;
    costs[0].hours = rate == 0 ? 0 : rate * seconds * tasks / kSecondsInHour;
    find_budget(view, row, costs[0]);
  }
  const auto& ledgers = setup.policy().parameters().ledgers;
  for (std::size_t i = 0; i < ledgers.size(); ++i) {
    JobCost& cost = costs.emplace_back(JobCost{ledgers[i].name});
    if (view.hidden.partitions || ledgers[i].charge.needs().any(setup.unseen)) continue;
    cost.hours = queue.snapshot().cost(i, job, place) * tasks / kSecondsInHour;
    const GrantBalances* grants = queue.snapshot().grants(i);
    if (const GrantBalance* least =
            grants != nullptr ? grants->tightest(job.association) : nullptr) {
      cost.left = least->left() / kSecondsInHour - cost.hours;
      cost.reserved = least->reserved / kSecondsInHour;
      cost.holder = site::owner_of(least->account, least->user);
    }
  }
  return costs;
}

}  // namespace priority::inline analysis
