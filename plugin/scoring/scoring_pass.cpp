// SPDX-License-Identifier: GPL-2.0-or-later
// Scoring every job, a slice for each hold of the job lock.
#include <algorithm>
#include <ctime>
#include <utility>

#include "plugin/scoring/job_scores.h"
#include "plugin/scoring/scoring.h"
#include "priority/batch.h"

namespace priority::plugin {

class Scoring::Pass {
 public:
  Pass(Scoring& scoring, const Basis& basis, JobIndex& jobs, Slices& slices)
      : scoring_(scoring),
        basis_(basis),
        snapshot_(*basis.snapshot),
        flags_(snapshot_.policy().settings().flags),
        large_tree_(snapshot_.tree().size() > kCachedAssociations),
        reader_(reader_for(JobReader::Purpose::kScores)),
        entries_(jobs.entries()),
        slices_(slices),
        together_(snapshot_) {}

  void total_queue() {
    snapshot_.reserve(entries_.size());
    JobReader reader = reader_for(JobReader::Purpose::kTotals);
    for (rest_ = entries_; !rest_.empty();) {
      slices_.hold(READ_LOCK, [&] {
        visit_slice(reader, false, [&](job_record_t& record) {
          if (IS_JOB_PENDING((&record)) && record.priority != 0) batch_.add(record);
        });
      });
      in_batches([&](std::span<const Job> jobs, std::size_t) { together_.admit(jobs, snapshot_); });
    }
    copied_ = {};
  }

  // Each hold writes one slice back and copies the next, while its records are still in the cache.
  Tally score_all() {
    // Copying a job out and back takes the lock for longer than adding up its factors does. But a
    // formula may take any time, so none is ever run under the lock.
    const bool in_place = !snapshot_.policy().varies_by_job();
    for (rest_ = entries_; !rest_.empty() || !copied_.empty();) {
      slices_.hold(WRITE_LOCK, [&] {
        moved_ = false;
        write_back();
        visit_slice(reader_, true, [&](job_record_t& record) {
          if (!is_scored(record)) return;
          ++tally_.jobs;
          if (in_place && score_in_place(record)) return;
          batch_.add(record);
          if (record.part_ptr_list != nullptr) prefetch_rows(record);
        });
        // Only then, since a change can cut a backfill pass short.
        if (moved_) last_job_update = std::time(nullptr);
      });
      score_copies();
      report();
    }
    return tally_;
  }

 private:
  using Entries = std::span<JobIndex::Entry>;

  // A smaller tree stays in the cache while the jobs stream through; prefetching it is a loss.
  static constexpr std::uint32_t kCachedAssociations = 25000;

  struct Notable {
    Job job;  // only its numbers are good
    Placement row;
    Score score;
  };

  [[nodiscard]] JobReader reader_for(JobReader::Purpose purpose) const {
    return {snapshot_.policy(), snapshot_.context().cluster, basis_.with_database, purpose};
  }

  // A small slice stays in the cache until it is written back. But where each hold has to queue
  // behind others that are far longer, that many would make a recalculation take minutes.
  [[nodiscard]] std::size_t slice_size() const {
    constexpr std::size_t kSmall = 256;
    constexpr std::size_t kLarge = 2048;
    return slices_.last_wait() > std::chrono::milliseconds(5) ? kLarge : kSmall;
  }

  [[nodiscard]] bool is_scored(const job_record_t& record) const {
    if (record.priority == 0 || record.direct_set_prio != 0) return false;
    return IS_JOB_PENDING((&record)) ||
           (flags_.calculate_running &&
            (IS_JOB_RUNNING((&record)) || IS_JOB_SUSPENDED((&record))) &&
            !IS_JOB_POWER_UP_NODE((&record)));
  }

  // Calls `visit` for the jobs of the next slice, which adds to the batch those that it will.
  template <class Visit>
  [[gnu::flatten]] void visit_slice(JobReader& reader, bool to_write, Visit visit) {
    const Entries slice = rest_.first(std::min(slice_size(), rest_.size()));
    const Entries all = rest_;
    rest_ = rest_.subspan(slice.size());
    reader.refresh();
    partitions_copied_ = last_part_update;
    now_ = std::time(nullptr);
    batch_.begin({&reader, basis_.names.get(), to_write, now_}, slice.size());
    for (std::size_t at = 0; at < slice.size(); ++at) {
      JobIndex::prefetch_ahead(all.subspan(at), reader);
      if (large_tree_) prefetch_association(all.subspan(at));
      JobIndex::Entry& entry = slice[at];
      job_record_t* record = find_job_record(entry.id);
      if (record == nullptr) [[unlikely]] {
        // A job can be cancelled and purged with no change to a node; the next sweep must look.
        entry.phase = JobIndex::Phase::kUnknown;
      } else if (record->details != nullptr) {
        visit(*record);
        if (!to_write) continue;
        entry.footprint = PrefetchHints::of(*record);
        entry.association = reader.association_of(*record);
      }
    }
    copied_ = batch_.finish();
  }

