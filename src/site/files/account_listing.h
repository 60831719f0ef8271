// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string>

#include "site/site.h"

// A site's accounts as the listings that read_account_file() takes.

namespace priority::site {

/// As `sacctmgr -P show assoc`.
std::string association_listing(const Site& site);

/// As `sacctmgr -P show qos`.
std::string qos_listing(const Site& site);

/// As `sshare -aP`, with only the users. `usage` is in the order of the associations.
std::string usage_listing(const Site& site, std::span<const double> usage);

}  // namespace priority::site
