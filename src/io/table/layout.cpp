// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/table/layout.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "io/dates.h"
#include "priority/text.h"

namespace priority::inline io {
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

bool heads_kind(const std::string& header, std::string_view kind) {
  const std::string word(kind);
  return header == word || header == word + "_name" || header == word + "name" ||
         header == "slurm_" + word || header == "slurm_" + word + "_name" ||
         (kind == "user" && header == "login");
}

// Whether the cells of the name column show that it cannot hold Slurm's names.
bool holds_no_names(std::string_view text, const TableLayout& layout) {
  constexpr std::array<std::string_view, 6> kCounterHeaders{"no",    "nr",  "row",
                                                            "index", "s_n", "unnamed:_0"};
  const std::string& header = layout.headers[layout.name_column];
  const bool headed_as_counter =
      std::count(kCounterHeaders.begin(), kCounterHeaders.end(), header) > 0;
  std::vector<std::string> cells;
  read_csv_rows(text, layout.delimiter, [&](const CsvRow& row) {
    if (row.line > layout.header_line && !is_remark(row) && layout.name_column < row.cells.size()) {
      const std::string& cell = row.cells[layout.name_column];
      if (!cell.empty() && column_name(cell) != header) cells.push_back(lower(cell));
    }
    return true;
  });
  bool counts = true;
  bool spaced = true;
  bool dated = true;
  for (std::size_t row = 0; row < std::min(cells.size(), kRowsToSample); ++row) {
    // Longer numbers may be projects, and those may be accounts.
    const bool short_number = cells[row].size() <= 3 && parse_number(cells[row]);
    counts &= cells[row] == std::to_string(cells[0] == "0" ? row : row + 1) ||
              (headed_as_counter && short_number);
    spaced &= cells[row].find(' ') != std::string::npos;
    const DateReadings date = read_date_text(cut_at_time_of_day(cells[row]).first);
    dated &= date.day_first || date.month_first;
  }
  std::ranges::sort(cells);
  return counts || spaced || dated || std::ranges::adjacent_find(cells) != cells.end();
}

// `No.,account,boost` means its second column. `project,account,boost` may mean either, and keeps
// the first.
void weigh_name_columns(std::string_view text, std::span<const std::string> required,
                        std::string_view kind, TableLayout& layout) {
  const auto& headers = layout.headers;
  if (kind.empty() || headers.empty() || heads_kind(headers[layout.name_column], kind)) return;
  const auto named = std::find_if(headers.begin(), headers.end(), [&](const std::string& header) {
    return heads_kind(header, kind) && !is_among(required, header);
  });
  if (named == headers.end()) return;
  const auto at = static_cast<std::size_t>(named - headers.begin());
  if (holds_no_names(text, layout)) {
    layout.name_column = at;
  } else {
    layout.rival_name_column = at;
  }
}

}  // namespace

std::string column_name(std::string_view header) {
  if (header.starts_with('#')) header = trim(header.substr(1));
  std::string name;
  bool gap = false;
  for (const char c : lower(header)) {
    if (std::string_view(" -\n\r()[]{}/.").find(c) != std::string_view::npos) {
      gap = !name.empty() && !name.ends_with('_');
      continue;
    }
    if (std::exchange(gap, false)) name += '_';
    name += c;
  }
  return name;
}

TableLayout find_layout(std::string_view text, std::span<const std::string> required,
                        std::string_view kind) {
  // Excel's hint.
  const bool hinted = text.size() > 5 && equals_ignoring_case(text.substr(0, 4), "sep=") &&
                      (text[5] == '\r' || text[5] == '\n');
  TableLayout layout;
  Likeness best;
  std::optional<CsvError> too_wide;
  for (const char delimiter : hinted ? text.substr(4, 1) : "\t;,|") {
    std::size_t rows = 0;
    const auto error = read_csv_rows(text, delimiter, [&](const CsvRow& row) {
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
    if (error && error->too_wide) too_wide = error;
  }
  // Any other error comes again, and is reported, when the rows are read.
  if (std::get<0>(best) == 0 && !std::get<1>(best)) layout.error = too_wide;
  layout.name_column = find_name_column(layout.headers, required);
  weigh_name_columns(text, required, kind, layout);
  return layout;
}

}  // namespace priority::inline io
