// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/swf.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "io/trace/sacct_values.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

// The fields that we use. In each, -1 means unknown.
enum SwfField : std::uint8_t {
  kSwfNumber = 0,
  kSwfSubmit = 1,
  kSwfWait = 2,
  kSwfRun = 3,
  kSwfUsedCpus = 4,
  kSwfAskedCpus = 7,
  kSwfAskedTime = 8,
  kSwfAskedKbPerCpu = 9,
  kSwfStatus = 10,
  kSwfUser = 11,
  kSwfGroup = 12,
};
using SwfRecord = std::array<std::int64_t, 18>;

bool separates_swf_fields(char c) { return c == ' ' || c == '\t' || c == ',' || c == ';'; }

std::optional<SwfRecord> parse_swf_record(std::string_view line) {
  SwfRecord record{};
  const char* at = line.data();
  const char* const end = at + line.size();
  for (std::int64_t& value : record) {
    at = std::find_if_not(at, end, separates_swf_fields);
    const char* const stop = std::find_if(at, end, separates_swf_fields);
    const auto whole = std::from_chars(at, stop, value);
    constexpr std::int64_t kLargest = 1'000'000'000'000'000;
    if (whole.ec != std::errc{} || whole.ptr != stop) {
      const auto number = parse_number({at, stop});
      if (!number || std::abs(*number) > kLargest) return std::nullopt;
      value = std::llround(*number);
    }
    if (value > kLargest) return std::nullopt;
    at = stop;
  }
  if (!std::all_of(at, end, separates_swf_fields)) return std::nullopt;
  return record;
}

std::string swf_name(std::string_view kind, std::int64_t number) {
  return number < 0 ? "" : std::string(kind) + std::to_string(number);
}

}  // namespace

bool SwfReader::recognizes(std::string_view line) {
  return !trim(line).starts_with(';') && parse_swf_record(trim(line));
}

bool SwfReader::holds_job(std::string_view line) { return starts_with_digit(trim(line)); }

void SwfReader::read_comment(std::string_view text) {
  const auto parts = split(text, ':');
  const double value = parts.size() == 2 ? parse_number(parts[1]).value_or(0) : 0;
  if (value < 1 || value > std::numeric_limits<std::uint32_t>::max()) return;
  std::uint32_t& cpus = builder_.trace.cpus;
  if (equals_ignoring_case(parts[0], "UnixStartTime")) origin_ = static_cast<Time>(value);
  if (equals_ignoring_case(parts[0], "MaxProcs") ||
      (cpus == 0 && equals_ignoring_case(parts[0], "MaxNodes"))) {
    cpus = static_cast<std::uint32_t>(value);
  }
}

void SwfReader::read(std::string_view line, std::size_t number) {
  line = trim(line);
  if (line.starts_with(';') || line.starts_with('#')) return read_comment(line.substr(1));
  if (std::all_of(line.begin(), line.end(), separates_swf_fields)) return;
  const auto parsed = parse_swf_record(line);
  if (!parsed) return builder_.skip("unreadable", number, "it is not 18 numbers");
  const SwfRecord& record = *parsed;

  // A preempted job has a line for each part of its run. It may have one for the whole too, and
  // then whichever comes first counts.
  constexpr int kPartToBeContinued = 2;
  const bool is_part = record[kSwfStatus] >= kPartToBeContinued && record[kSwfStatus] <= 4;
  const std::int64_t id = record[kSwfNumber];
  const auto earlier = paused_at_.extract(id);
  if (is_part ? !earlier && id <= last_whole_ : id == last_in_parts_ && id >= 0) {
    return builder_.add_step(number);
  }
  (is_part ? last_in_parts_ : last_whole_) = id;
  // A later part's wait is from the end of the one before.
  const Time submit = earlier ? earlier.mapped() : origin_ + record[kSwfSubmit];
  if (record[kSwfStatus] == kPartToBeContinued) {
    paused_at_[id] = std::min(submit, TraceBuilder::kLatestTime) +
                     std::max<Time>(record[kSwfWait], 0) + std::max<Time>(record[kSwfRun], 0);
  }

  // A replay schedules the request, as the published ones do. A report counts what was held.
  const bool takes_held =
      record[kSwfAskedCpus] <= 0 || (builder_.as_recorded && record[kSwfUsedCpus] > 0);
  const std::int64_t cpus = record[takes_held ? kSwfUsedCpus : kSwfAskedCpus];
  if (cpus <= 0) return builder_.skip("no CPUs", number);
  if (record[kSwfRun] < 0) return builder_.skip("no run time", number);
  constexpr int kCancelled = 5;
  if (record[kSwfRun] == 0 && record[kSwfStatus] == kCancelled) {
    return builder_.skip("never started", number);
  }
  if (record[kSwfRun] > TraceJob::kLongestRun) return builder_.skip("ran for over a year", number);
  if (submit < origin_ || submit > TraceBuilder::kLatestTime) {
    return builder_.skip("no submit time", number);
  }
  const double memory =
      std::ceil(static_cast<double>(cpus) * std::max<double>(record[kSwfAskedKbPerCpu], 0) / 1024);
  if (std::max<double>(cpus, memory) > TraceBuilder::kLargestCount) {
    return builder_.skip("unreadable", number, "its CPUs or memory are out of range");
  }
  if (!builder_.make_room(1)) return;

  TraceJob job;
  job.line = static_cast<std::uint32_t>(number);
  job.id = std::to_string(record[kSwfNumber]);
  job.number = static_cast<std::uint64_t>(record[kSwfNumber]);
  job.submit = job.eligible = submit;
  if (record[kSwfStatus] == kPartToBeContinued) job.ending = TraceJob::Ending::kPreempted;
  if (record[kSwfWait] >= 0) job.start = job.submit + record[kSwfWait];
  job.run = static_cast<std::uint32_t>(record[kSwfRun]);
  job.limit = static_cast<std::uint32_t>(
      std::clamp<std::int64_t>(record[kSwfAskedTime], 0, TraceJob::kUnlimited));
  job.user = builder_.users.add(swf_name("user", record[kSwfUser]));
  job.account = builder_.accounts.add(swf_name("group", record[kSwfGroup]));
  job.requested = job.allocated = builder_.add_resources(
      {static_cast<std::uint64_t>(cpus), static_cast<std::uint64_t>(memory)});
  if (builder_.as_recorded && !takes_held) {
    builder_.remark("the request is counted, since no allocation is recorded", number);
  }
  builder_.add(std::move(job));
}

}  // namespace priority::inline io
