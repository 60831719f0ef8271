// SPDX-License-Identifier: GPL-2.0-or-later
// Scoring every job: copy a slice under the lock, score it without, write it back.
#include <algorithm>
#include <ctime>
#include <utility>

#include "plugin/job_scores.h"
#include "plugin/scoring.h"

namespace priority::plugin {

class Scoring::Pass {
 public:
  Pass(Scoring& scoring, const Basis& basis, JobIndex& jobs, Slices& slices)
      : scoring_(scoring),
        basis_(basis),
        snapshot_(*basis.snapshot),
        flags_(snapshot_.policy().settings().flags),
        cluster_(snapshot_.context().cluster),
        entries_(jobs.entries()),
        slices_(slices) {}

  void total_queue() {
    snapshot_.reserve(entries_.size());
    for (auto rest = entries_; !rest.empty();) {
      slices_.hold(READ_LOCK, [&] {
        copy(rest, false, [](const job_record_t& record) {
          return IS_JOB_PENDING((&record)) && record.priority != 0;
        });
      });
      compute(batch_.items(), rest,
              [&](const JobBatch::Item& item) { snapshot_.admit(item.job, snapshot_.time()); });
    }
  }

  // Each hold writes one slice back and copies the next, while its records are still in the cache.
  std::size_t score_all() {
    std::size_t count = 0;
    std::span<JobBatch::Item> scored;
    for (auto rest = entries_; !rest.empty() || !scored.empty();) {
      slices_.hold(WRITE_LOCK, [&] {
        write_back(scored);
        copy(rest, true, [&](const job_record_t& record) {
          return (IS_JOB_PENDING((&record)) || (flags_.calculate_running && runs(record))) &&
                 record.priority != 0 && record.direct_set_prio == 0;
        });
      });
      scored = batch_.items();
      score(scored, rest);
      count += scored.size();
    }
    return count;
  }

 private:
  // A small slice stays in the cache until it is written back. But where each hold has to queue
  // behind others that are far longer, that many would make a recalculation take minutes.
  [[nodiscard]] std::size_t slice_size() const {
    constexpr std::size_t kSmall = 256;
    constexpr std::size_t kLarge = 2048;
    return slices_.last_wait() > std::chrono::milliseconds(5) ? kLarge : kSmall;
  }

  static bool runs(const job_record_t& record) {
    return (IS_JOB_RUNNING((&record)) || IS_JOB_SUSPENDED((&record))) &&
           !IS_JOB_POWER_UP_NODE((&record));
  }

  // Copies the wanted jobs of the next slice of `rest`.
  template <class Wanted>
  void copy(std::span<JobIndex::Entry>& rest, bool to_write, Wanted wanted) {
    const auto slice = rest.first(std::min(slice_size(), rest.size()));
    rest = rest.subspan(slice.size());
    cluster_.refresh();
    partitions_copied_ = last_part_update;
    batch_.begin({&snapshot_.policy(), &cluster_, basis_.names.get(), basis_.with_database,
                  to_write, std::time(nullptr)},
                 slice.size());
    const bool reads_queue = snapshot_.policy().reads_queue();
    // Short loops, one for each step away from the record, so that their waits for memory overlap.
    const auto unfetched = slice.subspan(std::min(std::exchange(fetched_, 0), slice.size()));
    JobIndex::approach(unfetched);
    for (const JobIndex::Entry& entry : unfetched) JobBatch::prefetch_record(entry.hint);
    records_.clear();
    for (JobIndex::Entry& entry : slice) {
      job_record_t* record = find_job_record(entry.id);
      // A job can be cancelled and purged with no change to a node; the next sweep must look.
      if (record == nullptr) entry.phase = JobIndex::Phase::kUnknown;
      entry.hint = record;
      if (record != nullptr && record->details != nullptr && wanted(*record))
        records_.push_back(record);
    }
    for (const job_record_t* record : records_) {
      JobBatch::touch(*record, reads_queue);
      if (const Factors* factors = to_write ? record->prio_factors : nullptr)
        touch(factors->priority_age, factors->priority_site);
    }
    for (job_record_t* record : records_) {
      batch_.add(*record);
      if (to_write && record->part_ptr_list != nullptr) prefetch_rows(*record);
    }
  }

