// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "io/trace/trace_file.h"

namespace priority {

inline constexpr Time kMarch2024 = 1709251200;  // 2024-03-01T00:00:00Z
inline const std::string kSacctHeader =
    "JobID|User|Account|Submit|Start|End|Timelimit|NCPUS|State|JobName\n";

inline std::string sacct_row(const std::string& id, const std::string& name = "x") {
  return id + "|ann|bio|1709251200|1709251260|1709251360|01:00:00|4|COMPLETED|" + name + "\n";
}

inline Trace trace_of(const std::string& text, const TraceOptions& options = {}) {
  auto trace = read_trace(bytes_of(text), options);
  if (!trace) throw std::runtime_error(trace.error());
  return *trace;
}

inline std::string trace_error(const std::string& text, const TraceOptions& options = {}) {
  const auto trace = read_trace(bytes_of(text), options);
  return trace ? "no error" : trace.error();
}

inline std::vector<std::string> job_ids(const Trace& trace) {
  std::vector<std::string> ids;
  ids.reserve(trace.jobs.size());
  for (const TraceJob& job : trace.jobs) ids.push_back(job.id);
  return ids;
}

inline std::map<std::string, std::uint64_t> skip_counts(const Trace& trace) {
  std::map<std::string, std::uint64_t> counts;
  for (const auto& entry : trace.skipped.entries) counts[entry.reason] = entry.count;
  return counts;
}

inline std::string replacing(const std::string& text, char old, const std::string& with) {
  std::string result;
  for (const char c : text) result += c == old ? with : std::string(1, c);
  return result;
}

}  // namespace priority
