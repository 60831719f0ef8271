// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "control/observed_run.h"
#include "priority/tree.h"

namespace priority::inline control {

/// Works out the counters behind GrpTRESRunMins and its kin. When a job starts, Slurm adds its
/// whole time limit; taking that back as the job runs and ends is the priority plugin's task.
///
/// Where Slurm counts as many running jobs as we saw, a counter is set outright, so no error can
/// last. Where a job has started since we looked, it only falls by the time that has passed.
/// Where Slurm counts too few, it does the same, but stays at least what the jobs that we saw hold.
class RunMinutes {
 public:
  /// Names one set of Slurm's counters.
  using Key = std::uint64_t;
  static Key association_key(std::uint32_t id) { return id; }
  static Key qos_key(std::uint32_t qos) { return Key{qos} << 32U; }
  static Key qos_user_key(std::uint32_t qos, std::uint32_t uid) { return ~(qos_key(qos) | uid); }
  static Key qos_account_key(std::uint32_t qos, std::string_view account) {
    return std::hash<std::string_view>{}(account) + qos;
  }

  /// `by_member`: a QOS also has counters for each user and account.
  explicit RunMinutes(bool by_member) : by_member_(by_member) {}

  /// The worker calls these in turn: before a sweep, after it, and the last two while no job can
  /// start or end. If publish() returns false, Slurm has started afresh and nothing is settled.
  void begin();
  void plan(std::span<const ObservedRun> sightings, const Tree& tree);
  bool publish(const Tree& tree);
  /// `jobs` is how many Slurm counts as running there.
  void settle(Key key, std::uint32_t jobs, std::span<std::uint64_t> counters) const;

  /// What a job that ends still holds of each of its counters.
  struct Remainder {
    std::uint64_t seconds = 0;
    std::span<const double> tres;
    bool trusts_count = true;

    /// `jobs` still counts this one. If it is known to be the last, nothing is left, whatever went
    /// before.
    void take_from(std::uint32_t jobs, std::span<std::uint64_t> counters) const;
  };
  /// The result points into `sighting`.
  Remainder release(const ObservedRun& sighting);
  /// The same for a job that Slurm only counted on trial. Slurm 26.05 then takes more jobs off its
  /// counts than it added, so from here on a count of one need not mean the last job.
  Remainder release_trial(const ObservedRun& sighting);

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

  const bool by_member_;

  std::mutex mutex_;  // guards the next four
  Progresses progress_;
  std::vector<std::uint32_t> ended_;  // since begin()
  bool restarted_ = false;
  bool trusts_count_ = true;

  Progresses before_;
  Progresses after_;
  Progresses published_;  // a copy of `after_`, made ahead so that publish() need only swap
  std::unordered_map<std::uint32_t, const ObservedRun*> planned_;
  std::unordered_map<std::uint64_t, Sum> sums_;
};

}  // namespace priority::inline control
