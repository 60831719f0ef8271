// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/calendar.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <limits>

#include "priority/text.h"

namespace priority {
namespace {

constexpr Time kLongestDuration = 1000 * 365 * kDay;

struct DurationUnit {
  char letter;
  Time seconds;
};
constexpr std::array<DurationUnit, 4> kUnits{{{'d', kDay}, {'h', 3600}, {'m', 60}, {'s', 1}}};

std::tm local_day(Time time) {
  const auto seconds = static_cast<std::time_t>(time);
  std::tm day{};
  localtime_r(&seconds, &day);
  return day;
}

Time start_of(std::tm& day) {
  day.tm_hour = day.tm_min = day.tm_sec = 0;
  day.tm_isdst = -1;
  return std::mktime(&day);
}

std::tm date_of(Day day) {
  const auto seconds = static_cast<std::time_t>(day * kDay);
  std::tm date{};
  gmtime_r(&seconds, &date);
  return date;
}

// Its month and its day may be out of range.
Day number_of(std::tm date) {
  date.tm_hour = date.tm_min = date.tm_sec = 0;
  return timegm(&date) / kDay;
}

std::optional<Time> whole_number(std::string_view text) {
  std::uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

Time midnight(Time time) {
  std::tm day = local_day(time);
  return start_of(day);
}

std::optional<Time> midnight(int year, int month, int day) {
  if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31) {
    return std::nullopt;
  }
  std::tm date{};
  date.tm_year = year - 1900;
  date.tm_mon = month - 1;
  date.tm_mday = day;
  const Time start = start_of(date);
  if (date.tm_mon != month - 1) return std::nullopt;
  return start;
}

Day day_of(Time time) { return number_of(local_day(time)); }

double start_of(Day day) {
  if (day <= kFirstDay || day >= kLastDay) {
    return std::copysign(std::numeric_limits<double>::infinity(), day);
  }
  std::tm date{};
  date.tm_year = 70;
  date.tm_mday = 1 + static_cast<int>(day);
  return static_cast<double>(start_of(date));
}

Day months_after(Day day, int months) {
  std::tm date = date_of(day);
  date.tm_mon += months;
  const Day same_day = number_of(date);
  ++date.tm_mon;
  date.tm_mday = 0;
  return std::min(same_day, number_of(date));
}

std::string format_day(Day day) {
  if (day <= kFirstDay || day >= kLastDay) return "";
  const std::tm date = date_of(day);
  return fmt::format("{:04}-{:02}-{:02}", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
}

LocalTime local_time(Time time) {
  const std::tm day = local_day(time);
  return {midnight(time),
          day.tm_hour + (day.tm_min * 60 + day.tm_sec) / 3600.0,
          day.tm_wday == 0 ? 7 : day.tm_wday,
          day.tm_mday,
          day.tm_mon + 1,
          day.tm_year + 1900};
}

std::optional<Time> period_start(ResetPeriod period, Time time) {
  if (period == ResetPeriod::kNone || period == ResetPeriod::kNow) return std::nullopt;
  std::tm day = local_day(time);
  if (period == ResetPeriod::kWeekly) day.tm_mday -= day.tm_wday;
  if (period >= ResetPeriod::kMonthly) day.tm_mday = 1;
  if (period == ResetPeriod::kQuarterly) day.tm_mon -= day.tm_mon % 3;
  if (period == ResetPeriod::kYearly) day.tm_mon = 0;
  return start_of(day);
}

std::optional<Time> parse_slurm_time(std::string_view text) {
  Time total = 0;
  const auto dash = text.find('-');
  if (dash != std::string_view::npos) {
    const auto days = whole_number(text.substr(0, dash));
    if (!days) return std::nullopt;
    total = *days * kDay;
    text.remove_prefix(dash + 1);
  }
  std::array<Time, 3> fields{};
  std::size_t count = 0;
  for (bool more = true; more; ++count) {
    const auto colon = text.find(':');
    const auto field = whole_number(text.substr(0, colon));
    if (!field || count == fields.size()) return std::nullopt;
    fields[count] = *field;
    more = colon != std::string_view::npos;
    text.remove_prefix(more ? colon + 1 : 0);
  }
  const bool hours_first = dash != std::string_view::npos || count == 3;
  return total +
         (hours_first ? fields[0] * 3600 + fields[1] * 60 + fields[2] : fields[0] * 60 + fields[1]);
}

Result<Time> parse_duration(std::string_view text) {
  const std::string word = lower(trim(text));
  if (parse_number(word)) {
    return failure(quote(word) + " is ambiguous: add a unit, as in " + word + "s, " + word + "m, " +
                   word + "h or " + word + "d");
  }
  std::optional<double> seconds;
  if (const auto time = parse_slurm_time(word)) seconds = static_cast<double>(*time);
  for (const DurationUnit& unit : kUnits) {
    if (!word.ends_with(unit.letter)) continue;
    const auto number = parse_number(trim(std::string_view(word).substr(0, word.size() - 1)));
    if (number && *number >= 0) seconds = *number * static_cast<double>(unit.seconds);
  }
  if (!seconds) {
    return failure(quote(text) + " is not a duration; write it like 14d, 12h, 30m, 5s or 14-0");
  }
  if (*seconds > kLongestDuration) return failure(quote(text) + " is over 1000 years");
  if (std::abs(*seconds - std::round(*seconds)) > 1e-6) {
    return failure(quote(text) + " is not a whole number of seconds");
  }
  return std::llround(*seconds);
}

std::string format_duration(Time seconds) {
  for (const DurationUnit& unit : kUnits) {
    if (seconds != 0 && seconds % unit.seconds == 0) {
      return std::to_string(seconds / unit.seconds) + unit.letter;
    }
  }
  return "0s";
}

}  // namespace priority
