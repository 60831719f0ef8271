// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "control/write_order.h"
#include "plugin/scoring/job_batch.h"
#include "plugin/slurm/compat.h"
#include "priority/job.h"

// A job's scores, as kept in its record.
//
// The columns are stored with the priority, so that sprio shows exactly what the scheduler uses.
// They live in `prio_factors`, which Slurm copies when it splits an array and frees with the job.
// TRES columns are not stored: sprio works them out. That leaves the factors' `priority_tres` free
// to hold the other columns of each row, for a job that has several.
namespace priority::plugin {

using Columns = std::array<double, kColumns>;

/// Whether a job waits, and is neither held nor given a priority by an admin.
inline bool awaits_priority(const job_record_t& record) {
  return IS_JOB_PENDING((&record)) && record.details != nullptr && record.priority != 0 &&
         record.direct_set_prio == 0;
}

/// Whether a recalculation gives the job a priority.
inline bool is_recalculated(const job_record_t& record, const Flags& flags) {
  if (record.priority == 0 || record.direct_set_prio != 0) return false;
  return IS_JOB_PENDING((&record)) ||
         (flags.calculate_running && (IS_JOB_RUNNING((&record)) || IS_JOB_SUSPENDED((&record))) &&
          !IS_JOB_POWER_UP_NODE((&record)));
}

/// Writes columns the way Slurm's struct holds them. The nice value is left to sprio's reply.
inline void set_factors(Factors& factors, const Columns& columns) {
  factors.priority_age = columns[kAge];
  factors.priority_assoc = columns[kAssoc];
  factors.priority_fs = columns[kFairshare];
  factors.priority_js = columns[kJobSize];
  factors.priority_part = columns[kPartition];
  factors.priority_qos = columns[kQos];
  factors.priority_site = static_cast<std::uint32_t>(columns[kSite] + NICE_OFFSET);
}

/// As store_scores(), for a job that lists neither partitions nor QOS.
inline void store_score(job_record_t& record, const Score& score) {
  if (record.prio_factors == nullptr) record.prio_factors = slurm_new<Factors>();
  set_factors(*record.prio_factors, score.columns);
  drop_row_priorities(record);
}

/// Stores the columns, and each row's priority; the job's own is left to the caller.
/// Returns whether one moved. Needs the job write lock.
bool store_scores(job_record_t& record, const JobBatch::Item& item, std::span<const Score> scores,
                  const Flags& flags);

/// For a job whose priority an admin set. Slurm holds a QOS's UsageThreshold against the fair
/// share column, and works one out for itself where that is 0, as it is under multifactor.
void clear_columns(job_record_t& record);

/// The write that takes a row of this job from `old` to `priority`.
inline RowWrite row_write(const job_record_t& record, std::uint32_t priority, std::uint32_t old) {
  RowWrite write;
  write.priority = priority;
  write.old = old;
  write.submit = static_cast<std::uint32_t>(record.details->submit_time);
  write.lead = record.array_task_id != NO_VAL ? record.array_job_id : record.job_id;
  write.task = record.array_task_id;
  write.job_id = record.job_id;
  write.hint = &record;
  return write;
}

/// Stores the columns of a job with several rows. Returns where the rows' priorities are, which
/// hold 0 if they are new.
std::span<std::uint32_t> store_columns(job_record_t& record, const JobBatch::Item& item,
                                       std::span<const Score> scores);

/// As store_scores(), but `when(write)` is asked for each row that changes, and returns what to
/// store for now. `own` is the job's own priority; returns what that is to be for now.
template <class When>
std::uint32_t stage_scores(job_record_t& record, const JobBatch::Item& item,
                           std::span<const Score> scores, const Flags& flags, std::uint32_t own,
                           When when) {
  if (!item.several) {
    store_score(record, scores[0]);
    const std::uint32_t fresh = stored_priority(scores[0].priority, own, flags);
    return fresh == own ? own : when(row_write(record, fresh, own));
  }
  // From 24.05 any change to a partition makes the rows start afresh, but not their order.
  std::vector<std::uint32_t> before;
  if (!item.reordered && row_priorities_expired(record)) {
    const auto stored = stored_row_priorities(record);
    before.assign(stored.begin(), stored.end());
  }
  const std::span<std::uint32_t> rows = store_columns(record, item, scores);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::uint32_t fresh = stored_priority(scores[row].priority, rows[row], flags);
    if (rows[row] == 0) rows[row] = row < before.size() && before[row] != 0 ? before[row] : own;
    if (fresh == rows[row]) continue;
    RowWrite write = row_write(record, fresh, rows[row]);
    write.row = static_cast<std::uint16_t>(row);
    write.main = row == item.main_row;
    rows[row] = row < RowWrite::kOnlyRow ? when(write) : fresh;
  }
  return stored_priority(rows[item.main_row], own, flags);
}

/// Makes a write that was staged, unless something else has changed that priority since: a hold,
/// an admin, `scontrol top`. Returns whether it did.
inline bool store_row(job_record_t& record, const RowWrite& write, const Flags& flags) {
  if (write.row == RowWrite::kOnlyRow) [[likely]] {
    if (record.priority != write.old) return false;
    record.priority = write.priority;
    return true;
  }
  // The job's own priority tells nothing here: Slurm's schedulers set it to the row that they test.
  const std::span<std::uint32_t> rows = stored_row_priorities(record);
  if (write.row >= rows.size() || rows[write.row] != write.old) return false;
  rows[write.row] = write.priority;
  if (write.main) record.priority = stored_priority(write.priority, record.priority, flags);
  return true;
}

/// Prefetches what find_job_record(), is_recalculated() and store_row() read of a record.
template <Cache kInto>
[[gnu::always_inline]] inline void prefetch_for_write(const void* record) {
  using Record = job_record_t;
  prefetch_fields<kInto, offsetof(Record, job_id), offsetof(Record, direct_set_prio),
                  offsetof(Record, job_state), offsetof(Record, priority)>(record);
}

/// Prefetches what store_scores() writes for a job with several rows.
void prefetch_rows(job_record_t& record);

/// The stored columns of one of `rows` rows; false if the job was not scored with that many.
bool load_columns(const job_record_t& record, std::size_t row, std::size_t rows, Columns& columns);

}  // namespace priority::plugin
