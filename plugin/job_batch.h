// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "plugin/configuration.h"
#include "plugin/prefetch.h"
#include "plugin/unix_users.h"
#include "priority/job.h"
#include "priority/policy.h"

namespace priority::plugin {

/// Copies of some jobs, to be scored with no lock held.
class JobBatch {
 public:
  struct Item {
    Job job;
    std::uint32_t first_row = 0;  ///< among all the batch's rows
    std::uint32_t main_row = 0;   ///< the one of this job's that Slurm calls the job's priority
    std::uint32_t state = 0;      ///< as copied, to tell whether the job has changed since
    std::uint32_t priority = 0;
    bool several = false;    ///< it lists its partitions or QOS, and has a priority for each row
    bool reordered = false;  ///< copying put its partitions in another order
    bool unknown = false;    ///< it names a partition or QOS that the cluster's copy lacks
  };

  /// What a copy is made against. All of it must outlive the items.
  struct Source {
    const Policy* policy = nullptr;
    const ClusterIndex* cluster = nullptr;
    const UserNames* names = nullptr;
    bool with_database = true;
    bool may_sort = false;  ///< the job write lock is held
    Time now = 0;
  };

  /// Empties the batch, to take up to `most` jobs.
  void begin(const Source& source, std::size_t most);

  /// Needs the job and partition read locks, and a job that has details.
  void add(job_record_t& record);

  /// Call this after the last add(), before the items are used.
  std::span<Item> items();
  [[nodiscard]] std::size_t rows() const { return rows_.size(); }

  /// What add() reads of a record, and of what that points to.
  [[gnu::always_inline]] static void prefetch_record(const void* record) {
    using Record = job_record_t;
    prefetch_fields<
        offsetof(Record, assoc_id), offsetof(Record, deadline), offsetof(Record, details),
        offsetof(Record, direct_set_prio), offsetof(Record, job_id), offsetof(Record, job_state),
        offsetof(Record, part_ptr_list), offsetof(Record, part_ptr), offsetof(Record, priority),
        offsetof(Record, qos_id), offsetof(Record, restart_cnt), offsetof(Record, site_factor),
        offsetof(Record, time_limit), offsetof(Record, total_cpus), offsetof(Record, tres_req_cnt)>(
        record);
  }
  [[gnu::always_inline]] static void touch(const job_record_t& record, bool reads_queue) {
    const auto& details = *record.details;
    plugin::touch(record.assoc_id, record.part_ptr, record.restart_cnt, record.site_factor,
                  record.time_limit, record.total_cpus, details.accrue_time, details.begin_time,
                  details.max_cpus, details.min_nodes, details.nice);
    if (reads_queue) plugin::touch(record.user_id, details.dependency, details.submit_time);
    if (record.tres_req_cnt != nullptr)
      plugin::touch(record.tres_req_cnt[0], record.tres_req_cnt[TRES_ARRAY_PAGES]);
    // A list's nodes are most often allocated right behind it.
    if (record.part_ptr_list != nullptr) prefetch_bytes(record.part_ptr_list, 256);
  }

 private:
  void add_row(const job_record_t& record, Item& item, const part_record_t* partition,
               std::uint32_t qos);
  void add_rows(job_record_t& record, Item& item);
  void add_names(const job_record_t& record, Job& job);

  Source source_;
  std::size_t tres_count_ = 0;
  bool reads_queue_ = false;
  bool reads_names_ = false;
  std::vector<Item> items_;
  std::size_t count_ = 0;
  std::vector<std::uint64_t> tres_;
  std::vector<Placement> rows_;
  std::deque<std::string> accounts_;
};

}  // namespace priority::plugin
