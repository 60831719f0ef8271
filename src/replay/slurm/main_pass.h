// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "replay/backlog.h"
#include "replay/slurm/controller.h"

namespace priority::replay {

/// slurmctld's main scheduler. It takes jobs in order, and the first that does not fit closes its
/// partition's nodes to the rest.
class MainPass {
 public:
  MainPass(const Workload& workload, Backlog& backlog, Controller& controller);

  /// With `whole` it goes past default_queue_depth. Returns whether it saw all that could start.
  bool run(Moment now, bool whole);

 private:
  Backlog::Step visit(const Backlog::Waiting& waiting, Moment now, bool whole);
  void close(std::uint32_t partition);

  const Workload& workload_;
  const SlurmModel& model_;
  Backlog& backlog_;
  Controller& controller_;
  NodeSet in_partitions_;
  // Of one pass.
  NodeSet closed_nodes_;
  std::vector<char> closed_;            // by partition
  std::vector<std::int64_t> depth_in_;  // by partition
  std::int64_t depth_ = 0;
  std::int64_t started_ = 0;
  bool cut_short_ = false;
  NodeSet scope_;
};

}  // namespace priority::replay
