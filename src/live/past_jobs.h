// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "priority/cluster.h"
#include "priority/run.h"

namespace priority::inline live {

/// One record of slurmdbd's or of a trace: a run of a job, or a piece of a resized run.
struct PastJob {
  std::uint32_t job_id = 0;
  std::uint32_t association = 0;  ///< 0 if it is not known
  Time start = 0;                 ///< 0 if it never started
  Time end = 0;                   ///< 0 if it has not ended
  Time seconds = 0;               ///< that it ran, without suspensions
  RunDetails details;
  std::vector<std::uint64_t> allocated;  ///< in the order of the cluster's TRES
  std::uint8_t flags = 0;                ///< of a Receipt
  Time skipped = 0;                      ///< how many of its first seconds have a receipt already
};

/// This cluster's past jobs, as slurmdbd has them.
class JobRecords {
 public:
  using Visit = std::function<void(const PastJob&)>;

  virtual ~JobRecords() = default;

  /// The runs that ended from `from` to `to`, both included, a day at a time.
  virtual Result<void> ended_between(Time from, Time to, const Visit& visit) = 0;
  /// Every record of the jobs, arrays and heterogeneous jobs that have had these ids.
  virtual Result<void> with_ids(std::span<const std::uint32_t> ids, const Visit& visit) = 0;
  /// Jobs that ended before this may have been purged; 0 if none is.
  virtual Result<Time> kept_since(Time now) = 0;
};

/// Null if the cluster stores no jobs in a slurmdbd. It connects when it is first asked.
/// The controller must have been read first.
std::unique_ptr<JobRecords> open_job_records(const TresNames& tres);

}  // namespace priority::inline live
