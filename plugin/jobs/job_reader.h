// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>

#include "plugin/jobs/prefetch.h"
#include "plugin/jobs/prefetch_hints.h"
#include "plugin/slurm/configuration.h"
#include "plugin/usage/observed_run.h"
#include "priority/job.h"
#include "priority/policy.h"
#include "priority/rules.h"

namespace priority::plugin {

/// Reads from a job's record what one policy needs, and no more: each further field is a further
/// wait for memory. Reading needs the job and partition read locks, and a job that has details.
class JobReader {
 public:
  enum class Purpose : std::uint8_t { kScores, kTotals, kBoth, kStarts };

  JobReader(const Policy& policy, std::shared_ptr<const Cluster> cluster, bool with_database,
            Purpose purpose);

  /// Call this each time that the partition lock is taken.
  void refresh() { index_.refresh(); }

  [[nodiscard]] const std::shared_ptr<const Cluster>& cluster() const { return index_.cluster(); }
  [[nodiscard]] const ClusterIndex& index() const { return index_; }
  [[nodiscard]] bool with_database() const { return with_database_; }
  [[nodiscard]] std::size_t most_tres() const { return tres_count_; }

  /// If not, it leaves out a job's size, nice value and site factor too, and any one row will do.
  [[nodiscard]] bool reads_rows() const { return reads_rows_; }

  /// If so, a job that outlives the lock needs copies of its reservation and WCKey.
  [[nodiscard]] bool reads_labels() const { return reads_labels_; }

  /// The id by which the tree knows the job's owner.
  [[nodiscard]] std::uint32_t association_of(const job_record_t& record) const {
    return with_database_ ? record.assoc_id : record.user_id;
  }

  /// Whether formulas read names that the job's association cannot give.
  [[nodiscard]] bool needs_names(const job_record_t& record) const {
    return reads_names_ && (!with_database_ || record.assoc_id == 0);
  }

  /// All but the rows and the names. The TRES stay in the record.
  [[gnu::always_inline]] void read(const job_record_t& record, Time now, Job& job) const {
    const auto& details = *record.details;
    job.id = record.job_id;
    job.association = association_of(record);
    if (reads_rows_) [[likely]] {
      const std::uint32_t asked = details.max_cpus != NO_VAL ? details.max_cpus : details.min_cpus;
      job.size_cpus = record.total_cpus != 0 ? record.total_cpus : asked;
      job.size_nodes = details.min_nodes;
      job.nice = static_cast<std::int32_t>(details.nice - NICE_OFFSET);
      job.site_factor = static_cast<std::int32_t>(record.site_factor - NICE_OFFSET);
    }
    job.restarts = record.restart_cnt;
    job.accrue = accrues_since(record, now);
    const std::uint64_t* counts = record.tres_req_cnt;
    if (!IS_JOB_PENDING((&record)) && record.tres_alloc_cnt != nullptr) [[unlikely]] {
      counts = record.tres_alloc_cnt;
    }
    const auto kept = std::min(tres_count_, static_cast<std::size_t>(slurmctld_tres_cnt));
    job.tres = {counts, counts != nullptr ? kept : 0};
    if (reads_more_) [[unlikely]] {
      read_more(record, now, job);
    }
  }

  /// Returns false if the copy of the cluster lacks that partition or QOS.
  [[gnu::always_inline]] bool place(const job_record_t& record, const part_record_t* partition,
                                    std::uint32_t qos, Placement& row) const {
    row = {index_.partition(partition), index_.qos(qos)};
    if (row.partition != nullptr && row.qos != nullptr) [[likely]] {
      return true;
    }
    return (row.partition != nullptr || partition == nullptr) &&
           (row.qos != nullptr || qos == 0 || record.qos_ptr == nullptr);
  }

  /// Reads a job that has one row and needs no names; returns false for any other.
  /// `job` is good only under the lock, and has no placements.
  [[gnu::always_inline]] bool read_simple(const job_record_t& record, Time now, Job& job,
                                          Placement& row) const {
    if (record.part_ptr_list != nullptr || qos_list(record) != nullptr || needs_names(record) ||
        !place(record, record.part_ptr, record.qos_id, row)) [[unlikely]] {
      return false;
    }
    read(record, now, job);
    return true;
  }

