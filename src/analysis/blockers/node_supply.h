// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <vector>

#include "analysis/blockers/blocker.h"
#include "live/view.h"

namespace priority {

/// The nodes that each partition has for jobs, now and as reservations take them. It counts nodes
/// and CPUs only, and leaves memory, GPUs and features to Slurm's reason.
class NodeSupply {
 public:
  explicit NodeSupply(const LiveView& view);

  /// The job's own reservation that has not begun, or another that it would run into.
  [[nodiscard]] std::optional<Blocker> blocked_by_reservation(std::uint32_t row) const;
  [[nodiscard]] std::optional<Blocker> blocked_by_nodes(std::uint32_t row) const;

 private:
  /// What is left once a reservation and all earlier ones have their nodes.
  struct Step {
    const LiveReservation* reservation = nullptr;  // null in the first
    std::size_t nodes = 0;
    double cpus = 0;

    [[nodiscard]] bool fits(const Job& job) const {
      return nodes >= job.size_nodes && cpus >= job.size_cpus;
    }
  };

  [[nodiscard]] const LiveReservation* in_the_way(std::uint32_t row) const;
  [[nodiscard]] std::string out_of_service(const std::vector<std::size_t>& nodes) const;

  const LiveView& view_;
  std::vector<std::vector<Step>> steps_;  // by partition
  std::vector<std::string> out_of_service_;
};

}  // namespace priority
