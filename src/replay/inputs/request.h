// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "site/files/site_reader.h"

namespace priority::replay {

/// Where the inputs of `simulate` and `tune` come from, as the user said it.
struct ReplayRequest : site::SiteFiles {
  static constexpr std::int64_t kNotGiven = INT64_MIN;
  static constexpr std::int64_t kLargestMachine = 1'000'000'000;

  static constexpr std::int64_t kMostRuns = 1000;

  std::vector<std::string> qos;
  std::int64_t cpus = kNotGiven;
  std::int64_t nodes = kNotGiven;
  std::int64_t gpus = kNotGiven;
  std::string memory;
  std::string scheduler;  ///< `slurm`, `easy`, or empty for the one that suits the input
  std::string warm_up;
  std::int64_t runs = kNotGiven;
  std::int64_t seed = 1;

  [[nodiscard]] std::size_t files_from_input() const;

  /// Names the first option that is wrong in itself or beside another. It reads no file.
  [[nodiscard]] Result<void> check() const;
};

/// `NAME=PRIORITY` or `NAME=PRIORITY:USAGE_FACTOR`.
Result<Qos> parse_qos_option(std::string_view text);

/// A duration, `0` or `none`. Nothing for an empty text.
Result<std::optional<Time>> parse_warm_up_option(const std::string& text);

/// In MB. 4T, 4TB and 4TiB are the same, as Slurm counts in powers of two.
std::optional<std::uint64_t> parse_memory_option(const std::string& text);

}  // namespace priority::replay
