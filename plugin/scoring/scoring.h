// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "control/write_order.h"
#include "plugin/jobs/job_index.h"
#include "plugin/log.h"
#include "plugin/scoring/job_scorer.h"

namespace priority::plugin {

/// Gives jobs their priorities: one at a time as Slurm asks, and all of them at a recalculation.
class Scoring {
 public:
  using Basis = plugin::Basis;

  explicit Scoring(Basis basis) : current_(std::move(basis)) {}

  // For entry points.

  struct Scored {
    std::uint32_t priority = 0;
    bool outdated = false;  ///< the job knows something that the snapshot does not
  };
  /// Scores a job that is new or updated. Needs the job write lock and the partition read lock.
  Scored set(job_record_t& record);

  Basis basis();

  /// Scores a row against the current snapshot, leaving no trace.
  Score peek(const Job& job, const Placement& row);

  // For the worker.

  /// Call this before the sweep that a recalculation starts with.
  void begin();

  struct Tally {
    std::size_t jobs = 0;
    std::array<std::uint32_t, kColumns> no_value{};  ///< these two count rows
    std::uint32_t capped = 0;
  };
  /// Totals the queue, puts the basis in force and scores every job.
  Tally recalculate(const Basis& basis, JobIndex& jobs, Slices& slices);

  struct Unqueued {
    std::vector<std::uint32_t> completing;  ///< may be on their way back to the queue
    std::vector<std::uint32_t> finished;    ///< batch jobs, which can yet be requeued by hand
  };
  /// Scores anew those of these jobs that are pending, as set() would.
  Unqueued rescore(std::span<const std::uint32_t> ids, Slices& slices);

 private:
  class Pass;
  class Writer;
  using Lock = std::unique_lock<std::mutex>;

  static bool is_notable(const Score& score) {
    return score.missing != 0 || score.capped || tracing();
  }

  // These need the mutex.
  Scored score_one(Lock& lock, job_record_t& record, bool& moved);
  Scored score_in_turn(Lock& lock, job_record_t& record, std::uint32_t old, bool& moved);
  JobScorer::Rows score_and_report(Lock& lock, job_record_t& record);
  void report(const Job& job, const Placement& row, const Score& score);

  std::mutex mutex_;        // guards everything below, and the snapshots' group totals
  bool recording_ = false;  // a recalculation has begun, and its basis is not in force yet
  JobScorer current_;
  std::optional<JobScorer> previous_;  // while any job still has a priority from it
  bool ready_ = false;                 // the basis is from a recalculation
  std::vector<std::uint32_t> missed_;  // jobs that a recalculation must score one by one
  WriteOrder order_;
  std::array<Complaint, kColumns> no_value_;
  Complaint overflow_;
};

}  // namespace priority::plugin
