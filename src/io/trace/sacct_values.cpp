// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/sacct_values.h"

#include <algorithm>
#include <charconv>
#include <cmath>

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

}  // namespace

bool is_unset(std::string_view text) {
  constexpr std::string_view kWords[] = {"",     "unknown", "none", "n/a",    "na",
                                         "null", "nan",     "-",    "invalid"};
  return std::any_of(std::begin(kWords), std::end(kWords),
                     [&](std::string_view word) { return equals_ignoring_case(text, word); });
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
