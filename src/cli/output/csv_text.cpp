// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/csv_text.h"

#include <csv.h>

#include "priority/text.h"

namespace priority::cli {

std::string csv_text(std::string_view name) {
  std::string text = printable(trim(name));
  // A spreadsheet set to semicolons ignores our quotes, and starts a cell after each.
  for (std::size_t at = 0; (at = text.find(';', at)) != std::string::npos;) {
    text.replace(at, 1, "\\x3b");
  }
  if (text.find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of("\",") == std::string::npos) return text;
  std::string quoted(2 * text.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
  return quoted;
}

}  // namespace priority::cli
