// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/table/cell.h"

#include <algorithm>
#include <array>
#include <string>

#include "priority/text.h"

namespace priority::inline io {
namespace {

constexpr std::size_t kLongestCell = 64;
constexpr std::string_view kDigits = "0123456789";

// `text` with typographic minus signs, and with every other thousands mark as a space.
std::string plain_marks(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 6> kMarks{{{"\xe2\x88\x92", '-'},
                                                                     {"\xc2\xa0", ' '},
                                                                     {"\xe2\x80\xaf", ' '},
                                                                     {"\xe2\x80\x89", ' '},
                                                                     {"\xe2\x80\x99", ' '},
                                                                     {"'", ' '}}};
  std::string plain;
  while (!text.empty()) {
    const auto* mark = std::find_if(kMarks.begin(), kMarks.end(),
                                    [&](const auto& each) { return text.starts_with(each.first); });
    plain += mark == kMarks.end() ? text[0] : mark->second;
    text.remove_prefix(mark == kMarks.end() ? 1 : mark->first.size());
  }
  return plain;
}

std::optional<double> number_with(std::string_view text, char decimal, char thousands) {
  std::string plain(text.substr(0, text.starts_with('-') || text.starts_with('+') ? 1 : 0));
  text.remove_prefix(plain.size());
  const std::size_t lead = std::min(text.find_first_not_of(kDigits), text.size());
  const bool may_group = lead >= 1 && lead <= 3 && text[0] != '0';
  plain += text.substr(0, lead);
  text.remove_prefix(lead);
  const char mark = text.starts_with(' ') ? ' ' : thousands;
  while (may_group && text.starts_with(mark) &&
         std::min(text.find_first_not_of(kDigits, 1), text.size()) == 4) {
    plain += text.substr(1, 3);
    text.remove_prefix(4);
  }
  if (text.find(thousands) != std::string_view::npos) return std::nullopt;
  for (const char c : text) plain += c == decimal ? '.' : c;
  return parse_number(plain);
}

}  // namespace

Numeral read_numeral(std::string_view cell) {
  if (cell.find_first_of(".,") == std::string_view::npos) {
    if (const auto value = parse_number(cell)) return {value, value};
  }
  if (cell.size() > kLongestCell) return {parse_number(cell), std::nullopt};
  const std::string plain = plain_marks(cell);
  std::string_view text = trim(plain);
  const bool percent = text.ends_with('%');
  if (percent) text = trim(text.substr(0, text.size() - 1));
  Numeral numeral{number_with(text, '.', ','), number_with(text, ',', '.')};
  for (auto* value : {&numeral.with_point, &numeral.with_comma}) {
    if (percent && value->has_value()) *value = value->value_or(0) / 100;
  }
  return numeral;
}

void DateOrders::study(std::string_view cell) {
  if (cell.size() > kLongestCell || cell.find_first_of("/- ", 1) == std::string_view::npos) return;
  // A year in front leaves no doubt, and most dates have one.
  if (cell.find_first_not_of(kDigits) == 4) return;
  const DateReadings date = read_date_text(cut_at_time_of_day(cell).first);
  day_first |= date.day_first && !date.month_first;
  month_first |= date.month_first && !date.day_first;
}

Result<Date> read_date(std::string_view cell, DateOrders shown) {
  const auto neither = [] { return failure("is neither a number nor a date"); };
  if (cell.size() > kLongestCell) return neither();
  const std::string text = plain_marks(cell);
  const DateReadings date = read_date_text(cut_at_time_of_day(text).first);
  if (date.year_unclear) {
    return failure("is ambiguous: which part is the year? Write it as YYYY-MM-DD");
  }
  if (date.ambiguous() && shown.day_first == shown.month_first) {
    return failure("is ambiguous: day or month first? Write it as YYYY-MM-DD");
  }
  if (date.month_first && shown.month_first) return *date.month_first;
  if (date.day_first) return *date.day_first;
  if (date.month_first) return *date.month_first;
  return neither();
}

}  // namespace priority::inline io
