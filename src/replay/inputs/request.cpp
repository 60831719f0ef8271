// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/inputs/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/trace/sacct_values.h"
#include "priority/calendar.h"
#include "priority/job.h"
#include "priority/text.h"

namespace priority::replay {

Result<Qos> parse_qos_option(std::string_view text) {
  const auto sides = split(text, '=');
  const auto numbers = split(sides.size() == 2 ? sides[1] : "", ':');
  const double priority = numbers.empty() ? -1 : parse_number(numbers[0]).value_or(-1);
  const double factor = numbers.size() < 2 ? 1 : parse_number(numbers[1]).value_or(-1);
  if (numbers.size() > 2 || std::min(priority, factor) < 0 || priority != std::floor(priority) ||
      std::max(priority, factor) > kMaxPriority) {
    return failure("--qos " + quote(text) + " is not NAME=PRIORITY or NAME=PRIORITY:USAGE_FACTOR");
  }
  return Qos{0, std::string(sides[0]), static_cast<std::uint32_t>(priority), factor};
}

std::optional<std::uint64_t> parse_memory_option(const std::string& text) {
  std::string amount = lower(text);
  const std::size_t unit = amount.find_first_of("kmgtp");
  const std::string rest = unit == std::string::npos ? "" : amount.substr(unit + 1);
  if (rest == "b" || rest == "ib") amount.resize(unit + 1);
  return parse_count(amount, true);
}

Result<std::optional<Time>> parse_warm_up_option(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const auto seconds = text == "0" || text == "none" ? Result<Time>(0) : parse_duration(text);
  if (!seconds) return failure("--warm-up: " + seconds.error());
  return std::optional(*seconds);
}

std::size_t ReplayRequest::files_from_input() const {
  return std::count(confs.begin(), confs.end(), "-") +
         std::count(shares.begin(), shares.end(), "-") + (trace == "-" ? 1 : 0);
}

Result<void> ReplayRequest::check() const {
  if (trace.empty()) {
    return failure(
        fmt::format("no TRACE given; run `spolicy collect FOLDER` and give the folder, or write a "
                    "trace with: {} > trace.txt",
                    sacct_command()));
  }
  if (files_from_input() > 1) return failure("only one file can be standard input");
  if (runs != kNotGiven && (runs < 1 || runs > kMostRuns)) {
    return failure(fmt::format("--runs must be from 1 to {}", kMostRuns));
  }
  if (const auto given = parse_warm_up_option(warm_up); !given) return failure(given.error());
  for (const auto& [name, value] :
       {std::pair{"--cpus", cpus}, {"--nodes", nodes}, {"--gpus", gpus}}) {
    if (value != kNotGiven && (value < 1 || value > kLargestMachine)) {
      return failure(fmt::format("{} must be from 1 to {}", name, kLargestMachine));
    }
  }
  if (!memory.empty() && parse_memory_option(memory).value_or(0) == 0) {
    return failure("--memory " + quote(memory) + " is not an amount like 512G");
  }
  if (cpus == kNotGiven && (nodes > 0 || gpus > 0 || !memory.empty())) {
    return failure("--nodes, --gpus and --memory go with --cpus");
  }
  for (const std::string& text : qos) {
    if (const auto given = parse_qos_option(text); !given) return failure(given.error());
  }
  return {};
}

}  // namespace priority::replay
