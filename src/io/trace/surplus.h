// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/trace/sacct_layout.h"
#include "io/trace/times.h"

namespace priority::inline io {

/// One way to fit a row's values to the columns.
struct RowReading {
  FieldValues values;
  /// How many delimiters it puts in text, such as a job's name, where they are not everyday.
  std::size_t oddness = 0;
};

/// Reads a row that has more values than columns, because free text holds the delimiter.
class SurplusReader {
 public:
  enum class Rigour : bool {
    kAnyValues,  ///< that can be read at all
    kAsSacct,    ///< also with every column filled that sacct fills, and well-formed
  };

  /// Both must outlive it.
  SurplusReader(const SacctLayout& layout, TimeParser& times);

  /// The readings that differ in a value that we use, valid until the next call.
  const std::vector<RowReading>& readings(std::span<const std::string_view> values, Rigour rigour);

  /// Whether two readings give the same job.
  [[nodiscard]] bool alike(const FieldValues& one, const FieldValues& other) const;

 private:
  // A column of free text, then the columns that we use before the next one. Those all move by the
  // same number of places. The first stretch has no text.
  struct Stretch {
    std::optional<std::size_t> text;
    std::vector<std::size_t> fixed;
    std::vector<std::size_t> shifts;  // that suit `fixed`, in this row
  };

  bool suits(Field field, std::string_view value);
  void search(std::size_t at, std::size_t shift, const RowReading& so_far);
  bool place_text(std::size_t column, std::size_t from, std::size_t until, RowReading& reading);

  const SacctLayout& layout_;
  TimeParser& times_;
  std::vector<Stretch> stretches_;
  std::span<const std::string_view> values_;
  bool strict_ = false;
  bool given_up_ = false;
  std::size_t effort_ = 0;
  std::deque<std::string> joined_;
  std::vector<RowReading> readings_;
};

}  // namespace priority::inline io
