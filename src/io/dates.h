// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string_view>
#include <utility>

// Dates as people and spreadsheets write them, in tables and in traces.
namespace priority::inline io {

/// Whether the day exists is for the caller to see.
struct Date {
  int year = 0;
  int month = 0;
  int day = 0;

  bool operator==(const Date&) const = default;
};

/// A date under each convention in which it is one: `3/25/2024` has only `month_first`, `3/4/2024`
/// has two different values, and `2024-03-25` the same twice.
struct DateReadings {
  std::optional<Date> day_first;
  std::optional<Date> month_first;
  bool year_unclear = false;  ///< as in `26-03-31`, which then has no reading

  [[nodiscard]] bool ambiguous() const {
    return day_first && month_first && day_first != month_first;
  }
};

/// Whether `number` could be a spreadsheet's count of days for a date of our times.
inline bool is_day_number(double number) { return number > 20000 && number < 100000; }

/// `text` has no time of day. A day of the week is passed over.
DateReadings read_date_text(std::string_view text);

/// Cuts `2024-03-25T10:00` into the date and the rest, which is empty if there is no time of day.
std::pair<std::string_view, std::string_view> cut_at_time_of_day(std::string_view text);

}  // namespace priority::inline io
