// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>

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

/// Prefetches what store_scores() writes for a job with several rows.
void prefetch_rows(job_record_t& record);

/// The stored columns of one of `rows` rows; false if the job was not scored with that many.
bool load_columns(const job_record_t& record, std::size_t row, std::size_t rows, Columns& columns);

}  // namespace priority::plugin
