// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/trace/sacct_row.h"
#include "io/trace/sacct_values.h"

namespace priority::inline io {

/// Turns the values of one record into jobs.
class SacctJobs {
 public:
  /// Takes only the jobs of `cluster`, unless that is empty.
  SacctJobs(std::string cluster, TraceBuilder& builder);

  /// Says which columns the records have from here on.
  void set_fields(const FieldSet& fields);

  /// Adds the record's jobs, or counts why they are skipped. If a value cannot be read, it says
  /// which and adds nothing.
  Result<void> add(const FieldValues& values, std::size_t line);

  /// Notes what the trace as a whole lacks.
  void finish();

  TimeParser& times() { return times_; }
  [[nodiscard]] std::uint64_t of_other_clusters() const { return of_other_clusters_; }

 private:
  // When a job ran. Its `run` is negative if unknown.
  struct Span {
    Time start = 0;
    Time end = 0;
    Time run = -1;
    Time elapsed = 0;            // with the time before a resize
    bool in_doubt = false;       // as in SacctRow::Times
    bool run_from_ends = false;  // since its Elapsed could not be read
    bool other_zone = false;     // its times are out as if the clocks had changed
  };

  [[nodiscard]] bool has(Field field) const { return fields_[static_cast<std::size_t>(field)]; }
  Result<std::string_view> job_id(const SacctRow& row, std::size_t line);
  Span read_times(SacctRow& row, TraceJob& job) const;
  [[nodiscard]] std::string_view why_not_run(std::string_view state, const Span& span) const;
  void name_job(const SacctRow& row, std::string_view id, TraceJob& job);
  void add_tasks(TraceJob job, std::span<const TaskRange> tasks);
  void tell_interactive_by_steps();
  void note_uneven_columns();

  std::string cluster_;
  TraceBuilder& builder_;
  TimeParser times_;
  FieldSet fields_;
  FieldSet all_fields_;  // of every part of the file
  FieldSet fields_of_all_jobs_ = ~FieldSet();
  std::string last_id_;
  std::vector<std::uint32_t> with_batch_step_;  // job ids
  std::uint64_t of_other_clusters_ = 0;
  bool has_submit_lines_ = false;
};

}  // namespace priority::inline io
