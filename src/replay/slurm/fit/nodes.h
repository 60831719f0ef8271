// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <string>
#include <vector>

#include "replay/slurm/model.h"
#include "site/constraint.h"
#include "site/site.h"

namespace priority::replay {

/// What fitting needs to know of the nodes, and a replay does not.
struct NodeFacts {
  /// A GRES other than plain GPUs, such as `gres/gpu:a100`.
  struct Gres {
    std::vector<std::int32_t> counts;  ///< by node
    /// Its part of Room, or 0. A type of GPU needs one only if it shares a node with another.
    std::size_t part = 0;
    bool needs_part = false;
  };

  site::Features features;
  std::map<std::string, Gres> gres;
  std::uint32_t most_threads = 1;
};

/// Fills in the model's nodes, leaves and partitions. Of the GRES, only `wanted` get a part of
/// Room.
NodeFacts fit_nodes(const site::Site& site, bool counts_memory, const TresNames& wanted,
                    SlurmModel& model);

/// As a part of Room holds it.
std::int32_t as_room(std::uint64_t count);

}  // namespace priority::replay
