// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace priority::inline io {

/// As many as a spreadsheet has.
inline constexpr std::size_t kMaxCsvColumns = 16384;

struct CsvRow {
  std::size_t line = 0;                ///< where it starts, from 1
  std::span<const std::string> cells;  ///< trimmed, up to the last that is not empty
};

struct CsvError {
  std::size_t line = 0;
  std::string message;
  bool too_wide = false;
};

/// Calls `visit` for each row that is not empty, until it returns false.
std::optional<CsvError> read_csv_rows(std::string_view text, char delimiter,
                                      const std::function<bool(const CsvRow&)>& visit);

}  // namespace priority::inline io
