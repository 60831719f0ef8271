// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/trace/trace_file.h"

namespace priority {

/// Where the inputs of `simulate` and `tune` come from, as the user said it.
struct ReplayRequest {
  static constexpr std::int64_t kNotGiven = INT64_MIN;
  static constexpr std::int64_t kLargestMachine = 1'000'000'000;

  std::string trace;
  TraceOptions reading;
  std::vector<std::string> confs;  ///< with none, the cluster's own slurm.conf
  std::vector<std::string> overrides;
  std::string shares;
  std::vector<std::string> qos;
  std::int64_t cpus = kNotGiven;
  std::int64_t nodes = kNotGiven;
  std::int64_t gpus = kNotGiven;
  std::string memory;

  /// Names the first option that is wrong in itself or beside another. It reads no file.
  [[nodiscard]] Result<void> check() const;
};

/// `NAME=PRIORITY` or `NAME=PRIORITY:USAGE_FACTOR`.
Result<Qos> parse_qos_option(std::string_view text);

/// In MB. 4T, 4TB and 4TiB are the same, as Slurm counts in powers of two.
std::optional<std::uint64_t> parse_memory_option(const std::string& text);

}  // namespace priority