  // Calls `work` for each item. Memory would be idle meanwhile, so it fetches the next records.
  template <class Work>
  void compute(std::span<const JobBatch::Item> items, std::span<const JobIndex::Entry> rest,
               Work work) {
    const auto coming = rest.first(std::min(items.size(), rest.size()));
    JobIndex::approach(coming);
    fetched_ = coming.size();
    for (const JobBatch::Item& item : items) snapshot_.prefetch(item.job);
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (i < coming.size()) JobBatch::prefetch_record(coming[i].hint);
      work(items[i]);
    }
  }

  void score(std::span<const JobBatch::Item> items, std::span<const JobIndex::Entry> rest) {
    scores_.resize(batch_.rows());
    // set() changes the group totals, so it must be kept out; but only ever for a few microseconds.
    const bool shares_totals = snapshot_.policy().reads_queue();
    constexpr std::size_t kJobsPerHold = 64;
    std::unique_lock lock(scoring_.mutex_, std::defer_lock);
    std::size_t done = 0;
    compute(items, rest, [&](const JobBatch::Item& item) {
      if (shares_totals && !lock) lock.lock();
      Score* next = &scores_[item.first_row];
      for (const Placement& row : item.job.placements) {
        const Score& result = *new (next++) Score(snapshot_.score(item.job, row));
        if (!is_notable(result)) continue;
        if (!lock) lock.lock();
        scoring_.report(item.job, row, result);
      }
      if (lock && (++done % kJobsPerHold == 0 || tracing())) lock.unlock();
    });
  }

  void write_back(std::span<const JobBatch::Item> items) {
    std::vector<std::uint32_t> anew;
    {
      const std::lock_guard lock(scoring_.mutex_);
      anew.swap(scoring_.scored_anew_);
    }
    std::sort(anew.begin(), anew.end());
    const bool same_partitions = last_part_update == partitions_copied_;
    bool moved = false;
    for (const JobBatch::Item& item : items) {
      job_record_t* record = find_job_record(item.job.id);
      // A hold, an admin's priority and `scontrol top` all change the priority.
      if (record == nullptr || record->job_state != item.state ||
          record->priority != item.priority || record->direct_set_prio != 0 || item.unknown ||
          (item.several && !same_partitions) ||
          std::binary_search(anew.begin(), anew.end(), item.job.id)) {
        continue;
      }
      const auto scores = std::span(scores_).subspan(item.first_row, item.job.placements.size());
      moved |= store_scores(*record, item, scores, flags_.incr_only);
      const std::uint32_t priority = scores[item.main_row].priority;
      if (priority == record->priority || (flags_.incr_only && priority < record->priority))
        continue;
      record->priority = priority;
      moved = true;
    }
    // Only then, since a change can cut a backfill pass short.
    if (moved) last_job_update = std::time(nullptr);
  }

  Scoring& scoring_;
  const Basis& basis_;
  Snapshot& snapshot_;
  const Flags& flags_;
  ClusterIndex cluster_;
  std::span<JobIndex::Entry> entries_;
  Slices& slices_;
  std::size_t fetched_ = 0;             // how many of the next entries are prefetched
  std::vector<job_record_t*> records_;  // good only under the lock
  JobBatch batch_;
  std::vector<Score> scores_;
  Time partitions_copied_ = 0;
};

void Scoring::begin() {
  const std::lock_guard lock(mutex_);
  scored_anew_.clear();
  recording_ = true;
}

std::size_t Scoring::recalculate(const Basis& basis, JobIndex& jobs, Slices& slices) {
  {
    const ControllerLock lock({.job = WRITE_LOCK, .node = READ_LOCK, .part = READ_LOCK});
    site_factor_g_update();
  }
  Pass pass(*this, basis, jobs, slices);
  if (basis.snapshot->policy().reads_queue()) pass.total_queue();
  basis.snapshot->seal();

  Basis previous = basis;
  std::vector<std::uint32_t> missed;
  {
    const std::lock_guard lock(mutex_);
    std::swap(previous, basis_);
    ready_ = true;
    missed.swap(scored_anew_);
    admitted_.clear();
    live_.reset();
  }
  previous = {};
  // These were scored against the snapshot before, and the new one may lack them.
  rescore(missed, slices);
  const std::size_t count = pass.score_all();
  const std::lock_guard lock(mutex_);
  recording_ = false;
  return count;
}

}  // namespace priority::plugin
