// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/limiter.h"

#include <algorithm>

namespace priority::replay {
namespace {

using LimitKind = SlurmModel::Charge::Kind;

}  // namespace

void Limiter::count(const SlurmModel::Demand& demand, std::span<const std::uint32_t> nodes,
                    Time until, int change) {
  for (const SlurmModel::Charge& charge : demand.charges) {
    Total& total = totals_[charge.total];
    total.jobs += change;
    total.amount += change * charge.held;
    total.amount_until += change * charge.held * static_cast<double>(until);
    // Exactly 0 when idle, whatever rounding has left.
    if (total.jobs == 0) total.amount = total.amount_until = 0;
    if (charge.kind != LimitKind::kNodes) continue;
    for (const std::uint32_t node : nodes) {
      if ((total.jobs_on[node] += change) == 0) total.jobs_on.erase(node);
    }
  }
}

bool Limiter::allows(const SlurmModel::Demand& demand, LimitKind kind) const {
  return std::all_of(demand.charges.begin(), demand.charges.end(), [&](const auto& charge) {
    return charge.kind != kind || !charge.enforced ||
           totals_[charge.total].amount + charge.asked <= charge.cap;
  });
}

bool Limiter::allows_another_job(const SlurmModel::Demand& demand) const {
  return allows(demand, LimitKind::kJobs);
}

bool Limiter::allows_resources(const SlurmModel::Demand& demand) const {
  return allows(demand, LimitKind::kAmount);
}

// A job that is over the limit by itself may run alone: it did run, so the limit was higher then.
bool Limiter::allows_run_minutes(const SlurmModel::Demand& demand, Time plan, Time now) const {
  return std::all_of(demand.charges.begin(), demand.charges.end(), [&](const auto& charge) {
    const Total& total = totals_[charge.total];
    if (charge.kind != LimitKind::kRunMinutes || !charge.enforced || total.jobs == 0) return true;
    const double left = total.amount_until - total.amount * static_cast<double>(now);
    return left + charge.asked * static_cast<double>(plan) <= 60 * charge.cap;
  });
}

bool Limiter::narrow(const SlurmModel::Demand& demand, NodeSet& scope) const {
  bool narrowed = false;
  for (const SlurmModel::Charge& charge : demand.charges) {
    const auto& held = totals_[charge.total].jobs_on;
    if (charge.kind != LimitKind::kNodes || !charge.enforced ||
        static_cast<double>(held.size()) + charge.asked <= charge.cap) {
      continue;
    }
    NodeSet own(model_.nodes.size());
    for (const auto& [node, jobs] : held) own.set(node);
    scope &= own;
    narrowed = true;
  }
  return narrowed;
}

}  // namespace priority::replay
