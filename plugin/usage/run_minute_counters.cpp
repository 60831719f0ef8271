// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/usage/run_minute_counters.h"

namespace priority::plugin {
namespace {

std::span<std::uint64_t> run_seconds(std::uint64_t* counters) {
  return {counters, counters != nullptr ? static_cast<std::size_t>(slurmctld_tres_cnt) : 0};
}

void take_from_qos(const RunMinutes::Remainder& left, slurmdb_qos_rec_t& qos,
                   const job_record_t& job) {
  left.take_from(qos.usage->grp_used_jobs, run_seconds(qos.usage->grp_used_tres_run_secs));
  const auto own_account = text(job.assoc_ptr != nullptr ? job.assoc_ptr->acct : nullptr);
  for_each_used_limit(qos, [&](const char* account, auto uid, auto jobs, auto* counters) {
    if (account != nullptr ? own_account == account : uid == job.user_id) {
      left.take_from(jobs, run_seconds(counters));
    }
  });
}

}  // namespace

void clear_run_minutes(slurmdb_assoc_rec_t& idle) {
  for (std::uint64_t& seconds : run_seconds(idle.usage->grp_used_tres_run_secs)) {
    if (seconds != 0) seconds = 0;
  }
}

void store_run_minutes(RunMinutes& minutes, const Tree& tree,
                       std::span<slurmdb_assoc_rec_t* const> busy) {
  if (!minutes.publish(tree)) return;
  for (const slurmdb_assoc_rec_t* record : busy) {
    minutes.settle(RunMinutes::association_key(record->id), record->usage->used_jobs,
                   run_seconds(record->usage->grp_used_tres_run_secs));
  }
  for_each<slurmdb_qos_rec_t>(assoc_mgr_qos_list, [&](slurmdb_qos_rec_t& qos) {
    minutes.settle(RunMinutes::qos_key(qos.id), qos.usage->grp_used_jobs,
                   run_seconds(qos.usage->grp_used_tres_run_secs));
    for_each_used_limit(qos, [&](const char* account, auto uid, auto jobs, auto* counters) {
      minutes.settle(account != nullptr ? RunMinutes::qos_account_key(qos.id, account)
                                        : RunMinutes::qos_user_key(qos.id, uid),
                     jobs, run_seconds(counters));
    });
  });
}

void release_run_minutes(RunMinutes& minutes, const job_record_t& job,
                         const ObservedRun& observed) {
  const RunMinutes::Remainder left = minutes.release(observed);
  for (auto* record = job.assoc_ptr; record != nullptr; record = record->usage->parent_assoc_ptr) {
    left.take_from(record->usage->used_jobs, run_seconds(record->usage->grp_used_tres_run_secs));
  }
  slurmdb_qos_rec_t* partition_qos = job.part_ptr != nullptr ? job.part_ptr->qos_ptr : nullptr;
  for (auto* qos : {job.qos_ptr, partition_qos != job.qos_ptr ? partition_qos : nullptr}) {
    if (qos != nullptr) take_from_qos(left, *qos, job);
  }
}

bool release_if_on_trial(RunMinutes& minutes, const job_record_t& job,
                         const ObservedRun& observed) {
  // For the trial, Slurm lends the job its request as its allocation.
  if (!IS_JOB_PENDING((&job)) || job.tres_alloc_cnt != job.tres_req_cnt) return false;
  const RunMinutes::Remainder left = minutes.release_trial(observed);
  // Its association and its own QOS counted it in scratch records, but its partition's QOS has
  // none.
  slurmdb_qos_rec_t* qos = job.part_ptr != nullptr ? job.part_ptr->qos_ptr : nullptr;
  if (qos != nullptr && qos != job.qos_ptr) take_from_qos(left, *qos, job);
  return true;
}

}  // namespace priority::plugin
