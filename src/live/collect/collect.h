// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "priority/result.h"

namespace priority::inline live {

struct CollectRequest {
  std::string folder;
  Time from = 0;
  Time until = 0;
  /// Hears how many of the days are done, and how many records they had.
  std::function<void(std::size_t done, std::size_t days, std::size_t records)> progress;
};

struct Collected {
  std::string cluster;
  Time from = 0;  ///< later than was asked for, if slurmdbd purges old jobs
  std::size_t records = 0;
  std::vector<std::string> files;  ///< in the folder
  std::vector<std::string> warnings;
};

/// Saves a SiteFolder of the cluster that slurm.conf names. It only reads there, and asks slurmdbd
/// for one day's jobs at a time. It fails if PrivateData hides a part from the caller.
///
/// The folder must be new, empty or an earlier collection, which a failure leaves as it was.
Result<Collected> collect(const CollectRequest& request);

}  // namespace priority::inline live
