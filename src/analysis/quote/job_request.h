// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analysis/quote/sbatch_options.h"
#include "live/resources.h"

namespace priority::inline analysis {

/// What sbatch would send to the controller, before the site's defaults.
struct JobRequest {
  /// An error names the option and its value.
  static Result<JobRequest> from(const SbatchOptions& options);

  // Empty if not given.
  std::string account;
  std::string partitions;
  std::string qos;
  std::string reservation;
  std::string wckey;
  std::string constraint;
  std::string required_nodes;
  std::string excluded_nodes;
  std::string array;

  JobLayout layout;
  bool has_memory = false;  ///< otherwise the partition's default goes into the layout
  bool has_tasks = false;
  bool has_cpus = false;
  bool whole_nodes = false;
  std::uint32_t nodes = 1;
  std::int32_t nice = 0;
  double time_limit = 0;  ///< these two in seconds; 0 if not given
  double time_min = 0;
};

}  // namespace priority::inline analysis
