// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/accruals.h"

namespace priority {
namespace {

bool limits_accrual(const SlurmModel& model, const SlurmModel::Charge& charge) {
  return model.limits[charge.limit].kind == SlurmModel::Limit::Kind::kAccruing;
}

}  // namespace

Accruals::Accruals(const Workload& workload, Priorities& priorities)
    : workload_(workload),
      model_(*workload.slurm),
      priorities_(priorities),
      places_taken_(model_.limits.size()) {}

bool Accruals::seat(std::uint32_t job) {
  for (const SlurmModel::Charge& charge : charges_of(job)) {
    if (!limits_accrual(model_, charge) || !charge.enforced || !is_full(charge.limit)) continue;
    lines_.emplace(charge.limit, job);
    line_of_[job] = charge.limit;
    return false;
  }
  for (const SlurmModel::Charge& charge : charges_of(job)) {
    if (limits_accrual(model_, charge)) ++places_taken_[charge.limit];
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
    if (limits_accrual(model_, charge)) --places_taken_[charge.limit];
  }
  for (const SlurmModel::Charge& charge : charges_of(job)) {
    while (limits_accrual(model_, charge) && !is_full(charge.limit)) {
      const auto next = lines_.lower_bound({charge.limit, 0});
      if (next == lines_.end() || next->first != charge.limit) break;
      const std::uint32_t waiting = next->second;
      lines_.erase(next);
      line_of_.erase(waiting);
      if (seat(waiting)) priorities_.set_accrual(waiting, now);
    }
  }
}

}  // namespace priority
