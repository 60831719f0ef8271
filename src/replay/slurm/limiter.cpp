// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/limiter.h"

#include <algorithm>

namespace priority {
namespace {

using LimitKind = SlurmModel::Limit::Kind;

}  // namespace

void Limiter::count(const SlurmModel::Demand& demand, std::span<const std::uint32_t> nodes,
                    Time until, int change) {
  for (const SlurmModel::Charge& charge : demand.charges) {
    Total& total = totals_[charge.limit];
    total.jobs += change;
    total.amount += change * charge.amount;
    total.amount_until += change * charge.amount * static_cast<double>(until);
    // Exactly 0 when idle, whatever rounding has left.
    if (total.jobs == 0) total.amount = total.amount_until = 0;
    if (model_.limits[charge.limit].kind != LimitKind::kNodes) continue;
    for (const std::uint32_t node : nodes) {
      if ((total.jobs_on[node] += change) == 0) total.jobs_on.erase(node);
    }
  }
}

bool Limiter::allows(const SlurmModel::Demand& demand, LimitKind kind) const {
  return std::all_of(demand.charges.begin(), demand.charges.end(), [&](const auto& charge) {
    const SlurmModel::Limit& limit = model_.limits[charge.limit];
    return limit.kind != kind || !charge.enforced ||
           totals_[charge.limit].amount + charge.amount <= limit.cap;
  });
}

bool Limiter::allows_another_job(const SlurmModel::Demand& demand) const {
  return allows(demand, LimitKind::kJobs);
}

bool Limiter::allows_resources(const SlurmModel::Demand& demand) const {
  return allows(demand, LimitKind::kAmount);
}

// A job that is over the limit by itself may run alone: it did run, so the limit was another then.
bool Limiter::allows_run_minutes(const SlurmModel::Demand& demand, Time plan, Time now) const {
  return std::all_of(demand.charges.begin(), demand.charges.end(), [&](const auto& charge) {
    const SlurmModel::Limit& limit = model_.limits[charge.limit];
    const Total& total = totals_[charge.limit];
    if (limit.kind != LimitKind::kRunMinutes || !charge.enforced || total.jobs == 0) return true;
    const double left = total.amount_until - total.amount * static_cast<double>(now);
    return left + charge.amount * static_cast<double>(plan) <= 60 * limit.cap;
  });
}

bool Limiter::narrow(const SlurmModel::Demand& demand, NodeSet& scope) const {
  bool narrowed = false;
  for (const SlurmModel::Charge& charge : demand.charges) {
    const SlurmModel::Limit& limit = model_.limits[charge.limit];
    const auto& held = totals_[charge.limit].jobs_on;
    if (limit.kind != LimitKind::kNodes || !charge.enforced ||
        static_cast<double>(held.size()) + charge.amount <= limit.cap) {
      continue;
    }
    NodeSet own(model_.nodes.size());
    for (const auto& [node, jobs] : held) own.set(node);
    scope &= own;
    narrowed = true;
  }
  return narrowed;
}

}  // namespace priority
