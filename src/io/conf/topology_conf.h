// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "io/line_reader.h"

namespace priority::inline io {

/// The names of the nodes on each leaf switch.
using LeafSwitches = std::vector<std::vector<std::string>>;

/// Reads the topology.conf of topology/tree, or the output of `scontrol show topology`.
Result<LeafSwitches> read_topology_conf(ByteSource source);

}  // namespace priority::inline io
