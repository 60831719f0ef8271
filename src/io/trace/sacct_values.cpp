// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/sacct_values.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <ctime>

#include "core/suffixes.h"
#include "io/trace/trace_builder.h"
#include "priority/text.h"

namespace priority {
namespace {

// Takes numbers and marks off the front of a text.
struct Scanner {
  std::string_view rest;

  bool number(std::uint32_t& value) {
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    return error == std::errc{};
  }
  bool mark(std::string_view choices) {
    if (rest.empty() || choices.find(rest[0]) == std::string_view::npos) return false;
    rest.remove_prefix(1);
    return true;
  }
};

// Seconds since 1970 if the clock were UTC.
std::optional<Time> scan_wall_clock(Scanner& in) {
  std::uint32_t year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0;
  if (!in.number(year)) return std::nullopt;
  const bool day_first = year <= 31 && in.rest.starts_with('.');
  if (!(in.mark("-/.") && in.number(month) && in.mark("-/.") && in.number(day) && in.mark("Tt -") &&
        in.number(hour) && in.mark(":") && in.number(minute))) {
    return std::nullopt;
  }
  if (in.mark(":") && !in.number(second)) return std::nullopt;
  if (in.mark(".,")) {
    while (in.mark("0123456789")) continue;
  }
  if (day_first) std::swap(year, day);
  if (year < 1970 || year > 2200 || month > 12 || day > 31 || hour > 23 || minute > 59 ||
      second > 60) {
    return std::nullopt;
  }
  const auto date =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay + hour * 3600 + minute * 60 +
         second;
}

// Seconds east of UTC in `Z`, `+01`, `+0100` or `+01:00`.
std::optional<Time> parse_zone(std::string_view text) {
  if (equals_ignoring_case(text, "Z") || equals_ignoring_case(text, "UTC")) return 0;
  Scanner in{text};
  std::uint32_t hours = 0, minutes = 0;
  if (!in.mark("+-") || !in.number(hours) || (in.mark(":") && !in.number(minutes))) return {};
  if (text.size() == 5 && text.find(':') == std::string_view::npos) {
    minutes = hours % 100;
    hours /= 100;
  }
  if (!in.rest.empty() || hours > 14 || minutes > 59) return std::nullopt;
  return (text[0] == '-' ? -1 : 1) * Time{hours * 3600 + minutes * 60};
}

}  // namespace

bool is_unset(std::string_view text) {
  constexpr std::string_view kWords[] = {"",     "unknown", "none", "n/a",    "na",
                                         "null", "nan",     "-",    "invalid"};
  return std::any_of(std::begin(kWords), std::end(kWords),
                     [&](std::string_view word) { return equals_ignoring_case(text, word); });
}

std::optional<Time> TimeParser::parse(std::string_view text) {
  const auto in_range = [](double time) -> std::optional<Time> {
    // A smaller number is a spreadsheet's day count or a packed date, not a time of any cluster.
    constexpr double kEarliest = 1e8;
    if (time < kEarliest || time > TraceBuilder::kLatestTime) return std::nullopt;
    return static_cast<Time>(time);
  };
  Scanner in{text};
  const auto clock = scan_wall_clock(in);
  if (!clock) return in_range(parse_number(text).value_or(0));
  if (!in.rest.empty()) {
    const auto zone = parse_zone(trim(in.rest));
    return zone ? in_range(static_cast<double>(*clock - *zone)) : std::nullopt;
  }
  const std::time_t hour = *clock - *clock % 3600;
  const auto [found, added] = offsets_.try_emplace(hour);
  if (added) {
    std::tm local{};
    gmtime_r(&hour, &local);
    // In the hour that comes twice, mktime() would choose by its previous call. Take the first.
    std::tm earlier = local;
    earlier.tm_hour -= 2;
    earlier.tm_isdst = local.tm_isdst = -1;
    const Time plain = std::mktime(&earlier) + 7200;
    std::tm check{};
    const std::time_t candidate = plain;
    localtime_r(&candidate, &check);
    const bool same_clock = check.tm_hour == local.tm_hour && check.tm_min == 0;
    found->second = (same_clock ? plain : std::mktime(&local)) - hour;
  }
  return in_range(static_cast<double>(*clock + found->second));
}

std::optional<std::uint64_t> parse_count(std::string_view text, bool memory) {
  const BaseUnit unit = memory ? BaseUnit::kMegabyte : BaseUnit::kOne;
  const double value = parse_amount(text, unit).value_or(-1);
  if (value < 0 || value > TraceBuilder::kLargestCount) return std::nullopt;
  // `1.234` with no suffix may be a thousand and more.
  if (!suffix_scale(text.back(), unit) && value != std::floor(value)) return std::nullopt;
  return std::llround(value);
}

std::optional<std::vector<TaskRange>> parse_task_ranges(std::string_view text) {
  std::vector<TaskRange> ranges;
  Scanner in{text.substr(0, text.find('%'))};
  do {
    TaskRange& range = ranges.emplace_back();
    if (!in.number(range.first)) return std::nullopt;
    range.last = range.first;
    if (in.mark("-") && !in.number(range.last)) return std::nullopt;
    if (in.mark(":") && !in.number(range.step)) return std::nullopt;
    if (range.last < range.first || range.step == 0) return std::nullopt;
  } while (in.mark(","));
  if (!in.rest.empty()) return std::nullopt;
  return ranges;
}

}  // namespace priority
