// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/table/cell.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "priority/text.h"

namespace priority {
namespace {

constexpr std::size_t kLongestCell = 64;
constexpr std::string_view kDigits = "0123456789";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return c >= 'a' && c <= 'z'; }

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

// The position from 1 of the name that `word` abbreviates, or 0.
int name_number(std::string_view word, std::string_view names) {
  int number = 0;
  for (const std::string_view name : split(names, ' ')) {
    ++number;
    if (word.size() >= 3 && name.starts_with(word)) return number;
  }
  return 0;
}

struct DateParts {
  std::vector<std::string_view> numbers;
  int named_month = 0;
  char separator = 0;  // after the first number
};

std::string_view without_time_of_day(std::string_view text) {
  const auto colon = text.find(':');
  if (colon == std::string_view::npos) return text;
  const auto before = text.substr(0, colon).find_last_not_of(kDigits);
  if (before == std::string_view::npos || (text[before] != ' ' && text[before] != 't')) return {};
  return text.substr(0, before);
}

std::optional<DateParts> split_date(std::string_view text) {
  DateParts parts;
  for (std::size_t at = 0; at < text.size();) {
    const auto same_kind = is_digit(text[at]) ? is_digit : is_letter;
    std::size_t end = at;
    while (end < text.size() && same_kind(text[end])) ++end;
    const std::string_view token = text.substr(at, end - at);
    if (token.empty()) {
      if (std::string_view(" ,./-").find(text[end++]) == std::string_view::npos) return {};
    } else if (is_digit(token[0])) {
      if (parts.numbers.empty() && end < text.size()) parts.separator = text[end];
      parts.numbers.push_back(token);
    } else if (const int month = name_number(token,
                                             "january february march april may june july august "
                                             "september october november december")) {
      if (parts.named_month != 0) return {};
      parts.named_month = month;
    } else if (token != "st" && token != "nd" && token != "rd" && token != "th" && token != "of" &&
               !name_number(token, "monday tuesday wednesday thursday friday saturday sunday")) {
      return {};
    }
    at = end;
  }
  return parts;
}

int whole(std::string_view digits) {
  return digits.size() > 4 ? 0 : static_cast<int>(parse_number(digits).value_or(0));
}

int full_year(std::string_view digits) {
  if (digits.size() == 2) return 2000 + whole(digits);
  return digits.size() == 4 ? whole(digits) : 0;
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

Result<Date> read_date(std::string_view cell) {
  const auto neither = [] { return failure("is neither a number nor a date"); };
  if (cell.size() > kLongestCell) return neither();
  const std::string text = lower(plain_marks(cell));
  const auto parts = split_date(without_time_of_day(text));
  if (!parts || parts->numbers.size() != (parts->named_month != 0 ? 2 : 3)) return neither();
  const auto& numbers = parts->numbers;
  const int first = whole(numbers[0]);
  const int second = whole(numbers[1]);
  const bool year_first = numbers[0].size() == 4;
  if (parts->named_month != 0) {
    return year_first ? Date{first, parts->named_month, second}
                      : Date{full_year(numbers[1]), parts->named_month, first};
  }
  if (year_first) return Date{first, second, whole(numbers[2])};
  const int year = full_year(numbers[2]);
  if (year == 0) return neither();
  // Nobody who writes dots puts the month first.
  if (parts->separator == '.') return Date{year, second, first};
  if (numbers[2].size() == 2 && parts->separator != '/') {
    return failure("is ambiguous: which part is the year? Write it as YYYY-MM-DD");
  }
  if (first > 12 || first == second) return Date{year, second, first};
  if (second > 12) return Date{year, first, second};
  return failure("is ambiguous: day or month first? Write it as YYYY-MM-DD");
}

}  // namespace priority
