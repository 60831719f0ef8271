// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/accruals.h"

namespace priority::replay {
namespace {

bool limits_accrual(const SlurmModel::Charge& charge) {
  return charge.kind == SlurmModel::Charge::Kind::kAccruing;
}

}  // namespace

Accruals::Accruals(const Workload& workload, Priorities& priorities)
    : workload_(workload),
      model_(*workload.slurm),
      priorities_(priorities),
      places_taken_(model_.totals) {}

bool Accruals::seat(std::uint32_t job) {
  for (const SlurmModel::Charge& charge : charges_of(job)) {
    if (!limits_accrual(charge) || !charge.enforced || !is_full(charge)) continue;
    lines_.emplace(charge.total, job);
    line_of_[job] = charge.total;
    return false;
  }
  for (const SlurmModel::Charge& charge : charges_of(job)) {
    if (limits_accrual(charge)) ++places_taken_[charge.total];
  }
  return true;
}

void Accruals::arrive(std::uint32_t job) {
  if (!seat(job)) priorities_.set_accrual(job, 0);
}

void Accruals::leave(std::uint32_t job, Time now) {
  if (const auto found = line_of_.find(job); found != line_of_.end()) {
    lines_.erase({found->second, job});
    line_of_.erase(found);
    return;
  }
  for (const SlurmModel::Charge& charge : charges_of(job)) {
    if (limits_accrual(charge)) --places_taken_[charge.total];
  }
  for (const SlurmModel::Charge& charge : charges_of(job)) {
    while (limits_accrual(charge) && !is_full(charge)) {
      const auto next = lines_.lower_bound({charge.total, 0});
      if (next == lines_.end() || next->first != charge.total) break;
      const std::uint32_t waiting = next->second;
      lines_.erase(next);
      line_of_.erase(waiting);
      if (seat(waiting)) priorities_.set_accrual(waiting, now);
    }
  }
}

}  // namespace priority::replay
