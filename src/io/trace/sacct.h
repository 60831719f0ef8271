// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/trace/sacct_job.h"
#include "io/trace/surplus.h"

namespace priority::inline io {

/// A line or a record that is kept for later.
struct NumberedLine {
  std::string text;
  std::size_t number = 0;
};

/// Reads the lines after sacct's header. sacct escapes nothing, so what users typed (a job's name,
/// its command line) may break a record over lines or hold the delimiter: this mends both.
class SacctReader {
 public:
  SacctReader(SacctLayout layout, std::string cluster, TraceBuilder& builder);
  SacctReader(const SacctReader&) = delete;
  SacctReader& operator=(const SacctReader&) = delete;

  void read(std::string_view line, std::size_t number);
  void finish();

  /// A quick guess, for counting ahead.
  bool holds_job(std::string_view line);
  [[nodiscard]] std::uint64_t of_other_clusters() const { return jobs_.of_other_clusters(); }

 private:
  void set_layout(SacctLayout layout);
  bool take_header(std::string_view line, std::size_t number);
  bool is_whole_record(std::string_view line);
  void release_quoted();
  void read_unquoted(std::string_view line, std::size_t number);
  bool continue_record(std::string_view line, std::size_t number);
  void drop_unfinished();
  void take_record(std::string_view record, std::size_t number, std::size_t rows);
  bool waits_for_date_order();
  void release_undated();
  void split_record(std::string_view record);
  Result<void> add_record(std::string_view record, std::size_t number);
  void settle_doubtful();

  SacctLayout layout_;
  TraceBuilder& builder_;
  SacctJobs jobs_;
  std::optional<SurplusReader> surplus_;
  std::vector<std::string_view> values_;
  std::vector<NumberedLine> quoted_;  // lines since a quote was left open
  std::string quoted_record_;         // the same, joined
  NumberedLine unfinished_;           // lines with too few values for a record
  std::size_t unfinished_values_ = 0;
  std::size_t unfinished_rows_ = 0;     // those of them that start like a record
  std::vector<NumberedLine> undated_;   // from the first 3/4/2024 until a date such as 3/25/2024
  std::vector<NumberedLine> doubtful_;  // records that can be read in two ways
  std::size_t exact_rows_ = 0;
  std::size_t padded_rows_ = 0;  // whose surplus is empty, and at the end
};

}  // namespace priority::inline io
