// SPDX-License-Identifier: GPL-2.0-or-later
// Scoring one job at a time. scoring_pass.cpp scores them all.
#include "plugin/scoring/scoring.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "plugin/scoring/job_scores.h"

namespace priority::plugin {

// A submission finds this code out of every cache, so the usual case runs straight through.
[[gnu::hot]] Scoring::Scored Scoring::set(job_record_t& record) {
  if (record.direct_set_prio != 0 && record.priority > 0) [[unlikely]] {
    clear_columns(record);
    return {record.priority};
  }
  if (record.details == nullptr) return {};
  Lock lock(mutex_);
  if (recording_) [[unlikely]] {
    missed_.push_back(record.job_id);
  }
  const Time now = std::time(nullptr);
  Placement row;
  if (const Job* job = previous_ ? nullptr : current_.read_simple(record, now, row)) [[likely]] {
    const bool outdated = current_.knows_more(record, *job);
    const Score score = current_.basis().snapshot->score(*job, row, now);
    store_score(record, score);
    if (is_notable(score)) [[unlikely]] {
      report(*job, row, score);
    }
    return {score.priority, outdated};
  }
  bool moved = false;
  return score_one(lock, record, moved);
}

JobScorer::Rows Scoring::score_and_report(Lock& lock, job_record_t& record) {
  const JobScorer::Rows rows = current_.score(lock, record, std::time(nullptr));
  for (std::size_t i = 0; i < rows.scores.size(); ++i) {
    if (is_notable(rows.scores[i])) report(rows.job, rows.job.placements[i], rows.scores[i]);
  }
  return rows;
}

Scoring::Scored Scoring::score_one(Lock& lock, job_record_t& record, bool& moved) {
  // While other jobs still have priorities from the previous basis, this one starts from there too.
  JobScorer& first = previous_ ? *previous_ : current_;
  const JobScorer::Rows rows =
      previous_ ? first.score(lock, record, std::time(nullptr)) : score_and_report(lock, record);
  moved |= store_scores(record, rows.item, rows.scores,
                        first.basis().snapshot->policy().settings().flags);
  const std::uint32_t priority = rows.scores[rows.item.main_row].priority;
  return previous_ ? score_in_turn(lock, record, priority, moved) : Scored{priority, rows.outdated};
}

// Scores on the current basis a job whose priority is `old`. Each row gets its new priority now
// if its turn in the write-back has passed, and otherwise when that comes.
Scoring::Scored Scoring::score_in_turn(Lock& lock, job_record_t& record, std::uint32_t old,
                                       bool& moved) {
  const JobScorer::Rows rows = score_and_report(lock, record);
  order_.withdraw(record.job_id);
  const std::uint32_t priority = stage_scores(record, rows.item, rows.scores,
                                              current_.basis().snapshot->policy().settings().flags,
                                              old, [&](const RowWrite& write) {
                                                const std::uint32_t stored = order_.arrive(write);
                                                moved |= stored != write.old;
                                                return stored;
                                              });
  return {priority, rows.outdated};
}

Scoring::Unqueued Scoring::rescore(std::span<const std::uint32_t> ids, Slices& slices) {
  constexpr std::size_t kSlice = 64;
  Unqueued unqueued;
  for (; !ids.empty(); ids = ids.subspan(std::min(kSlice, ids.size()))) {
    slices.hold(WRITE_LOCK, [&] {
      Lock lock(mutex_);
      bool moved = false;
      for (const std::uint32_t id : ids.first(std::min(kSlice, ids.size()))) {
        job_record_t* record = find_job_record(id);
        if (record == nullptr || record->details == nullptr) continue;
        if (IS_JOB_COMPLETING(record)) {
          unqueued.completing.push_back(id);
        } else if (IS_JOB_FINISHED(record) && record->batch_flag != 0) {
          unqueued.finished.push_back(id);
        }
        if (!awaits_priority(*record)) continue;
        const std::uint32_t fresh = score_one(lock, *record, moved).priority;
        const std::uint32_t priority = stored_priority(
            fresh, record->priority, current_.basis().snapshot->policy().settings().flags);
        moved |= priority != record->priority;
        record->priority = priority;
      }
      if (moved) last_job_update = std::time(nullptr);
    });
  }
  return unqueued;
}

Scoring::Basis Scoring::basis() {
  const std::lock_guard lock(mutex_);
  return current_.basis();
}

Score Scoring::peek(const Job& job, const Placement& row) {
  const std::lock_guard lock(mutex_);
  return current_.basis().snapshot->score(job, row, std::time(nullptr));
}

void Scoring::report(const Job& job, const Placement& row, const Score& score) {
  // Until the first recalculation there are no shares or tables, so much has no value.
  for (std::size_t column = 0; score.missing != 0 && ready_ && column < kColumns; ++column) {
    if ((score.missing >> column & 1U) == 0 || !no_value_[column].due(environment())) continue;
    no_value_[column].raise(
        environment(),
        fmt::format("{}: the formula has no value for JobId={}, and maybe others; it counts as 0",
                    kColumnNames[column], job.id));
  }
  if (score.capped && overflow_.due(environment())) {
    overflow_.raise(
        environment(),
        fmt::format("the priority of JobId={}, and maybe others, exceeds 32 bits and is "
                    "capped at {}; lower the weights",
                    job.id, kMaxPriority));
  }
  if (!tracing()) return;
  const auto& columns = score.columns;
  environment().log_info(
      fmt::format("JobId={} partition={} qos={} priority={} site={:.0f} age={:.2f} assoc={:.2f} "
                  "fairshare={:.2f} jobsize={:.2f} partition={:.2f} qos={:.2f} tres={:.2f} nice={}",
                  job.id, row.partition != nullptr ? row.partition->name : "",
                  row.qos != nullptr ? row.qos->name : "", score.priority, columns[kSite],
                  columns[kAge], columns[kAssoc], columns[kFairshare], columns[kJobSize],
                  columns[kPartition], columns[kQos], score.tres, job.nice));
}

}  // namespace priority::plugin
