// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "priority/result.h"

// The spellings of sacct's values.
namespace priority {

/// Whether sacct, or a program that saved its output, means "no value".
bool is_unset(std::string_view text);

/// `12`, `12.0` or `1.50K`. For memory the result, and a bare number, is in MB.
std::optional<std::uint64_t> parse_count(std::string_view text, bool memory = false);

/// The first and last task of each range in `1-3,7,10-20:5%2`, with its step.
struct TaskRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::uint32_t step = 1;

  [[nodiscard]] std::uint64_t size() const { return std::uint64_t{last - first} / step + 1; }
};
std::optional<std::vector<TaskRange>> parse_task_ranges(std::string_view text);

}  // namespace priority
