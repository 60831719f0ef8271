// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "control/unix_users.h"
#include "plugin/jobs/job_reader.h"

namespace priority::plugin {

/// Copies of some jobs, to be scored with no lock held.
class JobBatch {
 public:
  /// What goes with a job, to write its scores back.
  struct Item {
    std::uint32_t first_row = 0;  ///< among all the batch's rows
    std::uint32_t main_row = 0;   ///< the one of this job's that Slurm calls the job's priority
    std::uint32_t state = 0;      ///< as copied, to tell whether the job has changed since
    std::uint32_t priority = 0;
    bool several = false;    ///< it lists its partitions or QOS, and has a priority for each row
    bool reordered = false;  ///< copying put its partitions in another order
    bool unknown = false;    ///< it names a partition or QOS that the cluster's copy lacks
  };

  /// What a copy is made against. All of it must outlive the copies.
  struct Source {
    const JobReader* reader = nullptr;
    const UserNames* names = nullptr;
    bool may_sort = false;  ///< the job write lock is held
    Time now = 0;
    /// Only the row that Slurm is trying. Its caller may hold the lock of the job's lists.
    bool present_row = false;
  };

  /// Empties the batch, to take up to `most` jobs.
  void begin(const Source& source, std::size_t most);

  /// Needs the job and partition read locks, and a job that has details.
  void add(job_record_t& record);

  /// Call this after the last add().
  std::span<const Job> finish();

  [[nodiscard]] const Item& item(std::size_t at) const { return items_[at]; }
  [[nodiscard]] std::size_t rows() const { return rows_.size(); }

 private:
  void add_row(const job_record_t& record, Item& item, const part_record_t* partition,
               std::uint32_t qos);
  void add_rows(job_record_t& record, Item& item);
  void add_names(const job_record_t& record, Job& job);

  Source source_;
  std::vector<Job> jobs_;
  std::vector<Item> items_;
  std::size_t count_ = 0;
  std::vector<std::uint64_t> tres_;
  std::vector<Placement> rows_;
  std::deque<std::string> texts_;
};

}  // namespace priority::plugin
