// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "replay/slurm/controller.h"
#include "replay/slurm/time_map.h"

namespace priority::replay {

/// Finds where and when backfill expects a waiting job to start, and reserves those nodes whole.
class Planner {
 public:
  Planner(const SlurmModel& model, Controller& controller);

  /// Forgets all reservations.
  void begin(Time now);
  [[nodiscard]] bool full() const {
    return static_cast<std::int64_t>(map_.slots()) >= model_.settings.bf_node_space_size;
  }

  /// Whether a job could start now and delay no reservation. If so, `scope` is where.
  bool can_start(const SlurmModel::Demand& demand, Time plan, NodeSet& scope);

  /// Returns whether it found a time inside the window.
  bool reserve(const SlurmModel::Demand& demand, Time plan);

 private:
  /// When the job could start on `scope_`, with the chooser's offers for that time. Nothing if that
  /// is after `deadline`.
  std::optional<Time> earliest(const SlurmModel::Demand& demand, Time deadline);
  [[nodiscard]] Time end_of_batch(Time first_end, Time needed) const;
  [[nodiscard]] Time round_down(Time time) const {
    return time - time % model_.settings.bf_resolution;
  }

  const SlurmModel& model_;
  Occupancy& occupancy_;
  NodeChooser& chooser_;
  TimeMap map_;
  Time now_ = 0;
  // Kept only to save allocations.
  NodeSet scope_;
  NodeSet touched_;
};

}  // namespace priority::replay
