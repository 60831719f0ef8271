// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/scoring/job_scorer.h"

#include "plugin/slurm/locks.h"

namespace priority::plugin {

// Returns whether the copy of the cluster still fits the job.
bool JobScorer::copy_job(job_record_t& record, Time now) {
  single_.begin({&*live_, basis_.names.get(), true, now}, 1);
  single_.add(record);
  const JobBatch::Item& item = single_.item(0);
  return !item.unknown &&
         has_same_priority(single_.finish()[0].placements[item.main_row].qos, record);
}

// A change to a partition or QOS counts at once, as with multifactor; they are cheap to copy.
void JobScorer::copy_cluster(std::unique_lock<std::mutex>& totals, Time now) {
  const TresNames tres = basis_.snapshot->policy().tres();
  const std::uint32_t nodes = basis_.snapshot->context().cluster->nodes;
  totals.unlock();  // our mutex is always taken last
  std::shared_ptr<const Cluster> cluster;
  {
    const AssociationLock qos(AssociationLock::kEntryPoint, {.qos = READ_LOCK});
    cluster = read_cluster(tres, nodes);
  }
  totals.lock();
  live_
      .emplace(basis_.snapshot->policy(), std::move(cluster), basis_.with_database,
               JobReader::Purpose::kBoth)
      .refresh();
  live_read_ = now;
  note_wanted();
}

// Each of these lies on a page of its own, and reaching one through another would take longer than
// all the rest of a submission's scoring.
void JobScorer::note_wanted() {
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
void JobScorer::withdraw_departed() {
  for (; !admitted_.empty(); admitted_.pop_back()) {
    const job_record_t* record = find_job_record(admitted_.back());
    if (record != nullptr && IS_JOB_PENDING(record)) return;
    basis_.snapshot->withdraw(admitted_.back());
  }
}

JobScorer::Rows JobScorer::score(std::unique_lock<std::mutex>& totals, job_record_t& record,
                                 Time now) {
  const bool copied_cluster = !is_live(now) || !copy_job(record, now);
  if (copied_cluster) {
    copy_cluster(totals, now);
    copy_job(record, now);
  }
  const Job& job = single_.finish()[0];
  Snapshot& snapshot = *basis_.snapshot;
  if (snapshot.policy().reads_queue()) {
    withdraw_departed();
    snapshot.admit(job, now);
    admitted_.push_back(job.id);
  }
  scores_.clear();
  for (const Placement& row : job.placements) scores_.push_back(snapshot.score(job, row, now));
  const bool new_cluster = copied_cluster && *live_->cluster() != *snapshot.context().cluster;
  return {job, single_.item(0), scores_, new_cluster || knows_more(record, job)};
}

}  // namespace priority::plugin
