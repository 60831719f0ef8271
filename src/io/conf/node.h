// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "io/conf/slurm_conf.h"

namespace priority::inline io {

struct NodeDescription {
  ConfNode node;  ///< without its name
  /// A sentence for each number in whose place Slurm puts another.
  std::vector<std::string> corrections;
  bool cpus_are_sockets = false;  ///< and the sockets have several cores
};

/// What slurmctld makes of a NodeName line and its defaults.
Result<NodeDescription> describe_node(const ConfValues& values);

}  // namespace priority::inline io
