// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/text.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "priority/calendar.h"
#include "priority/text.h"

namespace priority {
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

std::string format_number(double value) {
  if (std::isnan(value)) return "missing";
  const bool large = std::abs(value) >= 1e5 && std::abs(value) < 1e15;
  return large ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value + 0.0);
}

std::string format_fraction(double value) {
  return std::isnan(value) ? "" : fmt::format("{:.6f}", value);
}

std::string format_time(Time time) {
  const auto seconds = static_cast<std::time_t>(time);
  std::tm local{};
  std::array<char, 64> text{};
  if (localtime_r(&seconds, &local) == nullptr) return std::to_string(time);
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S", &local)};
}

std::string format_date_or_number(double value, bool is_time) {
  // A table keeps a date as its midnight. Round millions are likelier to be budgets.
  if (!(value > 1e9 && value < 3e11) || value != std::trunc(value)) return format_number(value);
  const auto time = static_cast<Time>(value);
  if (midnight(time) == time && time % 1000000 != 0) return format_time(time).substr(0, 10);
  return is_time ? format_time(time) : format_number(value);
}

std::string format_span(double seconds) {
  if (!(std::abs(seconds) < 1e15)) return format_number(seconds);
  const auto two = [&](Time large, char large_unit, Time small, char small_unit) {
    const Time rounded = std::llround(seconds / static_cast<double>(small)) * small;
    const Time rest = rounded % large / small;
    return fmt::format("{}{}", rounded / large, large_unit) +
           (rest > 0 ? fmt::format(" {}{}", rest, small_unit) : "");
  };
  if (seconds >= kDay) return two(kDay, 'd', 3600, 'h');
  if (seconds >= 3600) return two(3600, 'h', 60, 'm');
  return seconds >= 60 ? two(60, 'm', 1, 's') : fmt::format("{:.0f}s", seconds);
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string join(std::span<const std::string> items, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) text.append(i > 0 ? separator : "") += items[i];
  return text;
}

}  // namespace priority
