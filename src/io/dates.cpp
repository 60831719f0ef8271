// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/dates.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <span>
#include <string>

#include "priority/text.h"

namespace priority::inline io {
namespace {

constexpr std::string_view kDateDigits = "0123456789";
constexpr std::string_view kDateLetters = "abcdefghijklmnopqrstuvwxyz";

constexpr std::array<std::string_view, 7> kWeekdayNames{
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
constexpr std::array<std::string_view, 12> kMonthNames{
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};

bool abbreviates(std::string_view word, std::span<const std::string_view> names) {
  return word.size() >= 3 &&
         std::any_of(names.begin(), names.end(), [&](auto name) { return name.starts_with(word); });
}

// `tue, sept. 1st, 2026` as `sep-1-2026`; empty if it holds anything else.
std::string joined_by_dashes(std::string_view text) {
  std::string joined;
  while (!text.empty()) {
    const bool digits = kDateDigits.find(text[0]) != std::string_view::npos;
    const std::string_view word =
        text.substr(0, text.find_first_not_of(digits ? kDateDigits : kDateLetters));
    if (word.empty() && text.find_first_of(" ,./-") != 0) return {};
    text.remove_prefix(std::max<std::size_t>(word.size(), 1));
    if (word.empty() || word == "st" || word == "nd" || word == "rd" || word == "th" ||
        word == "of" || abbreviates(word, kWeekdayNames)) {
      continue;
    }
    if (!digits && !abbreviates(word, kMonthNames)) return {};
    joined.append(joined.empty() ? "" : "-").append(digits ? word : word.substr(0, 3));
  }
  return joined;
}

std::optional<Date> in_any_format(const std::string& text,
                                  std::initializer_list<const char*> formats) {
  for (const char* format : formats) {
    std::tm parts{};
    const char* end = strptime(text.c_str(), format, &parts);
    if (end == nullptr || *end != '\0') continue;
    const int year = parts.tm_year + 1900;
    // strptime() takes a year of any length, and puts 69 in the last century.
    const bool short_year = std::string_view(format).ends_with('y');
    if (short_year ? text.size() - text.rfind('-') != 3 : year < 1000) continue;
    return Date{short_year ? 2000 + year % 100 : year, parts.tm_mon + 1, parts.tm_mday};
  }
  return std::nullopt;
}

}  // namespace

DateReadings read_date_text(std::string_view text) {
  // Most texts that come here are no dates, and the shortest, `1 mar 26`, has three digits.
  if (std::count_if(text.begin(), text.end(), [](char c) { return c >= '0' && c <= '9'; }) < 3)
    return {};
  const std::string date = joined_by_dashes(lower(text));
  if (std::count(date.begin(), date.end(), '-') != 2) return {};
  if (const auto plain = in_any_format(date, {"%Y-%m-%d", "%Y-%b-%d", "%Y-%d-%b", "%d-%b-%Y",
                                              "%b-%d-%Y", "%d-%b-%y", "%b-%d-%y"})) {
    return {plain, plain};
  }
  const auto mark = text.find_first_not_of(kDateDigits, text.find_first_of(kDateDigits));
  const char separator = mark == std::string_view::npos ? '\0' : text[mark];
  const auto day_first = in_any_format(date, {"%d-%m-%Y", "%d-%m-%y"});
  // Nobody who writes dots puts the month first.
  if (separator == '.') return {day_first, day_first};
  const auto month_first = in_any_format(date, {"%m-%d-%Y", "%m-%d-%y"});
  if ((day_first || month_first) && separator != '/' && date.size() - date.rfind('-') == 3) {
    return {std::nullopt, std::nullopt, true};
  }
  return {day_first, month_first};
}

std::pair<std::string_view, std::string_view> cut_at_time_of_day(std::string_view text) {
  const auto colon = text.find(':');
  if (colon == std::string_view::npos) return {text, {}};
  std::size_t hour = colon;
  while (hour > 0 && text[hour - 1] >= '0' && text[hour - 1] <= '9') --hour;
  if (hour == 0 || std::string_view("Tt -").find(text[hour - 1]) == std::string_view::npos) {
    return {};
  }
  return {text.substr(0, hour - 1), text.substr(hour)};
}

}  // namespace priority::inline io
