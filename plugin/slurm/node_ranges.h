// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "priority/allocation.h"

namespace priority::plugin {

/// The sizes of each partition's nodes. It takes the locks itself, for one partition at a time.
std::shared_ptr<const NodeRanges> read_node_ranges(const Cluster& cluster);

}  // namespace priority::plugin
