// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/text.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "priority/text.h"

namespace priority::cli {
namespace {

bool wants_colour() {
  const char* refused = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && (refused == nullptr || *refused == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::string styled(std::string text, Style style) {
  static const bool colour = wants_colour();
  constexpr std::array<std::string_view, 5> kCodes{"", "1", "32", "33", "31"};
  if (!colour || style == Style::kPlain) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(style)), text);
}

std::size_t characters_in(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](unsigned char c) { return c >> 6U != 2; });
}

// Such output gets split at bars and opened in spreadsheets, where a name must stay one text.
void append_parsable(std::string_view cell, bool is_text, std::string& line) {
  if (is_text) cell = trim(cell);
  if (is_text && cell.size() > 1 && cell.find_first_of("=+-@\"") == 0 && !parse_number(cell)) {
    line += '\'';
  }
  for (const char c : cell) line += c == '|' ? std::string_view("\\x7c") : std::string_view(&c, 1);
}

}  // namespace

void write_output(std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stdout); }

void print_line(std::string_view text, Style style) {
  write_output(styled(printable(text), style) + "\n");
}

void print_notice(std::string_view kind, std::string_view text) {
  std::fflush(stdout);
  std::fputs(fmt::format("spolicy: {}: {}\n", kind, printable(text)).c_str(), stderr);
}

TextTable::TextTable(const std::vector<std::string>& headings) {
  for (const std::string& heading : headings) {
    left_.push_back(heading.starts_with('<'));
    cells_.push_back(printable(std::string_view(heading).substr(left_.back() ? 1 : 0)));
  }
}

void TextTable::add(std::span<const std::string> cells) {
  for (std::size_t i = 0; i < left_.size(); ++i) {
    cells_.push_back(i < cells.size() ? printable(cells[i]) : "");
  }
}

void TextTable::drop_empty_columns() {
  const std::size_t count = left_.size();
  std::vector<bool> used(count);
  for (std::size_t i = count; i < cells_.size(); ++i) {
    if (!cells_[i].empty()) used[i % count] = true;
  }
  TextTable kept(std::vector<std::string>{});
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (!used[i % count]) continue;
    if (i < count) kept.left_.push_back(left_[i]);
    kept.cells_.push_back(std::move(cells_[i]));
  }
  *this = std::move(kept);
}

std::string TextTable::render(const Invocation& call) const {
  // One long formula should not push every other row's cells off the screen.
  constexpr std::size_t kWidestColumn = 48;
  const std::size_t count = left_.size();
  const std::size_t first = call.noheader ? count : 0;
  std::vector<std::size_t> widths(count);
  for (std::size_t i = first; i < cells_.size(); ++i) {
    widths[i % count] = std::clamp(characters_in(cells_[i]), widths[i % count], kWidestColumn);
  }
  std::string text;
  for (std::size_t i = first; i < cells_.size(); ++i) {
    const std::size_t column = i % count;
    if (column > 0) text += call.parsable ? "|" : "  ";
    if (call.parsable) {
      append_parsable(cells_[i], left_[column], text);
    } else {
      const std::size_t gap = widths[column] - std::min(widths[column], characters_in(cells_[i]));
      text.append(left_[column] ? 0 : gap, ' ').append(cells_[i]);
      text.append(left_[column] ? gap : 0, ' ');
    }
    if (column + 1 < count) continue;
    while (text.ends_with(' ')) text.pop_back();
    if (i + 1 == count && !call.parsable) text = styled(text, Style::kBold);
    text += '\n';
  }
  return text;
}

void TextTable::print(const Invocation& call) const { write_output(render(call)); }

std::string format_change(const std::optional<std::int64_t>& change) {
  if (!change) return "";
  return (*change > 0 ? "+" : "") + std::to_string(*change);
}

}  // namespace priority::cli
