// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/format.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <ctime>

#include "priority/calendar.h"

namespace priority::inline io {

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

std::string format_hours(double hours) {
  if (!(std::abs(hours) < 1e15)) return format_number(hours);
  const double scale = std::abs(hours) < 10 ? 100 : (std::abs(hours) < 1000 ? 10 : 1);
  const double rounded = std::round(hours * scale) / scale;
  if (std::abs(rounded) < 1000) {
    return rounded == 0 && hours != 0 ? fmt::format("{:.1g}", hours) : format_number(rounded);
  }
  std::string text = fmt::format("{:.0f}", rounded);
  for (std::size_t at = text.size(); at > (rounded < 0 ? 4U : 3U);) text.insert(at -= 3, ",");
  return text;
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

}  // namespace priority::inline io
