// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv_rows.h"

namespace priority::inline io {

/// Where a table's header is, and how its cells are separated.
struct TableLayout {
  char delimiter = ',';
  std::size_t header_line = 0;       ///< 0 if the text has no rows
  std::vector<std::string> headers;  ///< from column_name()
  std::size_t name_column = 0;
  std::optional<std::size_t> rival_name_column{};  ///< one whose header says that it has the names
  std::optional<CsvError> error{};                 ///< that hid the header
};

/// A header as formulas spell it: `End Date` is `end_date`, and `Award (Hours)` `award_hours`.
std::string column_name(std::string_view header);

/// Whether the row is a comment, or the fence of a table that was copied from a page.
inline bool is_remark(const CsvRow& row) {
  return row.cells[0].starts_with('#') || row.cells[0].starts_with("```");
}

/// Looks at the first rows. `required` is in lower case; `kind` is as for parse_table().
TableLayout find_layout(std::string_view text, std::span<const std::string> required,
                        std::string_view kind);

}  // namespace priority::inline io
