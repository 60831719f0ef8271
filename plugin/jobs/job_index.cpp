// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/jobs/job_index.h"

#include <algorithm>
#include <ctime>
#include <deque>
#include <utility>

#include "plugin/jobs/job_cursor.h"

namespace priority::plugin {
namespace {

// A slice ends after about this much work: a pending job is 1, and any other costs far more.
constexpr std::size_t kSweepSlice = 768;
constexpr std::size_t kStartedCost = 3;
constexpr std::size_t kSightingCost = 16;
constexpr std::size_t kUnhintedCost = 4;
constexpr std::size_t kPassedOverPerWork = 16;
constexpr std::size_t kSweepStep = 256;

// What run_hash() reads.
void prefetch_run(const void* record) {
  using Record = job_record_t;
  prefetch_fields<Cache::kSecond, offsetof(Record, assoc_id), offsetof(Record, billable_tres),
                  offsetof(Record, part_ptr), offsetof(Record, qos_ptr),
                  offsetof(Record, resize_time), offsetof(Record, start_time),
                  offsetof(Record, suspend_time), offsetof(Record, total_cpus),
                  offsetof(Record, tres_alloc_cnt)>(record);
}

}  // namespace

// Turns what a sweep sees into its findings.
class JobIndex::Observer {
 public:
  // With room for about as many as the last time, so that no list is moved under the lock.
  Observer(Wanted wanted, std::size_t started) : wanted_(wanted) {
    if (wanted.active) sweep_.active.reserve(started + started / 4);
    sweep_.started.reserve(started + started / 4);
  }

  [[nodiscard]] std::size_t started() const { return started_; }

  void begin_slice() {
    now_ = std::time(nullptr);
    work_ = 0;
  }
  [[nodiscard]] bool slice_full() const { return work_ >= kSweepSlice; }
  void spend(std::size_t work) { work_ += work; }

  void see(Entry& entry, const job_record_t& job) {
    entry.hints.record = &job;
    ++work_;
    if (wanted_.uids) {
      const auto next = static_cast<std::uint32_t>(sweep_.uids.size());
      if (uids_.insert(job.user_id, next) == next) sweep_.uids.push_back(job.user_id);
    }
    if (!is_waiting(job)) {
      see_started(entry, job);
    } else if (entry.phase != Phase::kPending) {
      if (entry.phase != Phase::kUnknown || job.restart_cnt > 0) {
        add(sight_requeued(job, now_), job);
        sweep_.ended.push_back(job.job_id);
      }
      entry.phase = Phase::kPending;
    }
  }

  Sweep take() {
    sweep_.sightings.assign(std::make_move_iterator(sightings_.begin()),
                            std::make_move_iterator(sightings_.end()));
    return std::move(sweep_);
  }

 private:
  void add(ObservedRun observed, const job_record_t& job) {
    sightings_.push_back({{std::move(observed.run), details_of(job)}, observed.reported});
    work_ += 2 * kSightingCost;
  }

  void see_started(Entry& entry, const job_record_t& job) {
    sweep_.started.insert(job.job_id, 0);
    ++started_;
    work_ += kStartedCost;
    const bool active = IS_JOB_RUNNING((&job)) || IS_JOB_SUSPENDED((&job));
    if (wanted_.active && active && has_run(job)) {
      sweep_.active.push_back(sight(job, now_, false, wanted_.with_database));
      sweep_.commitments.hash += commitment_hash(job);
      work_ += kSightingCost;
    } else if (wanted_.active && active) {
      sweep_.commitments.booting.push_back(job.job_id);
    }
    const std::uint32_t run = run_hash(job);
    if (entry.phase == Phase::kStarted && entry.run == run) return;
    entry.phase = Phase::kStarted;
    entry.run = run;
    if (!active && job.batch_flag != 0) sweep_.ended.push_back(job.job_id);
    if (has_run(job)) {
      add(sight(job, now_, !active, wanted_.with_database), job);
    } else if (job.restart_cnt > 0) {
      // Requeued, which can wipe the allocation, and then cancelled or waiting for its nodes to
      // boot.
      add(sight_requeued(job, now_), job);
    }
  }

