// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/trace/sacct_job.h"

namespace priority {

/// Reads the lines after sacct's header. sacct escapes nothing, so what users typed (a job's name,
/// its command line) may break a record over lines or hold the delimiter: this mends both.
class SacctReader {
 public:
  /// `layout` must outlive it.
  SacctReader(const SacctLayout& layout, std::string cluster, TraceBuilder& builder);

  void read(std::string_view line, std::size_t number);
  void finish();

 private:
  Result<void> add_record(std::size_t line);
  void drop_unfinished();

  const SacctLayout& layout_;
  TraceBuilder& builder_;
  SacctJobs jobs_;
  std::vector<std::string_view> values_;
  std::string unfinished_;  // lines with too few values for a record
  std::size_t unfinished_line_ = 0;
  std::size_t unfinished_values_ = 0;
};

}  // namespace priority
