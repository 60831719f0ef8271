// SPDX-License-Identifier: GPL-2.0-or-later
// Marking the jobs that the policy stops, and clearing the marks of the others.
#include <algorithm>
#include <ctime>
#include <deque>
#include <map>
#include <utility>

#include "plugin/gate/gate.h"
#include "plugin/gate/mark.h"
#include "plugin/jobs/job_walk.h"

namespace priority::plugin {
namespace {

// A mark would hide any other reason, and keep Slurm from testing a dependency, a begin time or a
// deadline. Such a job is in nobody's way, and the gate still stops it.
bool may_be_marked(const job_record_t& job, Time now) {
  constexpr std::array<std::uint32_t, 6> kReasons{WAIT_NO_REASON,      WAIT_PRIORITY,
                                                  WAIT_RESOURCES,      WAIT_BURST_BUFFER_RESOURCE,
                                                  WAIT_NODE_NOT_AVAIL, WAIT_LICENSES};
  const auto& details = *job.details;
  if (job.priority == 0 || details.dependency != nullptr || details.begin_time == 0 ||
      details.begin_time > now || IS_JOB_REVOKED((&job))) {
    return false;
  }
  if (job.deadline != 0 && job.deadline != static_cast<time_t>(NO_VAL)) {
    const std::uint32_t minutes = job.time_min != 0 ? job.time_min : job.time_limit;
    if (now + (minutes < NO_VAL ? Time{60} * minutes : 0) > job.deadline) return false;
  }
  return is_marked(job) || std::ranges::count(kReasons, job.state_reason) > 0;
}

}  // namespace

// Judges under the read lock, and takes the write lock only for the jobs that must change.
class Gate::Review {
 public:
  Review(Gate& gate, Slices& slices) : gate_(gate), judge_(gate.judge_.get()), slices_(slices) {}

  void run(JobIndex& jobs) {
    JobWalk walk(jobs);
    while (!walk.done()) {
      slice(READ_LOCK, [&] {
        if (job_record_t* record = walk.next(judge_ != nullptr ? &judge_->reader() : nullptr)) {
          look(*record);
        }
        return !walk.done();
      });
    }
    for (std::size_t at = 0; at < wrong_.size();) {
      slice(WRITE_LOCK, [&] {
        if (job_record_t* record = find_job_record(wrong_[at])) mend(*record);
        return ++at < wrong_.size();
      });
    }
  }

  std::uint64_t commitments = 0;
  bool all_known = true;
  bool freed = false;

 private:
  // Formulas run under the lock here, so a slice ends by the clock.
  template <class Step>
  void slice(lock_level_t level, Step step) {
    constexpr std::chrono::microseconds kLongest{80};
    constexpr int kStepsBetweenLooks = 8;
    slices_.hold(level, [&] {
      const std::lock_guard lock(gate_.mutex_);
      const auto end = Slices::Clock::now() + kLongest;
      now_ = std::time(nullptr);
      if (judge_ != nullptr) gate_.book_starts(now_);
      for (int steps = 1; step(); ++steps) {
        if (steps % kStepsBetweenLooks == 0 && Slices::Clock::now() >= end) return;
      }
    });
  }

  // Null if it should have no mark.
  const std::string* mark_for(job_record_t& record) {
    if (judge_ == nullptr || record.details == nullptr || !is_waiting(record) ||
        !may_be_marked(record, now_)) {
      return nullptr;
    }
    const StartJudge::Verdict verdict = judge_->on_job(record, now_);
    all_known &= !verdict.unknown;
    if (!verdict.stop) return nullptr;
    std::string& reason = reasons_[{verdict.stop->kind, verdict.stop->index}];
    if (reason.empty()) reason = judge_->reason(*verdict.stop);
    return &reason;
  }

  void look(job_record_t& record) {
    if (!IS_JOB_PENDING((&record))) {
      commitments += commitment_hash(record);
      return;
    }
    if (judge_ != nullptr) gate_.limits_.note(record);
    const std::string* mark = mark_for(record);
    const bool right = mark != nullptr ? has_mark(record, *mark) : !has_trace_of_mark(record);
    if (!right) wrong_.push_back(record.job_id);
  }

  // The job may have changed since it was looked at.
  void mend(job_record_t& record) {
    if (const std::string* mark = mark_for(record)) return set_mark(record, *mark);
    freed |= clear_mark(record);
  }

  Gate& gate_;
  StartJudge* judge_;
  Slices& slices_;
  Time now_ = 0;
  std::deque<std::uint32_t> wrong_;
  std::map<std::pair<Stop::Kind, std::uint32_t>, std::string> reasons_;
};

bool Gate::wants_review(Time jobs_changed) const {
  if (!judge_) return unreviewed_ && !active_;
  return unreviewed_ || judge_->reads_clock() || reviewed_.stale(jobs_changed);
}

bool Gate::review(JobIndex& jobs, Slices& slices) {
  reviewed_.read_at(std::time(nullptr));
  Review review(*this, slices);
  review.run(jobs);
  commitments_changed_ = review.commitments != commitments_;
  const bool new_basis = std::exchange(unreviewed_, false);
  std::unique_lock lock(mutex_);
  limits_.forget_unnoted();
  // Slurm does not notice a cleared mark, nor that a job which was refused with none may now fit.
  const bool wake = review.freed || (new_basis && std::exchange(refused_, false));
  lock.unlock();
  if (wake) queue_job_scheduler();
  return review.all_known;
}

}  // namespace priority::plugin
