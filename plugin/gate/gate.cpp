// SPDX-License-Identifier: GPL-2.0-or-later
// Answering Slurm. review.cpp marks jobs ahead of time.
#include "plugin/gate/gate.h"

#include <ctime>
#include <utility>

#include "plugin/gate/mark.h"

namespace priority::plugin {

// Not at the start itself: Slurm has yet to record the allocation and the final time limit then.
void Gate::book_starts(Time now) {
  for (const std::uint32_t id : unbooked_) {
    if (job_record_t* record = find_job_record(id)) judge_->book(*record, now);
  }
  unbooked_.clear();
}

Gate::Answer Gate::ask(job_record_t& record) {
  if (!active_.load(std::memory_order_relaxed) || record.details == nullptr) return Answer::kStart;
  const std::lock_guard lock(mutex_);
  if (!judge_) {
    refused_ = true;
    return active_ ? Answer::kWait : Answer::kStart;
  }
  const Time now = std::time(nullptr);
  book_starts(now);
  const bool is_next_task = std::exchange(array_just_started_, 0) == record.job_id;
  const StartJudge::Verdict verdict = judge_->on_start(record, limits_, now);
  if (!verdict.stop && !verdict.unknown) return Answer::kStart;
  refused_ = true;
  // The rest of an array inherits the limit that backfill had cut, and a refusal would leave it so.
  if (is_next_task) record.time_limit = limits_.of(record).value_or(record.time_limit);
  // Another row, or another component, is for the worker to judge.
  const bool has_one_row =
      record.part_ptr_list == nullptr && qos_list(record) == nullptr && record.het_job_id == 0;
  if (verdict.stop && has_one_row) set_mark(record, judge_->reason(*verdict.stop));
  return verdict.stop ? Answer::kWait : Answer::kWaitForBasis;
}

void Gate::note_start(const job_record_t& record) {
  const std::lock_guard lock(mutex_);
  starts_.push_back(record.job_id);
  if (judge_) unbooked_.push_back(record.job_id);
  array_just_started_ = record.array_job_id;
}

void Gate::begin_sweep() {
  const std::lock_guard lock(mutex_);
  swept_starts_ = starts_.size();
}

// A job that started during the sweep may count twice, until the next basis.
void Gate::replace_judge(std::unique_ptr<StartJudge> judge, std::vector<std::uint32_t> booting) {
  unreviewed_ |= judge || active_;
  commitments_changed_ = false;
  const std::lock_guard lock(mutex_);
  starts_.erase(starts_.begin(), starts_.begin() + std::exchange(swept_starts_, 0));
  unbooked_ = std::move(booting);
  if (judge) unbooked_.insert(unbooked_.end(), starts_.begin(), starts_.end());
  judge_.swap(judge);
  active_ = judge_ != nullptr;
}

void Gate::install(Basis basis, JobIndex::Commitments commitments) {
  commitments_ = commitments.hash;
  replace_judge(std::make_unique<StartJudge>(std::move(basis)), std::move(commitments.booting));
}

void Gate::open() { replace_judge(nullptr, {}); }

bool Gate::is_behind() {
  const std::lock_guard lock(mutex_);
  return judge_ && (commitments_changed_ || !starts_.empty());
}

}  // namespace priority::plugin
