// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "control/schedule.h"
#include "plugin/gate/start_judge.h"
#include "plugin/jobs/job_index.h"

namespace priority::plugin {

/// Keeps the jobs that the policy stops from starting. It answers Slurm from the worker's last
/// basis and the starts since, and the worker marks such jobs ahead of time, so that they stand in
/// nobody's way.
class Gate {
 public:
  /// If the policy `may_stop` jobs, none starts before the first install() or open().
  explicit Gate(bool may_stop) : active_(may_stop) {}

  // For entry points, which hold the job write lock and the partition read lock.

  enum class Answer : std::uint8_t {
    kStart,
    kWait,
    kWaitForBasis,  ///< it cannot be judged before a recalculation
  };
  Answer ask(job_record_t& record);
  void note_start(const job_record_t& record);
  void note_submission(const job_record_t& record) {
    if (active_.load(std::memory_order_relaxed)) [[unlikely]] {
      const std::lock_guard lock(mutex_);
      limits_.note(record);
    }
  }

  // For the worker.

  /// Call this before the sweep that a basis comes from, which then has all the starts so far.
  void begin_sweep();
  void install(Basis basis, JobIndex::Commitments commitments);
  /// Lets every job start, until the next install().
  void open();

  /// Whether jobs have started, ended or been given other time limits since the basis was made.
  [[nodiscard]] bool is_behind();
  /// Whether review() could find anything to change.
  [[nodiscard]] bool wants_review(Time jobs_changed) const;
  /// Marks each waiting job that may start in none of its rows, and clears our other marks. Returns
  /// false if a job could not be judged before a recalculation.
  bool review(JobIndex& jobs, Slices& slices);

 private:
  class Review;

  void replace_judge(std::unique_ptr<StartJudge> judge, std::vector<std::uint32_t> booting);
  void book_starts(Time now);  // needs the mutex

  std::atomic<bool> active_;  // not open

  // The worker's own.
  std::size_t swept_starts_ = 0;
  std::uint64_t commitments_ = 0;  // the hash, as the basis has them
  bool commitments_changed_ = false;
  bool unreviewed_ = true;  // at first too, since an earlier controller may have left marks
  LastRead reviewed_;

  std::mutex mutex_;                   // guards the rest; only the worker replaces `judge_`
  std::unique_ptr<StartJudge> judge_;  // null unless it is active, and has a basis
  FullTimeLimits limits_;
  std::vector<std::uint32_t> starts_;  // that the basis may lack
  std::vector<std::uint32_t> unbooked_;
  std::uint32_t array_just_started_ = 0;
  bool refused_ = false;  // since the scheduler was last woken
};

}  // namespace priority::plugin
