// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "priority/trace.h"

namespace priority {

/// Numbers names from 0 in the order met, ignoring case.
class NameList {
 public:
  explicit NameList(const std::vector<std::string>& first = {""});
  std::uint32_t add(std::string_view name);
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::uint32_t> positions_;
};

/// What the readers of each format share.
class TraceBuilder {
 public:
  /// The most of any one TRES in a job, such that sums over all jobs fit in 64 bits.
  static constexpr std::uint64_t kLargestCount = std::uint64_t{1} << 38U;
  static constexpr std::size_t kMostTres = 256;
  static constexpr Time kLatestTime = 7'258'118'400;  // the year 2200

  explicit TraceBuilder(std::size_t max_jobs) : max_jobs_(max_jobs) {}

  NameList users, accounts, partitions, qos;
  NameList tres{default_tres()};
  Trace trace;  ///< finish() fills in its lists of names

  std::uint32_t add_resources(std::vector<std::uint64_t> counts);

  /// Whether `count` more jobs stay within the limit. If not, finish() fails.
  bool make_room(std::uint64_t count);
  [[nodiscard]] bool full() const { return full_; }

  void skip(std::string_view reason, std::size_t line, std::string_view detail = {},
            std::uint64_t count = 1) {
    const auto describe = [&] {
      return fmt::format("line {}{}{}", line, detail.empty() ? "" : ": ", detail);
    };
    trace.skipped.add(reason, describe, count);
  }

  /// Sorts the jobs and drops repeated records.
  Result<Trace> finish() &&;

 private:
  std::map<std::vector<std::uint64_t>, std::uint32_t> resources_;
  std::size_t max_jobs_;
  bool full_ = false;
};

}  // namespace priority
