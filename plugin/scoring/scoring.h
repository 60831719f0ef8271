// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "plugin/jobs/job_index.h"
#include "plugin/log.h"
#include "plugin/scoring/job_batch.h"
#include "priority/snapshot.h"

namespace priority::plugin {

/// Gives jobs their priorities: one at a time as Slurm asks, and all of them at a recalculation.
class Scoring {
 public:
  /// What jobs are scored against.
  struct Basis {
    std::shared_ptr<Snapshot> snapshot;
    std::shared_ptr<const UserNames> names;
    bool with_database = true;
  };

  explicit Scoring(Basis basis) : basis_(std::move(basis)) {}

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

  static bool is_notable(const Score& score) {
    return score.missing != 0 || score.capped || tracing();
  }

  // These need the mutex.
  Scored score_one(std::unique_lock<std::mutex>& lock, job_record_t& record, bool& moved);
  [[nodiscard]] bool is_live(Time now) const;
  [[nodiscard]] bool knows_more(const job_record_t& record, const Job& job) const;
  bool copy_job(job_record_t& record, Time now);
  void copy_cluster(std::unique_lock<std::mutex>& lock, Time now);
  void note_wanted();
  void withdraw_departed();
  void report(const Job& job, const Placement& row, const Score& score);

  std::mutex mutex_;  // guards everything below, and the snapshot's group totals
  std::array<const void*, 20> wanted_{};  // what set() reads for any job; only ever prefetched
  Basis basis_;
  bool ready_ = false;             // the basis is from a recalculation
  std::optional<JobReader> live_;  // with partitions and QOS that may be newer than the snapshot's
  Time live_read_ = 0;
  bool recording_ = false;
  Job simple_;  // kept, since clearing one takes as long as reading it
  JobBatch single_;
  std::vector<Score> single_scores_;
  std::vector<std::uint32_t> admitted_;  // by set(), and not known yet to have stayed
  std::vector<std::uint32_t> scored_anew_;
  std::array<Complaint, kColumns> no_value_;
  Complaint overflow_;
};

}  // namespace priority::plugin