  Wanted wanted_;
  Sweep sweep_;
  std::deque<Sighting> sightings_;  // never moved as it grows
  IdIndex uids_;
  Time now_ = 0;
  std::size_t work_ = 0;
  std::size_t started_ = 0;
};

JobIndex::Turn::Turn(JobIndex& index) : index_(index) {
  std::unique_lock lock(index.mutex_);
  if (index.resting_.use_count() == 1) {
    index.entries_.swap(*index.resting_);
    return;
  }
  const auto lent = std::exchange(index.resting_, std::make_shared<std::vector<Entry>>());
  lock.unlock();
  index.entries_ = *lent;
}

JobIndex::Turn::~Turn() {
  const std::lock_guard lock(index_.mutex_);
  index_.entries_.swap(*index_.resting_);
}

JobIndex::Loan::Loan(JobIndex& index) : index_(index) {
  const std::lock_guard lock(index.mutex_);
  if (index.resting_->empty()) return;
  entries_ = index.resting_;
  view_ = *entries_;
}

JobIndex::Loan::~Loan() {
  const std::lock_guard lock(index_.mutex_);
  entries_.reset();
}

JobIndex::Sweep JobIndex::sweep(Slices& slices, Wanted wanted) {
  if (std::exchange(forgotten_, false)) {
    for (Entry& entry : entries_) entry.phase = Phase::kUnknown;
  }
  Observer observer(wanted, last_started_);
  const Time began = std::time(nullptr);
  const Time swept_before = wanted.uids && !swept_for_uids_ ? 0 : swept_at_;
  std::size_t next = 0;
  std::size_t gone = 0;
  bool done = false;
  bool complete = false;
  while (!done) {
    slices.hold(READ_LOCK, [&] {
      observer.begin_slice();
      const bool none_started = last_node_update < swept_before && began >= swept_before;
      while (next < entries_.size() && !observer.slice_full()) {
        if (none_started && entries_[next].phase == Phase::kPending) {
          if (++next % kPassedOverPerWork == 0) observer.spend(1);
          continue;
        }
        std::size_t count = 1;
        while (count < std::min(kSweepStep, entries_.size() - next) &&
               !(none_started && entries_[next + count].phase == Phase::kPending)) {
          ++count;
        }
        const auto step = entries().subspan(next, count);
        approach(step);
        for (const Entry& entry : step) {
          prefetch(entry.hints.record, offsetof(job_record_t, job_state));
          if (wanted.uids) prefetch(entry.hints.record, offsetof(job_record_t, user_id));
          if (entry.phase == Phase::kStarted) prefetch_run(entry.hints.record);
        }
        for (Entry& entry : step) {
          if (const job_record_t* job = find_job_record(entry.id)) {
            observer.see(entry, *job);
          } else {
            entry.phase = Phase::kGone;
            ++gone;
          }
        }
        next += count;
      }
      if (next < entries_.size()) return;
      done = add_successors(observer);
      next = entries_.size();
      const int listed = job_list != nullptr ? list_count(job_list) : 0;
      complete = entries_.size() - gone >= static_cast<std::size_t>(listed);
    });
  }
  if (gone > 0)
    std::erase_if(entries_, [](const Entry& each) { return each.phase == Phase::kGone; });
  if (!complete) rebuild(slices, observer);
  swept_at_ = began;
  swept_for_uids_ = wanted.uids;
  last_started_ = observer.started();
  return observer.take();
}

// Returns false if the slice filled up first.
bool JobIndex::add_successors(Observer& observer) {
  if (newest_ == 0) return true;
  for (std::uint32_t id = newest_ + 1; id - newest_ <= kLongestGap; ++id) {
    if (observer.slice_full()) return false;
    const job_record_t* job = find_job_record(id);
    if (job == nullptr) continue;
    newest_ = id;
    observer.spend(kUnhintedCost);
    observer.see(entries_.emplace_back(Entry{id}), *job);
  }
  return true;
}

// Walks Slurm's list for the jobs that the index lacks: at the start, after a gap in the ids, and
// for ids that another cluster or an admin chose.
void JobIndex::rebuild(Slices& slices, Observer& observer) {
  std::vector<std::uint32_t> known(entries_.size());
  std::transform(entries_.begin(), entries_.end(), known.begin(),
                 [](const Entry& entry) { return entry.id; });
  // Apart from the entries, so that an interruption leaves those in order.
  std::deque<Entry> added;
  JobCursor cursor;
  for (bool done = false; !done;) {
    slices.hold(READ_LOCK, [&] {
      observer.begin_slice();
      while (!done && !observer.slice_full()) {
        const job_record_t* job = cursor.next();
        done = job == nullptr;
        observer.spend(kUnhintedCost);
        if (done || std::binary_search(known.begin(), known.end(), job->job_id)) continue;
        observer.see(added.emplace_back(Entry{job->job_id}), *job);
      }
    });
  }
  entries_.insert(entries_.end(), added.begin(), added.end());
  // Splitting an array moves its id to a new record, which the walk may meet a second time.
  const auto by_id = [](const Entry& a, const Entry& b) { return a.id < b.id; };
  if (!std::is_sorted(entries_.begin(), entries_.end(), by_id)) {
    std::sort(entries_.begin(), entries_.end(), by_id);
  }
  entries_.erase(std::unique(entries_.begin(), entries_.end(),
                             [](const Entry& a, const Entry& b) { return a.id == b.id; }),
                 entries_.end());
  newest_ = entries_.empty() ? 0 : entries_.back().id;
}

}  // namespace priority::plugin
