// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>

#include "plugin/compat.h"
#include "plugin/job_batch.h"
#include "priority/job.h"

// A job's scores, as kept in its record.
//
// The columns are stored with the priority, so that sprio shows exactly what the scheduler uses.
// They live in `prio_factors`, which Slurm copies when it splits an array and frees with the job.
// TRES columns are not stored: sprio works them out. That leaves the factors' `priority_tres` free
// to hold the other columns of each row, for a job that has several.
namespace priority::plugin {

using Columns = std::array<double, kColumns>;

/// Stores the columns, and each row's priority; the job's own is left to the caller.
/// With `only_raise` no row's priority falls. Returns whether one moved. Needs the job write lock.
bool store_scores(job_record_t& record, const JobBatch::Item& item, std::span<const Score> scores,
                  bool only_raise);

/// Prefetches what store_scores() writes for a job with several rows.
void prefetch_rows(job_record_t& record);

/// The stored columns of one of `rows` rows; false if the job was not scored with that many.
bool load_columns(const job_record_t& record, std::size_t row, std::size_t rows, Columns& columns);

/// Writes columns the way Slurm's struct holds them. The nice value is left to sprio's reply.
void set_factors(Factors& factors, const Columns& columns);

}  // namespace priority::plugin