  void prefetch_association(Entries rest) const {
    if (rest.size() <= kLookAhead) return;
    const Tree& tree = snapshot_.tree();
    prefetch<Cache::kFirst>(tree.slot(rest[kLookAhead].association));
    prefetch<Cache::kFirst>(snapshot_.factors_of(tree.find(rest[kLookAhead / 2].association)));
  }

  bool score_in_place(job_record_t& record) {
    Job& job = simple_;
    Placement row;
    if (!reader_.read_simple(record, now_, job, row) ||
        snapshot_.tree().find(job.association) == kNoIndex) {
      return false;
    }
    const Score score = snapshot_.score(job, row);
    store_score(record, score);
    set_priority(record, score.priority);
    if (is_notable(score)) [[unlikely]] {
      notable_.push_back({job, row, score});
    }
    return true;
  }

  void set_priority(job_record_t& record, std::uint32_t priority) {
    priority = stored_priority(priority, record.priority, flags_);
    if (priority == record.priority) return;
    record.priority = priority;
    moved_ = true;
  }

  template <class Work>
  void in_batches(Work work) const {
    constexpr std::size_t kSize = Snapshot::Batch::kSize;
    for (std::size_t first = 0; first < copied_.size(); first += kSize) {
      work(copied_.subspan(first, std::min(kSize, copied_.size() - first)), first);
    }
  }

  void score_copies() {
    scores_.resize(batch_.rows());
    in_batches([&](std::span<const Job> jobs, std::size_t first) {
      const std::size_t first_row = batch_.item(first).first_row;
      const std::size_t end_row =
          batch_.item(first + jobs.size() - 1).first_row + jobs.back().placements.size();
      // set() changes the group totals, so it must be kept out; but only for microseconds.
      std::unique_lock lock(scoring_.mutex_, std::defer_lock);
      if (snapshot_.policy().reads_queue()) lock.lock();
      together_.score(jobs, std::span(scores_).subspan(first_row, end_row - first_row));
    });
    const Score* score = scores_.data();
    for (const Job& job : copied_) {
      for (const Placement& row : job.placements) {
        if (is_notable(*score)) notable_.push_back({job, row, *score});
        ++score;
      }
    }
  }

  void report() {
    for (const Notable& each : notable_) {
      for (std::size_t i = 0; i < kColumns; ++i) tally_.no_value[i] += each.score.missing >> i & 1U;
      tally_.capped += static_cast<std::uint32_t>(each.score.capped);
      const std::lock_guard lock(scoring_.mutex_);
      scoring_.report(each.job, each.row, each.score);
    }
    notable_.clear();
  }

  void write_back() {
    std::vector<std::uint32_t> anew;
    {
      const std::lock_guard lock(scoring_.mutex_);
      anew.swap(scoring_.scored_anew_);
    }
    std::sort(anew.begin(), anew.end());
    const bool same_partitions = last_part_update == partitions_copied_;
    for (std::size_t at = 0; at < copied_.size(); ++at) {
      const Job& job = copied_[at];
      const JobBatch::Item& item = batch_.item(at);
      job_record_t* record = find_job_record(job.id);
      // A hold, an admin's priority and `scontrol top` all change the priority.
      if (record == nullptr || record->job_state != item.state ||
          record->priority != item.priority || record->direct_set_prio != 0 || item.unknown ||
          (item.several && !same_partitions) ||
          std::binary_search(anew.begin(), anew.end(), job.id)) {
        continue;
      }
      const auto scores = std::span(scores_).subspan(item.first_row, job.placements.size());
      moved_ |= store_scores(*record, item, scores, flags_);
      set_priority(*record, scores[item.main_row].priority);
    }
  }

  Scoring& scoring_;
  const Basis& basis_;
  Snapshot& snapshot_;
  const Flags flags_;
  const bool large_tree_;
  JobReader reader_;
  Entries entries_;
  Slices& slices_;
  Snapshot::Batch together_;

  Tally tally_;
  Entries rest_;  // that the walk has yet to visit
  // Of the last slice.
  Time now_ = 0;
  Time partitions_copied_ = 0;
  bool moved_ = false;
  Job simple_;
  JobBatch batch_;
  std::span<const Job> copied_;
  std::vector<Score> scores_;
  std::vector<Notable> notable_;
};

void Scoring::begin() {
  const std::lock_guard lock(mutex_);
  scored_anew_.clear();
  recording_ = true;
}

Scoring::Tally Scoring::recalculate(const Basis& basis, JobIndex& jobs, Slices& slices) {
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
  const Tally tally = pass.score_all();
  const std::lock_guard lock(mutex_);
  recording_ = false;
  return tally;
}

}  // namespace priority::plugin
