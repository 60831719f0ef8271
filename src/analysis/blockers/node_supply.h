// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/blockers/blocker.h"
#include "site/constraint.h"

namespace priority::inline analysis {

/// The nodes that could run a job: now, and as reservations take them. It goes by features and by
/// the totals of nodes, CPUs and GRES, and leaves the rest to Slurm's reason.
class NodeSupply {
 public:
  explicit NodeSupply(const LiveView& view);

  /// What waiting would not change: a partition with no nodes, or with none that could serve.
  [[nodiscard]] std::optional<Blocker> blocked_by_partition(std::uint32_t row) const;
  /// The job's own reservation that has not begun, or another that it would run into.
  [[nodiscard]] std::optional<Blocker> blocked_by_reservation(std::uint32_t row) const;
  [[nodiscard]] std::optional<Blocker> blocked_by_nodes(std::uint32_t row) const;

  /// The first reservation that keeps some of those nodes from the job, even if enough are left.
  [[nodiscard]] const site::Reservation* narrowed_by(std::uint32_t row) const;

  /// The partition's nodes that are in service and meet the job's constraint.
  [[nodiscard]] const std::vector<std::size_t>& in_service(std::uint32_t row) const {
    return supply_for(row).in_service;
  }
  /// Whether the reservation takes the job in although the job does not name it.
  [[nodiscard]] bool draws_in(const site::Reservation& reservation, const LiveJob& job) const;

 private:
  /// What is left once a reservation and all earlier ones have their nodes.
  struct Step {
    const site::Reservation* reservation = nullptr;
    std::vector<double> tres;  // by Site::tres
  };
  struct Supply {
    Step all;
    std::vector<Step> steps;  // the first has no reservation: it is the nodes that are in service
    std::vector<std::size_t> in_service;
    std::vector<std::size_t> out_of_service;
  };

  [[nodiscard]] const Supply& supply_for(std::uint32_t row) const;
  [[nodiscard]] Step total_of(const std::vector<std::size_t>& nodes) const;
  [[nodiscard]] bool fits(const Step& step, const Job& job) const;
  [[nodiscard]] bool is_out_of_service(std::size_t node) const;
  [[nodiscard]] bool begins_before_end(const site::Reservation& reservation,
                                       std::uint32_t row) const;

  const LiveView& view_;
  site::Features features_;
  // By partition, constraint, and the reservations that would take the job in.
  mutable std::map<
      std::tuple<std::uint32_t, std::string_view, std::vector<const site::Reservation*>>, Supply>
      supplies_;
};

}  // namespace priority::inline analysis
