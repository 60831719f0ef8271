// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "io/dates.h"
#include "priority/result.h"

// Numbers and dates as spreadsheets write them.
namespace priority::inline io {

/// A number under each convention in which it is one: `1,5` has only `with_comma`,
/// and `1,500` has two different values.
struct Numeral {
  std::optional<double> with_point;  ///< if the decimal mark is a point
  std::optional<double> with_comma;  ///< if it is a comma
};
Numeral read_numeral(std::string_view cell);

/// Which orders of day and month the dates of a table show, as `12/31/2026` does.
struct DateOrders {
  bool day_first = false;
  bool month_first = false;

  void study(std::string_view cell);
};

/// Drops a time of day and a day of the week. Whether the day exists is for midnight() to say.
/// An error completes a sentence that starts with the cell.
Result<Date> read_date(std::string_view cell, DateOrders shown = {});

}  // namespace priority::inline io
