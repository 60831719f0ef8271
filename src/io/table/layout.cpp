// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/table/layout.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "io/csv_rows.h"
#include "priority/text.h"

namespace priority {
namespace {

constexpr std::size_t kRowsToSample = 100;

bool heads_names(std::string_view header) {
  constexpr std::array<std::string_view, 10> kNames{
      "account",  "user",      "name",         "project",   "login",
      "username", "user_name", "account_name", "partition", "qos"};
  return std::find(kNames.begin(), kNames.end(), header) != kNames.end();
}

bool is_among(std::span<const std::string> names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// The likeliest header has most of the columns that formulas read; failing that, a usual word over
// its names; failing that, most cells that start with a word. A title has fewer of each.
using Likeness = std::tuple<std::size_t, bool, std::size_t>;

Likeness likeness_of(const std::vector<std::string>& headers,
                     std::span<const std::string> required) {
  const auto found = std::count_if(required.begin(), required.end(), [&](const std::string& name) {
    return is_among(headers, name);
  });
  const auto words = std::count_if(headers.begin(), headers.end(), [](const std::string& header) {
    return !header.empty() && (header[0] < '0' || header[0] > '9');
  });
  const bool named = words > 1 && std::any_of(headers.begin(), headers.end(), heads_names);
  return {found, named, found > 0 || named ? 0 : words};
}

// The first column with a header, unless formulas read that one.
std::size_t find_name_column(const std::vector<std::string>& headers,
                             std::span<const std::string> required) {
  const auto first = std::find_if(headers.begin(), headers.end(),
                                  [](const std::string& header) { return !header.empty(); });
  if (first == headers.end()) return 0;
  const auto at = static_cast<std::size_t>(first - headers.begin());
  if (!is_among(required, *first)) return at;
  const auto named = std::find_if(headers.begin(), headers.end(), heads_names);
  if (named != headers.end()) return static_cast<std::size_t>(named - headers.begin());
  return at > 0 ? at - 1 : 0;
}

}  // namespace

std::string column_name(std::string_view header) {
  if (header.starts_with('#')) header = trim(header.substr(1));
  std::string name;
  for (const char c : lower(header)) {
    const bool gap = c == ' ' || c == '-' || c == '\n' || c == '\r';
    if (!gap || !name.ends_with('_')) name += gap ? '_' : c;
  }
  return name;
}

TableLayout find_layout(std::string_view text, std::span<const std::string> required) {
  // Excel's hint.
  const bool hinted = text.size() > 5 && equals_ignoring_case(text.substr(0, 4), "sep=") &&
                      (text[5] == '\r' || text[5] == '\n');
  TableLayout layout;
  Likeness best;
  for (const char delimiter : hinted ? text.substr(4, 1) : "\t;,|") {
    std::size_t rows = 0;
    // An error here comes again, and is reported, when the rows are read.
    read_csv_rows(text, delimiter, [&](const CsvRow& row) {
      if (hinted && row.line == 1) return true;
      std::vector<std::string> headers(row.cells.size());
      std::transform(row.cells.begin(), row.cells.end(), headers.begin(), column_name);
      const Likeness likeness = likeness_of(headers, required);
      const bool comment = row.cells[0].starts_with('#');
      if (comment && std::get<0>(likeness) == 0) return true;
      if (layout.header_line == 0 || likeness > best) {
        best = likeness;
        layout = {delimiter, row.line, std::move(headers), 0};
      }
      return ++rows < kRowsToSample;
    });
  }
  layout.name_column = find_name_column(layout.headers, required);
  return layout;
}

}  // namespace priority
