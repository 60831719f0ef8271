// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/sacct_values.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/suffixes.h"
#include "io/table/cell.h"
#include "io/trace/trace_builder.h"
#include "priority/calendar.h"
#include "priority/text.h"

namespace priority::inline io {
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

// `1200`, `1200.0`, `1,200` or `1.200`; but not `2.000`, which is whole in two ways.
std::optional<double> whole_numeral(std::string_view text) {
  if (text.ends_with('%')) return std::nullopt;
  auto [point, comma] = read_numeral(text);
  if (point && *point != std::floor(*point)) point.reset();
  if (comma && *comma != std::floor(*comma)) comma.reset();
  if (point && comma && *point != *comma) return std::nullopt;
  return point ? point : comma;
}

}  // namespace

bool is_unset(std::string_view text) {
  if (starts_with_digit(text)) return false;
  constexpr std::string_view kWords[] = {"",  "unknown", "none", "n/a",  "na",   "null",  "nan",
                                         "-", "invalid", "nat",  "<na>", "#n/a", "(null)"};
  return std::any_of(std::begin(kWords), std::end(kWords),
                     [&](std::string_view word) { return equals_ignoring_case(text, word); });
}

std::optional<std::uint64_t> parse_count(std::string_view text, bool memory) {
  const BaseUnit unit = memory ? BaseUnit::kMegabyte : BaseUnit::kOne;
  const bool has_suffix = !text.empty() && suffix_scale(text.back(), unit);
  const double value = (has_suffix ? parse_amount(text, unit) : whole_numeral(text)).value_or(-1);
  if (value < 0 || value > TraceBuilder::kLargestCount) return std::nullopt;
  return std::llround(value);
}

std::optional<std::uint64_t> parse_rounded_count(std::string_view text, bool memory) {
  const auto count = parse_count(text, memory);
  constexpr std::size_t kTail = 4;  // as in `.08G`
  if (!count || text.size() <= kTail || text[text.size() - kTail] != '.') return count;
  const auto scale = suffix_scale(text.back(), memory ? BaseUnit::kMegabyte : BaseUnit::kOne);
  const double number = parse_number(text.substr(0, text.size() - 1)).value_or(0);
  // 1.50G is what someone asked for, and is no whole node.
  constexpr double kSmallestNode = 16;
  if (!scale || (*scale <= 1024 && number < kSmallestNode && std::fmod(number, 0.25) == 0)) {
    return count;
  }
  return static_cast<std::uint64_t>(std::max(std::ceil((number - 0.005) * *scale), 0.0));
}

std::optional<Time> parse_span(std::string_view text) {
  if (const auto seconds = parse_slurm_time(text)) return seconds;
  if (const auto minutes = parse_count(text);
      minutes && starts_with_digit(text.substr(text.size() - 1))) {
    return static_cast<Time>(*minutes) * 60;
  }
  const auto word = text.find(" day");
  const auto days = word == std::string_view::npos ? 0 : parse_count(text.substr(0, word));
  if (word != std::string_view::npos) {
    text.remove_prefix(std::min(text.find_first_not_of("days, ", word), text.size()));
    if (text.empty()) text = "0:00:00";
  }
  const auto point = std::min(text.find('.'), text.size());
  const auto seconds = parse_slurm_time(text.substr(0, point));
  if (!days || !seconds || std::count(text.begin(), text.end(), ':') != 2 ||
      text.find_first_not_of(".0123456789", point) != std::string_view::npos) {
    return std::nullopt;
  }
  return static_cast<Time>(*days) * kDay + *seconds;
}

std::optional<Time> parse_elapsed(std::string_view text, bool raw) {
  if (raw) return parse_count(text);
  // A bare number could be seconds, minutes or days.
  return text.find_first_of(":d") == std::string_view::npos ? std::nullopt : parse_span(text);
}

bool means_no_limit(std::string_view text) {
  return equals_ignoring_case(text, "UNLIMITED") || equals_ignoring_case(text, "Partition_Limit");
}

bool is_job_state(std::string_view text) {
  const std::string_view word = text.substr(0, text.find(" by "));
  constexpr std::size_t kShortest = 6;  // FAILED
  return word.size() >= kShortest &&
         word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string_view::npos;
}

bool is_job_id(std::string_view text) {
  constexpr std::size_t kLongestId = 4096;
  constexpr std::size_t kLongestStem = 64;
  return starts_with_digit(text) && text.size() <= kLongestId &&
         std::min(text.find('['), text.size()) <= kLongestStem;
}

std::vector<TaskRange> tasks_in(std::string_view id) {
  const auto bracket = id.find('[');
  if (bracket == std::string_view::npos || !id.ends_with(']')) return {};
  const std::string_view text = id.substr(bracket + 1, id.size() - bracket - 2);
  std::vector<TaskRange> ranges;
  Scanner in{text.substr(0, text.find('%'))};
  do {
    TaskRange& range = ranges.emplace_back();
    if (!in.number(range.first)) return {};
    range.last = range.first;
    if (in.mark("-") && !in.number(range.last)) return {};
    if (in.mark(":") && !in.number(range.step)) return {};
    if (range.last < range.first || range.step == 0) return {};
  } while (in.mark(","));
  if (!in.rest.empty()) return {};
  return ranges;
}

}  // namespace priority::inline io
