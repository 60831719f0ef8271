// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/scoring/scoring_writer.h"

#include <ctime>

#include "plugin/scoring/job_scores.h"

namespace priority::plugin {

// A task that Slurm splits from an array gets a copy of its priority, with no word to the plugin.
void Scoring::Writer::find_newer_jobs() {
  constexpr std::uint32_t kShortReach = 16;
  constexpr std::size_t kMost = 512;
  std::vector<std::uint32_t>& missed = scoring_.missed_;
  for (std::uint32_t id = newest_ + 1; id - newest_ <= reach_; ++id) {
    if (missed.size() >= kMost) return;
    if (find_job_record(id) != nullptr) missed.push_back(newest_ = id);
  }
  reach_ = kShortReach;
}

// Returns whether there was nothing to do.
bool Scoring::Writer::catch_up_some(Lock& lock) {
  constexpr std::size_t kSlice = 64;
  find_newer_jobs();
  std::vector<std::uint32_t>& missed = scoring_.missed_;
  const bool few = missed.size() <= kSlice;
  for (std::size_t done = 0; done < kSlice && !missed.empty(); ++done) {
    const std::uint32_t id = missed.back();
    missed.pop_back();
    job_record_t* record = find_job_record(id);
    if (record == nullptr || !awaits_priority(*record) || scoring_.order_.knows(id)) continue;
    const std::uint32_t old = record->priority;
    record->priority = scoring_.score_in_turn(lock, *record, old, moved_).priority;
    moved_ |= record->priority != old;
  }
  return few;
}

void Scoring::Writer::catch_up() {
  for (bool done = false; !done;) {
    slices_.hold(WRITE_LOCK, [&] {
      Lock lock(scoring_.mutex_);
      done = catch_up_some(lock);
      if (std::exchange(moved_, false)) last_job_update = std::time(nullptr);
    });
  }
}

void Scoring::Writer::write_all() {
  scoring_.order_.sort();
  std::optional<JobScorer> previous;  // freed after the last hold
  for (bool more = true; more;) {
    // The rows come in no order of memory, so their waits are got over before the lock is taken.
    const std::size_t size = slices_.size(512);
    scoring_.order_.preview(size, [](const RowWrite& write) {
      prefetch_fields<Cache::kSecond, 0, sizeof(RowWrite) - 1>(&write);
    });
    hints_.clear();
    scoring_.order_.preview(size, [&](const RowWrite& write) { hints_.push_back(write.hint); });
    // A loop of its own, for the reason that JobIndex::approach() gives.
    for (const void* record : hints_) prefetch(record, offsetof(job_record_t, job_id));
    for (const void* record : hints_) prefetch_for_write<Cache::kSecond>(record);
    slices_.hold(WRITE_LOCK, [&] {
      Lock lock(scoring_.mutex_);
      // A job that has no turn yet could be passed by the next write.
      if (catch_up_some(lock)) {
        more = scoring_.order_.take(size, writes_);
        write_slice();
      }
      if (!more) previous.swap(scoring_.previous_);
      // Only then, since a change can cut a backfill pass short.
      if (std::exchange(moved_, false)) last_job_update = std::time(nullptr);
    });
  }
}

void Scoring::Writer::write_slice() {
  const Flags flags = scoring_.current_.basis().snapshot->policy().settings().flags;
  records_.resize(writes_.size());
  for (std::size_t at = 0; at < writes_.size(); ++at) {
    job_record_t* record = records_[at] = find_job_record(writes_[at].job_id);
    if (writes_[at].row != RowWrite::kOnlyRow && record != nullptr) {
      prefetch(row_priorities_member(*record));
    }
  }
  for (std::size_t at = 0; at < writes_.size(); ++at) {
    if (at + kLookAhead < records_.size())
      prefetch_for_write<Cache::kFirst>(records_[at + kLookAhead]);
    if (records_[at] != nullptr && is_recalculated(*records_[at], flags)) {
      moved_ |= store_row(*records_[at], writes_[at], flags);
    }
  }
}

}  // namespace priority::plugin
