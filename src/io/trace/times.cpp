// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/times.h"

#include <array>
#include <chrono>
#include <cstring>
#include <ctime>

#include "io/trace/trace_builder.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

constexpr std::size_t kLongestTime = 80;

// Takes the seconds that the first of `formats` to fit finds at `text`.
std::optional<Time> take_clock(const char*& text, std::initializer_list<const char*> formats) {
  for (const char* format : formats) {
    std::tm parts{};
    const char* end = strptime(text, format, &parts);
    if (end == nullptr) continue;
    text = end;
    return parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec;
  }
  return std::nullopt;
}

struct TimeOfDay {
  Time seconds = 0;
  std::optional<Time> east_of_utc;
};

std::optional<TimeOfDay> read_time_of_day(std::string_view text) {
  std::array<char, kLongestTime + 1> copy{};
  text.copy(copy.data(), kLongestTime);
  const char* at = copy.data();
  const auto seconds = text.ends_with('M') || text.ends_with('m')
                           ? take_clock(at, {"%I:%M:%S %p", "%I:%M %p"})
                           : take_clock(at, {"%H:%M:%S", "%H:%M"});
  if (!seconds) return std::nullopt;
  if (*at == '.' || *at == ',') at += 1 + std::strspn(at + 1, "0123456789");
  if (*at == '\0') return TimeOfDay{*seconds, std::nullopt};
  at += std::strspn(at, " ");
  if (equals_ignoring_case(at, "Z") || equals_ignoring_case(at, "UTC"))
    return TimeOfDay{*seconds, 0};
  const char sign = *at;
  if (sign != '+' && sign != '-') return std::nullopt;
  const auto zone = take_clock(++at, {"%H:%M", "%H%M", "%H"});
  if (!zone || *at != '\0' || *zone >= 15 * 3600) return std::nullopt;
  return TimeOfDay{*seconds, sign == '-' ? -*zone : *zone};
}

std::optional<Time> within_range(double time) {
  // A smaller number is a spreadsheet's day count or a packed date, not a time of any cluster.
  constexpr double kEarliest = 1e8;
  if (time < kEarliest || time > TraceBuilder::kLatestTime) return std::nullopt;
  return static_cast<Time>(time);
}

}  // namespace

const DateReadings& TimeParser::readings_of(std::string_view date) {
  if (date == last_date_) return last_readings_;
  constexpr std::size_t kMostDates = 100000;
  if (dates_.size() > kMostDates) dates_.clear();
  const auto [found, added] = dates_.try_emplace(std::string(date));
  if (added) found->second = read_date_text(date);
  last_date_ = date;
  return last_readings_ = found->second;
}

bool TimeParser::study(std::string_view text) {
  constexpr std::size_t kYearDash = 4;
  if (knows_order() || text.size() > kLongestTime || text.find('-') == kYearDash) return false;
  const auto [date_text, clock] = cut_at_time_of_day(text);
  if (clock.empty()) return false;
  const DateReadings& date = readings_of(date_text);
  if (date.day_first && !date.month_first) order_ = Order::kDayFirst;
  if (date.month_first && !date.day_first) order_ = Order::kMonthFirst;
  return date.ambiguous();
}

// `clock` is a local time, read as if it were UTC.
TimeParser::LocalHour TimeParser::local_hour(Time clock) {
  const std::time_t hour = clock - clock % 3600;
  const auto [found, added] = offsets_.try_emplace(hour);
  if (!added) return found->second;
  std::tm local{};
  gmtime_r(&hour, &local);
  // In the hour that comes twice, mktime() would choose by its previous call. Take the first.
  std::tm earlier = local;
  earlier.tm_hour -= 2;
  earlier.tm_isdst = local.tm_isdst = -1;
  const std::time_t plain = std::mktime(&earlier) + 7200;
  std::tm check{};
  localtime_r(&plain, &check);
  const bool same_clock = check.tm_hour == local.tm_hour && check.tm_min == 0;
  const std::time_t first = same_clock ? plain : std::mktime(&local);
  const std::time_t next = first + 3600;
  localtime_r(&next, &check);
  return found->second = {first - hour, check.tm_hour == local.tm_hour ? 3600 : 0};
}

std::optional<Time> TimeParser::parse(std::string_view text) {
  doubt_ = 0;
  const auto [date_text, clock_text] = cut_at_time_of_day(text);
  if (clock_text.empty() || text.size() > kLongestTime) {
    return within_range(parse_number(text).value_or(0));
  }
  const DateReadings& readings = readings_of(date_text);
  if (!knows_order() && readings.ambiguous()) return std::nullopt;
  const bool month_first = order_ == Order::kMonthFirst || (!knows_order() && !readings.day_first);
  const std::optional<Date>& date = month_first ? readings.month_first : readings.day_first;
  const auto time = read_time_of_day(clock_text);
  if (!date || !time || date->year < 1970 || date->year > 2200) return std::nullopt;
  const auto day = std::chrono::year(date->year) / date->month / date->day;
  if (!day.ok()) return std::nullopt;
  const Time clock = std::chrono::sys_days(day).time_since_epoch().count() * kDay + time->seconds;
  const LocalHour hour = time->east_of_utc ? LocalHour{-*time->east_of_utc} : local_hour(clock);
  doubt_ = hour.doubt;
  return within_range(static_cast<double>(clock + hour.offset));
}

bool near_clock_change(Time time) {
  const auto offset_at = [](std::time_t moment) {
    std::tm local{};
    localtime_r(&moment, &local);
    return local.tm_gmtoff;
  };
  return offset_at(time - 7200) != offset_at(time + 7200);
}

}  // namespace priority::inline io
