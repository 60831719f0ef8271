// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <thread>

#include "plugin/slurm/headers.h"

namespace priority::plugin {

/// Thrown in place of taking a lock: slurmctld skips its last state save if it finds one held.
struct ShuttingDown {};

inline bool shutting_down() {
  return __atomic_load_n(&slurmctld_config.shutdown_time, __ATOMIC_RELAXED) != 0;
}

/// slurmctld's own locks. Take them before AssociationLock, and our mutexes after both.
class ControllerLock {
 public:
  struct Levels {
    lock_level_t conf = NO_LOCK;
    lock_level_t job = NO_LOCK;
    lock_level_t node = NO_LOCK;
    lock_level_t part = NO_LOCK;
  };

  explicit ControllerLock(Levels levels) {
    locks_.conf = levels.conf;
    locks_.job = levels.job;
    locks_.node = levels.node;
    locks_.part = levels.part;
    if (shutting_down()) throw ShuttingDown{};
    lock_slurmctld(locks_);
    if (shutting_down()) {
      unlock_slurmctld(locks_);
      throw ShuttingDown{};
    }
  }
  ~ControllerLock() { unlock_slurmctld(locks_); }
  ControllerLock(const ControllerLock&) = delete;
  ControllerLock& operator=(const ControllerLock&) = delete;

 private:
  slurmctld_lock_t locks_{};
};

/// The association manager's locks.
class AssociationLock {
 public:
  struct Levels {
    lock_level_t assoc = NO_LOCK;
    lock_level_t qos = NO_LOCK;
    lock_level_t tres = NO_LOCK;
    lock_level_t user = NO_LOCK;
  };
  /// An entry point works for a caller that holds locks already, so it goes on at shutdown.
  enum Who : std::uint8_t { kWorker, kEntryPoint };

  AssociationLock(Who who, Levels levels) {
    locks_.assoc = levels.assoc;
    locks_.qos = levels.qos;
    locks_.tres = levels.tres;
    locks_.user = levels.user;
    if (who == kWorker && shutting_down()) throw ShuttingDown{};
    assoc_mgr_lock(&locks_);
  }
  ~AssociationLock() { assoc_mgr_unlock(&locks_); }
  AssociationLock(const AssociationLock&) = delete;
  AssociationLock& operator=(const AssociationLock&) = delete;

 private:
  assoc_mgr_lock_t locks_{};
};

/// Holds the job lock for one slice of a long task after another, and keeps the score.
class Slices {
 public:
  using Clock = std::chrono::steady_clock;

  /// Runs `work` with the job lock at `level` and the partitions readable.
  template <class Work>
  void hold(lock_level_t level, Work work) {
    // The lock is not fair: without a pause, a waiting writer loses it to us again and again.
    constexpr std::chrono::microseconds kPause{100};
    // But each pause lets the caches go cold, which costs more than the slice after it.
    constexpr std::chrono::milliseconds kBetweenPauses{2};
    if (total_ - paused_at_ >= kBetweenPauses) {
      paused_at_ = total_;
      std::this_thread::sleep_for(kPause);
    }
    ++count_;
    const auto asked = Clock::now();
    const ControllerLock lock({.job = level, .part = READ_LOCK});
    const auto start = Clock::now();
    last_wait_ = start - asked;
    waited_ += last_wait_;
    work();
    const auto held = Clock::now() - start;
    total_ += held;
    longest_ = std::max(longest_, held);
  }

  /// How many items the next slice takes. A small slice stays in the cache. But where each hold has
  /// to queue behind others that are far longer, that many would make a recalculation take minutes.
  [[nodiscard]] std::size_t size(std::size_t small) const {
    const bool crowded =
        waited_ > std::chrono::seconds(1) && last_wait_ > std::chrono::milliseconds(5);
    return crowded ? 8 * small : small;
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] Clock::duration total() const { return total_; }
  [[nodiscard]] Clock::duration longest() const { return longest_; }

 private:
  std::size_t count_ = 0;
  Clock::duration total_{};
  Clock::duration longest_{};
  Clock::duration paused_at_{};
  Clock::duration last_wait_{};
  Clock::duration waited_{};
};

}  // namespace priority::plugin
