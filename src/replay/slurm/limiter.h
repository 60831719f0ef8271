// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "replay/slurm/model.h"

namespace priority::replay {

/// Keeps the totals of running jobs that limits apply to.
class Limiter {
 public:
  explicit Limiter(const SlurmModel& model) : model_(model), totals_(model.totals) {}

  /// `change` is 1 when a job starts and -1 when it ends. `until` is the end of its time limit.
  void count(const SlurmModel::Demand& demand, std::span<const std::uint32_t> nodes, Time until,
             int change);

  /// Slurm looks at limits on the number of jobs before it looks for nodes, and at the rest after.
  [[nodiscard]] bool allows_another_job(const SlurmModel::Demand& demand) const;
  [[nodiscard]] bool allows_resources(const SlurmModel::Demand& demand) const;
  [[nodiscard]] bool allows_run_minutes(const SlurmModel::Demand& demand, Time plan,
                                        Time now) const;

  /// A limit on nodes counts each once, however many of the owner's jobs it runs. So at the limit
  /// a job may still use those: this drops the others from `scope`, and says whether it did.
  bool narrow(const SlurmModel::Demand& demand, NodeSet& scope) const;

 private:
  struct Total {
    std::int64_t jobs = 0;
    double amount = 0;
    double amount_until = 0;  // the sum of each amount times the end of its job's limit
    std::unordered_map<std::uint32_t, std::int32_t> jobs_on;  // by node
  };

  [[nodiscard]] bool allows(const SlurmModel::Demand& demand, SlurmModel::Charge::Kind kind) const;

  const SlurmModel& model_;
  std::vector<Total> totals_;
};

}  // namespace priority::replay
