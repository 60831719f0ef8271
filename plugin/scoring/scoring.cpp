// SPDX-License-Identifier: GPL-2.0-or-later
// Scoring one job at a time. scoring_pass.cpp scores them all.
#include "plugin/scoring/scoring.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "plugin/scoring/job_scores.h"

namespace priority::plugin {

namespace {

bool has_same_priority(const Qos* qos, const job_record_t& record) {
  return qos == nullptr || record.qos_ptr == nullptr || qos->priority == record.qos_ptr->priority;
}

}  // namespace

// Slurm's times are whole seconds, so a copy from the second of a change cannot be trusted.
inline bool Scoring::is_live(Time now) const {
  return live_ && last_part_update < live_read_ && now >= live_read_;
}

// Whether the job's association, or the size of the cluster, is news to the snapshot.
inline bool Scoring::knows_more(const job_record_t& record, const Job& job) const {
  const Snapshot& snapshot = *basis_.snapshot;
  if (snapshot.context().cluster->cpus != cluster_cpus) return true;
  const std::uint32_t at = snapshot.tree().find(job.association);
  if (at == kNoIndex) [[unlikely]] {
    return record.assoc_ptr != nullptr || !basis_.with_database;
  }
  return record.assoc_ptr != nullptr && record.assoc_ptr->priority < NO_VAL &&
         record.assoc_ptr->priority != snapshot.tree()[at].priority;
}

// A submission finds this code out of every cache, so the usual case runs straight through.
[[gnu::hot]] Scoring::Scored Scoring::set(job_record_t& record) {
  if (record.direct_set_prio != 0 && record.priority > 0) [[unlikely]] {
    return {record.priority};
  }
  if (record.details == nullptr) return {};
  std::unique_lock lock(mutex_);
  for (const void* each : wanted_) prefetch<Cache::kFirst>(each);
  if (recording_) [[unlikely]] {
    scored_anew_.push_back(record.job_id);
  }
  const Time now = std::time(nullptr);
  const Snapshot& snapshot = *basis_.snapshot;
  Job& job = simple_;
  Placement row;
  if (!snapshot.policy().reads_queue() && is_live(now) &&
      live_->read_simple(record, now, job, row) && has_same_priority(row.qos, record)) [[likely]] {
    const bool outdated = knows_more(record, job);
    const Score score = snapshot.score(job, row, now);
    store_score(record, score);
    if (is_notable(score)) [[unlikely]] {
      report(job, row, score);
    }
    return {score.priority, outdated};
  }
  bool moved = false;
  return score_one(lock, record, moved);
}

// Returns whether the copy of the cluster still fits the job.
bool Scoring::copy_job(job_record_t& record, Time now) {
  single_.begin({&*live_, basis_.names.get(), true, now}, 1);
  single_.add(record);
  const JobBatch::Item& item = single_.item(0);
  return !item.unknown &&
         has_same_priority(single_.finish()[0].placements[item.main_row].qos, record);
}

// A change to a partition or QOS counts at once, as with multifactor; they are cheap to copy.
void Scoring::copy_cluster(std::unique_lock<std::mutex>& lock, Time now) {
  const TresNames tres = basis_.snapshot->policy().tres();
  const std::uint32_t nodes = basis_.snapshot->context().cluster->nodes;
  lock.unlock();  // our mutex is always taken last
  std::shared_ptr<const Cluster> cluster;
  {
    const AssociationLock qos(AssociationLock::kEntryPoint, {.qos = READ_LOCK});
    cluster = read_cluster(tres, nodes);
  }
  lock.lock();
  live_
      .emplace(basis_.snapshot->policy(), std::move(cluster), basis_.with_database,
               JobReader::Purpose::kBoth)
      .refresh();
  live_read_ = now;
  note_wanted();
}

// Each of these lies on a page of its own, and reaching one through another would take longer than
// all the rest of set().
void Scoring::note_wanted() {
  const Snapshot& snapshot = *basis_.snapshot;
  const Cluster& cluster = *live_->cluster();
  std::size_t count = 0;
  const auto note = [&](const void* start, std::size_t lines = 1) {
    for (std::size_t line = 0; start != nullptr && line < lines && count < wanted_.size(); ++line) {
      wanted_[count++] = static_cast<const char*>(start) + line * kCacheLine;
    }
  };
  note(&snapshot, 3);
  note(&snapshot.policy(), 4);
  note(snapshot.policy().tres_weights().data());
  note(&snapshot.tree(), 2);
  note(&snapshot.context().cluster->cpus);
  for (const void* table : live_->index().tables()) note(table);
  note(cluster.qos.data());
  note(cluster.partitions.data());
  for (const Partition& partition : cluster.partitions) note(partition.tres.data());
}

// Slurm does not say when a submission is refused, or is only `sbatch --test-only`. But such a
// job is gone, or not pending, by the time that the next is scored.
void Scoring::withdraw_departed() {
  for (; !admitted_.empty(); admitted_.pop_back()) {
    const job_record_t* record = find_job_record(admitted_.back());
    if (record != nullptr && IS_JOB_PENDING(record)) return;
    basis_.snapshot->withdraw(admitted_.back());
  }
}

Scoring::Scored Scoring::score_one(std::unique_lock<std::mutex>& lock, job_record_t& record,
                                   bool& moved) {
  const Time now = std::time(nullptr);
  const bool copied_cluster = !is_live(now) || !copy_job(record, now);
  if (copied_cluster) {
    copy_cluster(lock, now);
    copy_job(record, now);
  }
  const JobBatch::Item& item = single_.item(0);
  const Job& job = single_.finish()[0];
  Snapshot& snapshot = *basis_.snapshot;
  if (snapshot.policy().reads_queue()) {
    withdraw_departed();
    snapshot.admit(job, now);
    admitted_.push_back(job.id);
  }
  single_scores_.clear();
  for (const Placement& row : job.placements) {
    const Score& score = single_scores_.emplace_back(snapshot.score(job, row, now));
    if (is_notable(score)) report(job, row, score);
  }
  moved |= store_scores(record, item, single_scores_, snapshot.policy().settings().flags);
  const bool new_cluster = copied_cluster && *live_->cluster() != *snapshot.context().cluster;
  return {single_scores_[item.main_row].priority, new_cluster || knows_more(record, job)};
}

Scoring::Unqueued Scoring::rescore(std::span<const std::uint32_t> ids, Slices& slices) {
  constexpr std::size_t kSlice = 256;
  Unqueued unqueued;
  for (; !ids.empty(); ids = ids.subspan(std::min(kSlice, ids.size()))) {
    slices.hold(WRITE_LOCK, [&] {
      std::unique_lock lock(mutex_);
      bool moved = false;
      for (const std::uint32_t id : ids.first(std::min(kSlice, ids.size()))) {
        job_record_t* record = find_job_record(id);
        if (record == nullptr || record->details == nullptr) continue;
        if (IS_JOB_COMPLETING(record)) {
          unqueued.completing.push_back(id);
        } else if (IS_JOB_FINISHED(record) && record->batch_flag != 0) {
          unqueued.finished.push_back(id);
        }
        if (!IS_JOB_PENDING(record) || record->priority == 0 || record->direct_set_prio != 0)
          continue;
        const std::uint32_t fresh = score_one(lock, *record, moved).priority;
        const std::uint32_t priority =
            stored_priority(fresh, record->priority, basis_.snapshot->policy().settings().flags);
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
  return basis_;
}

Score Scoring::peek(const Job& job, const Placement& row) {
  const std::lock_guard lock(mutex_);
  return basis_.snapshot->score(job, row, std::time(nullptr));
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
