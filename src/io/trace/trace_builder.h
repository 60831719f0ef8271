// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <fmt/format.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "priority/trace.h"

namespace priority::inline io {

inline constexpr std::string_view kStillRunning = "still running";

/// Numbers names from 0 in the order met.
class NameList {
 public:
  enum class Case : bool { kIgnored, kKept };

  explicit NameList(const std::vector<std::string>& first = {""}, Case letters = Case::kIgnored);
  std::uint32_t add(std::string_view name);
  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view name) const;
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  [[nodiscard]] std::string key_of(std::string_view name) const;

  Case case_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::uint32_t> positions_;
  std::size_t bytes_ = 0;
};

/// What the readers of each format share.
class TraceBuilder {
 public:
  /// The most of any one TRES in a job, such that sums over all jobs fit in 64 bits.
  static constexpr std::uint64_t kLargestCount = std::uint64_t{1} << 38U;
  static constexpr std::size_t kMostTres = 256;
  static constexpr Time kLatestTime = 7'258'118'400;  // the year 2200
  /// As the `run` of a running job: from its start to the end of the trace.
  static constexpr std::uint32_t kRunToTheEnd = 0xffffffff;

  explicit TraceBuilder(std::size_t max_jobs);

  NameList users, accounts, partitions, qos, reservations, wckeys, clusters;
  NameList constraints{{""}, NameList::Case::kKept};
  NameList tres{default_tres()};
  Trace trace;               ///< finish() fills in its lists of names
  bool as_recorded = false;  ///< as in TraceOptions

  std::uint32_t add_resources(std::vector<std::uint64_t> counts);

  /// Whether `count` more jobs stay within the limits. If not, finish() fails.
  bool make_room(std::uint64_t count);
  /// The same for the jobs of the whole file, counted ahead.
  void expect(std::uint64_t jobs);
  [[nodiscard]] bool full() const { return !refusal_.empty(); }

  /// Needs room. A job that is there already is counted as a repeated record.
  void add(TraceJob job);
  void add_step(std::size_t line);

  /// Counts jobs that are left out.
  void skip(std::string_view reason, std::size_t line, std::string_view detail = {},
            std::uint64_t count = 1);
  /// Counts a row that was taken, though not as it stands. `what` follows "3 rows: ".
  void remark(std::string_view what, std::size_t line, std::string_view detail = {});

  /// Sorts the jobs.
  Result<Trace> finish() &&;

 private:
  // A Tally that keeps the lowest line of each reason, in whatever order the lines come.
  struct LineTally {
    Tally tally;
    std::vector<std::size_t> lines;

    void add(std::string_view reason, std::size_t line, std::string_view detail,
             std::uint64_t count);
  };

  bool enter(const TraceJob& job, std::size_t position);
  void refuse_jobs();
  void finish_running();
  void remark_on_overruns();

  std::map<std::vector<std::uint64_t>, std::uint32_t> resources_;
  std::vector<std::uint32_t> slots_;  // a hash table of the jobs
  LineTally skipped_;
  LineTally remarks_;
  std::size_t max_jobs_;
  std::uint64_t offered_ = 0;
  std::string refusal_;
};

}  // namespace priority::inline io
