// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/table/writer.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "priority/text.h"

namespace priority::inline io {

std::string quoted_cell(std::string_view text) {
  std::string cell(2 * text.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), text.data(), text.size()));
  return cell;
}

std::string table_csv(const Table& table, std::span<const std::string> wanted,
                      std::span<const std::string> texts) {
  const auto is_in = [](std::span<const std::string> list, const std::string& column) {
    return std::ranges::any_of(
        list, [&](const std::string& each) { return equals_ignoring_case(each, column); });
  };
  std::vector<std::string> columns = table.columns();
  std::erase_if(columns, [&](const std::string& column) { return !is_in(wanted, column); });
  // The first header must differ from the others.
  std::string csv = "name";
  while (is_in(columns, csv)) csv += "s";
  for (const std::string& column : columns) csv += "," + column;
  for (const std::string& row : table.names()) {
    csv += "\n" + quoted_cell(row);
    for (const std::string& column : columns) {
      csv += ",";
      if (is_in(texts, column)) {
        csv += quoted_cell(table.text(row, column));
      } else if (const double value = table.value(row, column); !std::isnan(value)) {
        csv += fmt::format("{}", value);
      }
    }
  }
  return csv + "\n";
}

}  // namespace priority::inline io