  /// Starts loading all that it reads of a job, and where the scores are kept.
  [[gnu::always_inline]] void prefetch_job(const PrefetchHints& job) const {
    constexpr Cache kInto = Cache::kSecond;
    using Record = job_record_t;
    prefetch_fields<kInto, offsetof(Record, assoc_id), offsetof(Record, details),
                    offsetof(Record, job_id), offsetof(Record, job_state),
                    offsetof(Record, priority), offsetof(Record, restart_cnt),
                    offsetof(Record, tres_req_cnt)>(job.record);
    if (reads_rows_) {
      prefetch_fields<kInto, offsetof(Record, part_ptr_list), offsetof(Record, part_ptr),
                      offsetof(Record, site_factor), offsetof(Record, total_cpus)>(job.record);
    }
    if (reads_uid_) prefetch<kInto>(job.record, offsetof(Record, user_id));
    if (reads_times_) {
      prefetch_fields<kInto, offsetof(Record, deadline), offsetof(Record, time_limit)>(job.record);
    }
    if (reads_origin_) {
      prefetch_fields<kInto, offsetof(Record, array_task_id), offsetof(Record, batch_flag)>(
          job.record);
    }

    using Details = std::remove_pointer_t<decltype(job_record_t::details)>;
    prefetch_fields<kInto, offsetof(Details, accrue_time), offsetof(Details, begin_time)>(
        job.details);
    prefetch_fields<kInto, 0, kCacheLine>(job.tres);
    if (checks_eligible_) prefetch<kInto>(job.details, offsetof(Details, dependency));
    if (reads_rank_) prefetch<kInto>(job.details, offsetof(Details, submit_time));
    if (reads_growth_) {
      prefetch_fields<kInto, offsetof(Record, bit_flags), offsetof(Record, cpus_per_tres),
                      offsetof(Record, het_job_id), offsetof(Record, mem_per_tres),
                      offsetof(Record, state_desc), offsetof(Record, tres_per_node)>(job.record);
      prefetch_fields<kInto, offsetof(Details, cpus_per_task), offsetof(Details, dependency),
                      offsetof(Details, pn_min_memory), offsetof(Details, share_res),
                      offsetof(Details, whole_node)>(job.details);
    }
    if (!reads_rows_) return;
    prefetch<kInto>(job.record, offsetof(Record, array_job_id));
    prefetch_fields<kInto, offsetof(Details, max_cpus), offsetof(Details, nice),
                    offsetof(Details, submit_time)>(job.details);
    prefetch_fields<kInto, offsetof(Factors, priority_age), offsetof(Factors, priority_site)>(
        job.factors);
    // A list's nodes are most often allocated right behind it.
    if (job.partitions != nullptr) {
      prefetch_fields<kInto, 0, kCacheLine, 2 * kCacheLine, 3 * kCacheLine>(job.partitions);
    }
  }

 private:
  [[nodiscard]] Time accrues_since(const job_record_t& record, Time now) const {
    const auto& details = *record.details;
    if (IS_JOB_COMPLETING((&record)) && IS_JOB_PENDING((&record))) [[unlikely]] {
      return 0;
    }
    // The submit time is one more cache line, and matters only after a requeue.
    const bool requeued = record.restart_cnt > 0;
    return accrue_time(
        {requeued ? details.submit_time : 0, details.begin_time, details.accrue_time, requeued},
        accrue_always_, now);
  }
  JobReader(const Policy& policy, std::shared_ptr<const Cluster> cluster, bool with_database,
            Purpose purpose, Needs needs);
  void read_more(const job_record_t& record, Time now, Job& job) const;

  ClusterIndex index_;
  std::size_t tres_count_;
  bool with_database_;
  bool accrue_always_;
  bool reads_names_;
  bool reads_rows_;
  bool checks_eligible_;
  bool reads_rank_;
  bool reads_uid_;
  bool reads_times_;
  bool reads_origin_;
  bool reads_labels_;
  bool reads_growth_;
  bool reads_more_;
};

}  // namespace priority::plugin
