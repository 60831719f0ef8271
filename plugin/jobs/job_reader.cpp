// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/jobs/job_reader.h"

#include <utility>

#include "plugin/jobs/job_fields.h"

namespace priority::plugin {
namespace {

// Whether the totals need more of a job than its request, its wait and its association.
bool totals_read_rows(const Policy& policy) {
  return std::any_of(policy.totals().begin(), policy.totals().end(),
                     [](const Input& total) { return total.needs().any(Need::kRow); });
}

}  // namespace

JobReader::JobReader(const Policy& policy, std::shared_ptr<const Cluster> cluster,
                     bool with_database, Purpose purpose)
    : JobReader(policy, std::move(cluster), with_database, purpose,
                purpose != Purpose::kStarts
                    ? policy.needs()
                    : policy.needs() | policy.needs_of_charges() | Need::kTimes | Need::kGrowth) {}

JobReader::JobReader(const Policy& policy, std::shared_ptr<const Cluster> cluster,
                     bool with_database, Purpose purpose, Needs needs)
    : index_(std::move(cluster)),
      tres_count_(policy.tres().size()),
      with_database_(with_database),
      accrue_always_(policy.settings().flags.accrue_always),
      reads_names_(needs.any(Need::kNames)),
      reads_rows_(purpose != Purpose::kTotals || totals_read_rows(policy)),
      checks_eligible_(purpose != Purpose::kScores && purpose != Purpose::kStarts &&
                       policy.reads_queue()),
      reads_rank_(needs.any(Need::kRank)),
      reads_uid_(!with_database || needs.any(Need::kUid)),
      reads_times_(needs.any(Need::kTimes) || policy.settings().flags.small_relative_to_time),
      reads_origin_(needs.any(Need::kOrigin)),
      reads_labels_(needs.any(Need::kLabels)),
      reads_growth_(needs.any(Need::kGrowth)),
      reads_more_(policy.reads_queue() || reads_growth_ || reads_times_ || reads_origin_ ||
                  reads_labels_) {}

void JobReader::read_more(const job_record_t& record, Time now, Job& job) const {
  const auto& details = *record.details;
  if (reads_times_) read_times(record, job);
  if (reads_origin_) read_origin(record, job);
  if (reads_labels_) read_labels(record, job);
  if (reads_growth_) job.growth = growth_of(record);
  if (reads_uid_) job.uid = record.user_id;
  if (reads_rank_) job.submit = details.submit_time;
  if (!checks_eligible_) return;
  job.eligible = is_waiting(record) && !IS_JOB_REVOKED((&record)) &&
                 details.dependency == nullptr && details.begin_time <= now;
}

}  // namespace priority::plugin
