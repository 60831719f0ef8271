// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include "live/database.h"

namespace priority::inline live {

/// A slurm.conf with all that bears on priorities and scheduling, and with any key that no
/// supported release has. It has what is in force, and so needs no access to the controller's own
/// file.
std::string conf_from(const ShownCluster& shown);

}  // namespace priority::inline live
