// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <set>
#include <unordered_map>
#include <vector>

#include "replay/priorities.h"
#include "replay/slurm/model.h"

namespace priority::replay {

/// MaxJobsAccrue and its relatives: a waiting job earns age only while it has a place under each
/// such limit, and a place that comes free goes to the oldest job without one.
class Accruals {
 public:
  Accruals(const Workload& workload, Priorities& priorities);

  /// Call it before the job is scored.
  void arrive(std::uint32_t job);
  void leave(std::uint32_t job, Time now);

 private:
  [[nodiscard]] const std::vector<SlurmModel::Charge>& charges_of(std::uint32_t job) const {
    return model_.demands[workload_.jobs[job].kind].charges;
  }
  [[nodiscard]] bool is_full(const SlurmModel::Charge& charge) const {
    return places_taken_[charge.total] >= charge.cap;
  }
  /// Gives the job its places, or puts it in line for one that is taken.
  bool seat(std::uint32_t job);

  const Workload& workload_;
  const SlurmModel& model_;
  Priorities& priorities_;
  std::vector<double> places_taken_;                          // by limit
  std::set<std::pair<std::uint32_t, std::uint32_t>> lines_;   // limit, then job
  std::unordered_map<std::uint32_t, std::uint32_t> line_of_;  // by job
};

}  // namespace priority::replay
