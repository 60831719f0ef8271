// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "replay/slurm/model.h"

namespace priority::replay {

/// A node that can take its part of a job.
struct Offer {
  std::uint32_t node = 0;
  std::int32_t free_cpus = 0;
};

/// Chooses nodes as select/cons_tres does: the lowest weight first, and then the run of consecutive
/// nodes, or the leaf switch, that fits best.
class NodeChooser {
 public:
  explicit NodeChooser(const SlurmModel& model);

  /// The caller fills this in ascending order of nodes, with enough for the job.
  std::vector<Offer> offers;

  /// The result lasts until the next call. `offers` is used up.
  const std::vector<std::uint32_t>& choose(const SlurmModel::Demand& demand);

 private:
  /// Offers of one weight that stand together, by their nodes or on one switch.
  struct Group {
    std::uint32_t first = 0;
    std::uint32_t nodes = 0;
    std::uint32_t weight = 0;
    std::int64_t cpus = 0;
  };

  void choose_least_loaded(std::uint32_t count);
  void choose_runs(std::uint32_t count);
  void choose_leaves(std::uint32_t count);
  template <class Together>
  void form_groups(const Together& together);
  void take(Group& group, std::uint32_t count);
  void take_tightest(const Group& group);

  const SlurmModel& model_;
  std::vector<std::uint32_t> weights_;  // by node, close together for the cache
  std::vector<Group> groups_;
  std::vector<std::uint32_t> chosen_;
};

}  // namespace priority::replay
