// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/trace/sacct_layout.h"
#include "io/trace/sacct_values.h"
#include "io/trace/times.h"
#include "io/trace/trace_builder.h"

namespace priority {

/// Turns the values of one sacct record into jobs.
class SacctJobs {
 public:
  /// Takes only the jobs of `cluster`, unless that is empty.
  SacctJobs(const SacctLayout& layout, std::string cluster, TraceBuilder& builder);

  /// Adds the record's jobs, or counts why they are skipped. `values` has one for each column.
  /// If a value cannot be read, it says which and adds nothing.
  Result<void> add(std::span<const std::string_view> values, std::size_t line);

  /// Notes what the trace as a whole lacks.
  void finish();

 private:
  using Counts = std::vector<std::uint64_t>;

  [[nodiscard]] std::string_view text(Field field) const {
    return values_[static_cast<std::size_t>(field)];
  }
  [[nodiscard]] std::string_view either(Field first, Field second) const {
    return text(first).empty() ? text(second) : text(first);
  }
  void complain(Field field, std::string_view what);
  Time time(Field field);
  std::uint64_t count(Field field);
  Time run_time(Time start, Time end);
  std::uint32_t time_limit();
  void set_tres(Counts& counts, std::string_view name, std::uint64_t value);
  Counts resources(Field tres, Field cpus, Field nodes, Field gres);
  std::uint64_t requested_memory(const Counts& counts);
  [[nodiscard]] std::string_view why_not_run(Time start, Time end, Time run) const;
  void tell_interactive_by_steps();
  void add_tasks(TraceJob job, std::span<const TaskRange> tasks);

  const SacctLayout& layout_;
  std::string cluster_;
  TraceBuilder& builder_;
  TimeParser times_;
  NameList clusters_;
  NameList reservations_;
  NameList wckeys_;
  std::vector<std::uint32_t> with_batch_step_;  // job ids
  bool has_submit_lines_ = false;
  std::array<std::string_view, kFields> values_;
  std::string complaint_;  // about the first bad value of this record
};

}  // namespace priority
