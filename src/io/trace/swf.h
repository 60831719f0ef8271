// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "io/trace/trace_builder.h"

namespace priority::inline io {

/// Reads the Standard Workload Format of the Parallel Workloads Archive, a line at a time.
class SwfReader {
 public:
  explicit SwfReader(TraceBuilder& builder) : builder_(builder) {}

  /// Whether `line` is a job: 18 numbers.
  static bool recognizes(std::string_view line);

  void read(std::string_view line, std::size_t number);

  /// A quick guess, for counting ahead.
  static bool holds_job(std::string_view line);
  static std::uint64_t of_other_clusters() { return 0; }

 private:
  void read_comment(std::string_view text);

  TraceBuilder& builder_;
  Time origin_ = 946'684'800;        // with no UnixStartTime, the start of the year 2000
  std::int64_t last_whole_ = -1;     // the number of the last job that had a line for all of it
  std::int64_t last_in_parts_ = -1;  // and of the last that had none
  std::map<std::int64_t, Time> paused_at_;  // by job: the end of a part that another will follow
};

}  // namespace priority::inline io
