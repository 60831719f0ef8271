// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "io/dates.h"
#include "priority/result.h"

namespace priority::inline io {

/// Reads the times of one file: Unix seconds, or a date and a time of day, which is local unless it
/// has an offset.
class TimeParser {
 public:
  /// Nothing for a date such as 3/4/2024 while it is not known whether days come first.
  std::optional<Time> parse(std::string_view text);

  /// How much later the time that parse() last gave may be: an hour if its clock time comes twice.
  [[nodiscard]] Time doubt() const { return doubt_; }

  /// Learns that order from the first date that shows it, such as 3/25/2024. Returns whether
  /// `text` still needs it.
  bool study(std::string_view text);
  [[nodiscard]] bool knows_order() const { return order_ != Order::kUnknown; }

 private:
  enum class Order : std::uint8_t { kUnknown, kDayFirst, kMonthFirst };

  struct LocalHour {
    Time offset = 0;
    Time doubt = 0;
  };

  const DateReadings& readings_of(std::string_view date);
  LocalHour local_hour(Time clock);

  Order order_ = Order::kUnknown;
  // Most rows of a trace share their date, and their hour, with others.
  std::unordered_map<std::string, DateReadings> dates_;
  std::string last_date_;
  DateReadings last_readings_;
  std::unordered_map<Time, LocalHour> offsets_;
  Time doubt_ = 0;
};

/// Whether the local clocks are set forward or back within two hours of `time`.
bool near_clock_change(Time time);

}  // namespace priority::inline io
