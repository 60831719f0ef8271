// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/jobs/job_reader.h"

#include <utility>

namespace priority::plugin {
namespace {

bool totals_by(const Policy& policy, Group group) {
  return std::any_of(policy.totals().begin(), policy.totals().end(),
                     [&](const Input& total) { return total.group == group; });
}

// Whether a total needs more of a job than its request, its wait and its association.
bool varies_by_row(const Input& total) {
  const auto is_plain = [](const Input& input) {
    using enum Variable;
    const Variable name = input.variable;
    return !varies_by_job(name) || name == kWait || name == kAgeFactor || name == kCpus ||
           name == kNodes || name == kMemGb || (name == kTres && input.slot != priority::kBilling);
  };
  return total.group == Group::kPartition ||
         (total.argument && !std::ranges::all_of(total.argument->inputs(), is_plain));
}

}  // namespace

JobReader::JobReader(const Policy& policy, std::shared_ptr<const Cluster> cluster,
                     bool with_database, Purpose purpose)
    : index_(std::move(cluster)),
      tres_count_(policy.tres().size()),
      with_database_(with_database),
      accrue_always_(policy.settings().flags.accrue_always),
      reads_names_(policy.reads(Variable::kNameIs) || policy.reads(Variable::kRowNameIs) ||
                   policy.reads(Variable::kAccountColumn) || policy.reads(Variable::kUserColumn) ||
                   totals_by(policy, Group::kAccount)),
      reads_rows_(purpose != Purpose::kTotals ||
                  std::any_of(policy.totals().begin(), policy.totals().end(), varies_by_row)),
      checks_eligible_(purpose != Purpose::kScores && policy.reads_queue()),
      reads_rank_(policy.reads(Variable::kUserRank)),
      reads_uid_(!with_database || reads_rank_ || totals_by(policy, Group::kUser)),
      reads_times_(policy.reads(Variable::kTimeLimit) || policy.reads(Variable::kDeadline) ||
                   policy.settings().flags.small_relative_to_time),
      reads_more_(policy.reads_queue() || reads_times_) {}

void JobReader::read_more(const job_record_t& record, Time now, Job& job) const {
  const auto& details = *record.details;
  if (reads_times_) {
    job.deadline = record.deadline != static_cast<time_t>(NO_VAL) ? record.deadline : 0;
    job.time_limit = record.time_limit < NO_VAL ? 60.0 * record.time_limit
                                                : (record.time_limit == INFINITE ? kInfinity : 0);
  }
  if (reads_uid_) job.uid = record.user_id;
  if (reads_rank_) job.submit = details.submit_time;
  if (!checks_eligible_) return;
  job.eligible = is_waiting(record) && !IS_JOB_REVOKED((&record)) &&
                 details.dependency == nullptr && details.begin_time <= now;
}

}  // namespace priority::plugin
