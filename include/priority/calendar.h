// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "priority/result.h"
#include "priority/settings.h"

// Dates are in the local time zone, as Slurm's are.
namespace priority {

/// The start of the day that holds `time`.
Time midnight(Time time);

/// The start of a day; nothing if there is no such date. January is 1.
std::optional<Time> midnight(int year, int month, int day);

/// A whole local day, numbered from 1 January 1970.
using Day = std::int64_t;
/// These stand for no bound.
inline constexpr Day kFirstDay = -(Day{1} << 30);
inline constexpr Day kLastDay = Day{1} << 30;

Day day_of(Time time);
/// The day's midnight; infinite for no bound.
double start_of(Day day);
/// The same day of a later month, or that month's last if it has no such day.
Day months_after(Day day, int months);
/// `2027-03-31`; empty for no bound.
std::string format_day(Day day);

/// A moment as the calendar and the clock on the wall have it.
struct LocalTime {
  Time today = 0;   ///< as midnight()
  double hour = 0;  ///< from 0 to under 24
  int weekday = 1;  ///< 1 is Monday, and 7 Sunday
  int day_of_month = 1;
  int month = 1;
  int year = 1970;
};
LocalTime local_time(Time time);

/// When the period that holds `time` began; nothing for kNone and kNow.
std::optional<Time> period_start(ResetPeriod period, Time time);

/// Seconds in a slurm.conf time: minutes, M:S, H:M:S, D-H, D-H:M or D-H:M:S. Not rounded.
std::optional<Time> parse_slurm_time(std::string_view text);

/// Seconds in `14-0`, `0:05`, `14d`, `12h`, `30m` or `5s`. A bare number is refused as ambiguous.
Result<Time> parse_duration(std::string_view text);

/// A short, exact spelling such as `14d`, `90m` or `61s`, which parse_duration() reads back.
std::string format_duration(Time seconds);

/// Whether the text is eight digits that spell a day from 1990 to 2199, as in `20270331`.
inline bool is_compact_date(std::string_view text) {
  if (text.size() != 8 || text.find_first_not_of("0123456789") != std::string_view::npos)
    return false;
  const auto within = [&](std::size_t at, std::string_view least, std::string_view most) {
    const std::string_view part = text.substr(at, least.size());
    return least <= part && part <= most;
  };
  return within(0, "1990", "2199") && within(4, "01", "12") && within(6, "01", "31");
}

}  // namespace priority
