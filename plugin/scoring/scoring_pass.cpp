// SPDX-License-Identifier: GPL-2.0-or-later
// Scoring every job, a slice for each hold of the job lock.
#include <algorithm>
#include <ctime>
#include <utility>

#include "plugin/scoring/job_scores.h"
#include "plugin/scoring/scoring_writer.h"
#include "priority/batch.h"

namespace priority::plugin {

// The walks of the queue that work out a recalculation's priorities. They store the columns, and
// plan the writes of the priorities.
class Scoring::Pass {
 public:
  Pass(Scoring& scoring, const Basis& basis, JobIndex& jobs, Slices& slices)
      : scoring_(scoring),
        basis_(basis),
        snapshot_(*basis.snapshot),
        flags_(snapshot_.policy().settings().flags),
        reader_(reader_for(JobReader::Purpose::kScores)),
        entries_(jobs.entries()),
        slices_(slices),
        order_(scoring.order_),
        together_(snapshot_) {}

  void total_queue() {
    snapshot_.reserve(entries_.size());
    JobReader reader = reader_for(JobReader::Purpose::kTotals);
    for (rest_ = entries_; !rest_.empty();) {
      JobIndex::approach(next_slice());
      slices_.hold(READ_LOCK, [&] {
        visit_slice(reader, false, [&](job_record_t& record) {
          if (IS_JOB_PENDING((&record)) && record.priority != 0) batch_.add(record);
        });
      });
      in_batches([&](std::span<const Job> jobs, std::size_t) { together_.admit(jobs, snapshot_); });
    }
    copied_ = {};
  }

  // Each hold stores one slice and copies the next, while its records are still in the cache.
  Tally score_all() {
    // Copying a job out and back takes the lock for longer than adding up its factors does. But a
    // formula may take any time, so none is ever run under the lock.
    const bool in_place = !snapshot_.policy().varies_by_job();
    for (rest_ = entries_; !rest_.empty() || !copied_.empty();) {
      JobIndex::approach(next_slice());
      slices_.hold(WRITE_LOCK, [&] {
        const std::lock_guard lock(scoring_.mutex_);
        moved_ = false;
        stage_copies();
        visit_slice(reader_, true, [&](job_record_t& record) {
          if (!is_recalculated(record, flags_)) [[unlikely]] {
            if (record.priority != 0 && record.direct_set_prio != 0) clear_columns(record);
            return;
          }
          ++tally_.jobs;
          if (order_.knows(record.job_id)) return;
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

  static constexpr JobBatch::Item kOneRow{};

  struct Notable {
    Job job;  // only its numbers are good
    Placement row;
    Score score;
  };

  [[nodiscard]] JobReader reader_for(JobReader::Purpose purpose) const {
    return {snapshot_.policy(), snapshot_.context().cluster, basis_.with_database, purpose};
  }

  [[nodiscard]] Entries next_slice() const {
    return rest_.first(std::min(slices_.size(256), rest_.size()));
  }

  // Calls `visit` for the jobs of the next slice, which adds to the batch those that it will.
  template <class Visit>
  [[gnu::flatten]] void visit_slice(JobReader& reader, bool to_write, Visit visit) {
    const Entries slice = next_slice();
    const Entries all = rest_;
    rest_ = rest_.subspan(slice.size());
    reader.refresh();
    partitions_copied_ = last_part_update;
    now_ = std::time(nullptr);
    batch_.begin({&reader, basis_.names.get(), to_write, now_}, slice.size());
    for (std::size_t at = 0; at < slice.size(); ++at) {
      JobIndex::prefetch_ahead(all.subspan(at), reader);
      prefetch_association(all.subspan(at));
      JobIndex::Entry& entry = slice[at];
      job_record_t* record = find_job_record(entry.id);
      if (record == nullptr) [[unlikely]] {
        // A job can be cancelled and purged with no change to a node; the next sweep must look.
        entry.phase = JobIndex::Phase::kUnknown;
      } else if (record->details != nullptr) {
        visit(*record);
        if (!to_write) continue;
        entry.hints = PrefetchHints::of(*record);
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
    stage(record, kOneRow, {&score, 1});
    if (is_notable(score)) [[unlikely]] {
      notable_.push_back({job, row, score});
    }
    return true;
  }

  void stage(job_record_t& record, const JobBatch::Item& item, std::span<const Score> scores) {
    const std::uint32_t own =
        stage_scores(record, item, scores, flags_, record.priority, [&](const RowWrite& write) {
          order_.plan(write);
          return write.old;
        });
    // Only that of a job with several rows, which the scheduler has left at another of them.
    if (own == record.priority) return;
    record.priority = own;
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

  void stage_copies() {
    const bool same_partitions = last_part_update == partitions_copied_;
    for (std::size_t at = 0; at < copied_.size(); ++at) {
      const Job& job = copied_[at];
      const JobBatch::Item& item = batch_.item(at);
      job_record_t* record = find_job_record(job.id);
      if (record == nullptr || !is_recalculated(*record, flags_) || order_.knows(job.id)) continue;
      // `scontrol top` changes the priority. With several rows, so does each scheduling pass.
      const bool changed = item.several ? !same_partitions : record->priority != item.priority;
      if (changed || item.unknown || record->job_state != item.state) {
        scoring_.missed_.push_back(job.id);
      } else {
        stage(*record, item, std::span(scores_).subspan(item.first_row, job.placements.size()));
      }
    }
  }

  Scoring& scoring_;
  const Basis& basis_;
  Snapshot& snapshot_;
  const Flags flags_;
  JobReader reader_;
  Entries entries_;
  Slices& slices_;
  WriteOrder& order_;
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
  missed_.clear();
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

  std::optional<JobScorer> unused(basis);  // whatever is dropped is freed after the hold
  // Under the job lock, since set() lets go of the mutex midway.
  slices.hold(WRITE_LOCK, [&] {
    const std::lock_guard lock(mutex_);
    std::swap(current_, *unused);
    previous_.swap(unused);
    order_.clear();
    ready_ = true;
    recording_ = false;
  });
  order_.reserve(jobs.entries().size());
  Writer writer(*this, jobs.newest(), slices);
  // First, so that the totals have the jobs that came while they were made.
  writer.catch_up();
  const Tally tally = pass.score_all();
  writer.write_all();
  return tally;
}

}  // namespace priority::plugin
