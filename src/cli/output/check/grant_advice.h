// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "analysis/setup/setup.h"

// Where the wanted tables of grants and the cluster's accounts do not meet. Each gives sentences,
// up to about ten for a table.
namespace priority::cli {

std::vector<std::string> stray_grants(const Setup& setup);

/// The accounts that have users, and no row of their own or above.
std::vector<std::string> accounts_with_no_grant(const Setup& setup);

}  // namespace priority::cli
