// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "site/node_set.h"

namespace priority::site {

/// The nodes that have each feature.
using Features = std::map<std::string, NodeSet, std::less<>>;

/// The nodes that meet a --constraint such as `ib&(rome|milan)`. Nothing if it cannot be read.
/// Brackets count as parentheses, and `*2` is passed over.
std::optional<NodeSet> nodes_meeting(std::string_view constraint, const Features& features,
                                     std::size_t nodes);

}  // namespace priority::site
