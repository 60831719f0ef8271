// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "priority/result.h"

// The spellings of sacct's values.
namespace priority::inline io {

/// Whether sacct, or a program that saved its output, means "no value".
bool is_unset(std::string_view text);

/// `12`, `12.0`, `1,200` or `1.50K`. For memory the result, and a bare number, is in MB.
std::optional<std::uint64_t> parse_count(std::string_view text, bool memory = false);

/// As parse_count(), for a number that sacct may have rounded up: `187.08G` is the least amount
/// that it would print so, lest a job that had a whole node seem too large for it.
std::optional<std::uint64_t> parse_rounded_count(std::string_view text, bool memory = false);

/// Seconds in Slurm's `1-02:30:00` or minutes, or in the `1 days 02:30:00` of pandas.
std::optional<Time> parse_span(std::string_view text);

/// Seconds in sacct's Elapsed, or with `raw` in its ElapsedRaw.
std::optional<Time> parse_elapsed(std::string_view text, bool raw);

inline bool starts_with_digit(std::string_view text) {
  return !text.empty() && text[0] >= '0' && text[0] <= '9';
}
bool means_no_limit(std::string_view text);
bool is_job_state(std::string_view text);
/// Of a job or a step.
bool is_job_id(std::string_view text);

/// The first and last task of each range in `1-3,7,10-20:5%2`, with its step.
struct TaskRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::uint32_t step = 1;

  [[nodiscard]] std::uint64_t size() const { return std::uint64_t{last - first} / step + 1; }
};

/// Those of an id such as `7_[1-3]`. None if it is one job, or sacct has cut the list short.
std::vector<TaskRange> tasks_in(std::string_view id);

}  // namespace priority::inline io
