// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace priority {

/// Where a table's header is, and how its cells are separated.
struct TableLayout {
  char delimiter = ',';
  std::size_t header_line = 0;       ///< 0 if the text has no rows
  std::vector<std::string> headers;  ///< from column_name()
  std::size_t name_column = 0;
};

/// A header as formulas spell it: `End Date` is `end_date`.
std::string column_name(std::string_view header);

/// Looks at the first rows. `required` is in lower case.
TableLayout find_layout(std::string_view text, std::span<const std::string> required);

}  // namespace priority
