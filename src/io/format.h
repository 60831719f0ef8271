// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "priority/settings.h"

// Numbers, times and lists as they stand in a sentence or a cell.
namespace priority::inline io {

/// Six significant digits, or every digit of a large number; `inf`; `missing`.
std::string format_number(double value);
/// As sshare prints a fraction; empty if it is missing.
std::string format_fraction(double value);
/// `2026-03-31T14:05:00` in local time, as Slurm prints it.
std::string format_time(Time time);
/// A table's date as `2026-03-31`, with `is_time` any time, and otherwise a number.
std::string format_date_or_number(double value, bool is_time = false);
template <class T>
std::string format_optional(const std::optional<T>& number, const char* otherwise = "") {
  return number ? std::to_string(*number) : otherwise;
}
/// `0.25`, `96.5` or `61,250`: fewer decimals as it grows.
std::string format_hours(double hours);
/// Rounded to two units: `3d 4h`, `5m 20s`.
std::string format_span(double seconds);
/// "1 job", "2 jobs".
std::string count_of(std::size_t count, std::string_view noun);
std::string join(std::span<const std::string> items, std::string_view separator = ", ");

}  // namespace priority::inline io
