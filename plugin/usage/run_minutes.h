// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "plugin/usage/observed_run.h"
#include "priority/tree.h"

namespace priority::plugin {

/// Keeps the counters behind GrpTRESRunMins and its kin. When a job starts, Slurm adds its whole
/// time limit; taking that back as the job runs and ends is the priority plugin's task.
///
/// Where Slurm counts as many running jobs as we saw, a counter is set outright, so no error can
/// last. Where a job has started since we looked, it only falls by the time that has passed.
class RunMinutes {
 public:
  /// The worker calls these three in turn: before a sweep, after it, and with the association and
  /// QOS write locks.
  void begin();
  void plan(std::span<const ObservedRun> sightings, const Tree& tree);
  void apply(const Tree& tree);

  /// Takes back what is left of a job that ends. Needs the association and QOS write locks.
  void release(const job_record_t& job, const ObservedRun& sighting);

  /// Slurm has put every running job's whole time limit back.
  void restart();

 private:
  struct Progress {
    Time start = 0;
    std::uint64_t seconds = 0;  // taken back so far, times the usage factor
  };
  using Progresses = std::unordered_map<std::uint32_t, Progress>;  // by job id

  struct Sum {
    std::uint32_t jobs = 0;
    std::vector<std::uint64_t> left;
    std::vector<std::uint64_t> passed;
  };

  static std::uint64_t taken_back(const Progresses& progresses, const Run& run);
  void count(const ObservedRun& sighting, const Tree& tree, bool add);
  void settle(std::uint64_t key, std::uint32_t jobs, std::uint64_t* counters) const;

  std::mutex mutex_;  // guards the next three
  Progresses progress_;
  std::vector<std::uint32_t> ended_;  // since begin()
  bool restarted_ = false;

  Progresses before_;
  Progresses after_;
  Progresses published_;  // a copy of `after_`, made ahead so that apply() need only swap
  std::unordered_map<std::uint32_t, const ObservedRun*> planned_;
  std::unordered_map<std::uint64_t, Sum> sums_;
};

}  // namespace priority::plugin
