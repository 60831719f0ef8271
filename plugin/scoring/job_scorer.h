// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "plugin/scoring/job_batch.h"
#include "priority/snapshot.h"

namespace priority::plugin {

/// What jobs are scored against.
struct Basis {
  std::shared_ptr<Snapshot> snapshot;
  std::shared_ptr<const UserNames> names;
  bool with_database = true;
};

/// Scores one job at a time against one basis, with partitions and QOS as they are now.
/// It needs the job write lock and the partition read lock.
class JobScorer {
 public:
  explicit JobScorer(Basis basis) : basis_(std::move(basis)) {}

  [[nodiscard]] const Basis& basis() const { return basis_; }

  /// The usual case, where the job is read in place: it has one row, and no formula reads the
  /// queue. Returns null for any other.
  [[gnu::always_inline]] const Job* read_simple(const job_record_t& record, Time now,
                                                Placement& row) {
    for (const void* each : wanted_) prefetch<Cache::kFirst>(each);
    const bool simple = !basis_.snapshot->policy().reads_queue() && is_live(now) &&
                        live_->read_simple(record, now, simple_, row) &&
                        has_same_priority(row.qos, record);
    return simple ? &simple_ : nullptr;
  }

  /// Good until the next call.
  struct Rows {
    const Job& job;
    const JobBatch::Item& item;
    std::span<const Score> scores;
    bool outdated = false;  ///< the job knows something that the snapshot does not
  };
  /// Counts any job in the totals, and scores each of its rows. `totals` guards those; it is let go
  /// while a lock of Slurm's is taken.
  Rows score(std::unique_lock<std::mutex>& totals, job_record_t& record, Time now);

  /// Whether the job's association, or the size of the cluster, is news to the snapshot.
  [[nodiscard]] bool knows_more(const job_record_t& record, const Job& job) const {
    const Snapshot& snapshot = *basis_.snapshot;
    if (snapshot.context().cluster->cpus != cluster_cpus) return true;
    const std::uint32_t at = snapshot.tree().find(job.association);
    if (at == kNoIndex) [[unlikely]] {
      return record.assoc_ptr != nullptr || !basis_.with_database;
    }
    return record.assoc_ptr != nullptr && record.assoc_ptr->priority < NO_VAL &&
           record.assoc_ptr->priority != snapshot.tree()[at].priority;
  }

 private:
  static bool has_same_priority(const Qos* qos, const job_record_t& record) {
    return qos == nullptr || record.qos_ptr == nullptr || qos->priority == record.qos_ptr->priority;
  }
  // Slurm's times are whole seconds, so a copy from the second of a change cannot be trusted.
  [[nodiscard]] bool is_live(Time now) const {
    return live_ && last_part_update < live_read_ && now >= live_read_;
  }
  bool copy_job(job_record_t& record, Time now);
  void copy_cluster(std::unique_lock<std::mutex>& totals, Time now);
  void note_wanted();
  void withdraw_departed();

  std::array<const void*, 20> wanted_{};  // what it reads for any job; only ever prefetched
  Basis basis_;
  std::optional<JobReader> live_;  // with partitions and QOS that may be newer than the snapshot's
  Time live_read_ = 0;
  Job simple_;  // kept, since clearing one takes as long as reading it
  JobBatch single_;
  std::vector<Score> scores_;
  std::vector<std::uint32_t> admitted_;  // and not known yet to have stayed
};

}  // namespace priority::plugin
