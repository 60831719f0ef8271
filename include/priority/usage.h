// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

namespace priority {

/// What fair share sees. Each list is by position in the tree and holds an association's own
/// part, without its children's. An empty list counts as zeros.
struct Usage {
  std::vector<double> raw;                   ///< billing-seconds; inside the window, if any
  std::vector<std::vector<double>> ledgers;  ///< TRES-seconds, one list for each Policy::ledgers()
  std::vector<double> running;               ///< billing now running
};

}  // namespace priority
