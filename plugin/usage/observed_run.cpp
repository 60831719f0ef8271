// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/usage/observed_run.h"

#include <algorithm>
#include <bit>

#include "plugin/jobs/job_fields.h"

namespace priority::plugin {
namespace {

Rate read_rate(const job_record_t& job, bool with_database) {
  Rate rate;
  rate.holder = with_database ? Holder{Holder::kAssociation, job.assoc_id}
                              : Holder{Holder::kUser, job.user_id};
  rate.qos = present_qos(job);
  if (job.qos_ptr != nullptr && job.qos_ptr->usage_factor >= 0) {
    rate.usage_factor = job.qos_ptr->usage_factor;
  }
  if (job.part_ptr != nullptr && job.part_ptr->qos_ptr != nullptr) {
    rate.partition_qos = job.part_ptr->qos_ptr->id;
  }
  // Slurm works this out when the job starts or is resized, and reports the same to sacct.
  rate.billing = job.billable_tres != NO_VAL ? job.billable_tres : job.total_cpus;
  if (job.tres_alloc_cnt != nullptr) {
    rate.tres.resize(xsize(job.tres_alloc_cnt) / sizeof(*job.tres_alloc_cnt));
    for (std::size_t i = 0; i < rate.tres.size(); ++i) {
      if (i != TRES_ARRAY_ENERGY)
        rate.tres[i] = static_cast<double>(real_count(job.tres_alloc_cnt[i]));
    }
  }
  return rate;
}

}  // namespace

RunDetails details_of(const job_record_t& job) {
  RunDetails details;
  // Of several partitions, Slurm lists first the one that a job has run in.
  const std::string_view listed = text(job.partition);
  details.partition =
      job.part_ptr != nullptr ? text(job.part_ptr->name) : listed.substr(0, listed.find(','));
  details.account = text(job.account);
  details.uid = job.user_id;
  if (job.array_task_id != NO_VAL) {
    details.array_id = job.array_job_id;
    details.index = job.array_task_id;
  } else if (job.het_job_id != 0) {
    details.het_id = job.het_job_id;
    details.index = job.het_job_offset;
  }
  // A requeue renews both times, and Slurm may report the end of the run after that.
  const auto by_start = [&](Time time) {
    return time != 0 ? std::min<Time>(time, job.start_time) : job.start_time;
  };
  details.submit = by_start(job.details != nullptr ? job.details->submit_time : 0);
  details.eligible =
      std::max(details.submit, by_start(job.details != nullptr ? job.details->begin_time : 0));
  details.restarts = job.restart_cnt;
  details.site_factor = static_cast<std::int32_t>(job.site_factor - NICE_OFFSET);
  read_times(job, details);
  read_origin(job, details);
  read_labels(job, details);
  return details;
}

std::uint32_t run_hash(const job_record_t& job) {
  const auto address = [](const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
  };
  std::uint64_t hash = 0;
  for (const std::uint64_t field : std::initializer_list<std::uint64_t>{
           job.job_state & (JOB_STATE_BASE | JOB_POWER_UP_NODE),
           static_cast<std::uint64_t>(job.start_time), static_cast<std::uint64_t>(job.suspend_time),
           static_cast<std::uint64_t>(job.resize_time), job.assoc_id, job.total_cpus,
           std::bit_cast<std::uint64_t>(job.billable_tres), address(job.qos_ptr),
           address(job.part_ptr), address(job.tres_alloc_cnt)}) {
    hash = (std::rotl(hash, 29) ^ field) * 0x9e3779b97f4a7c15ULL;
  }
  return static_cast<std::uint32_t>(hash >> 32U);
}

ObservedRun sight_requeued(const job_record_t& job, Time now) {
  ObservedRun sighting;
  sighting.uid = job.user_id;
  sighting.run.job_id = job.job_id;
  sighting.run.state = Run::State::kFinished;
  sighting.run.until = now;
  if (job.details != nullptr)
    sighting.run.submitted = std::min<Time>(job.details->submit_time, now);
  return sighting;
}

ObservedRun sight(const job_record_t& job, Time now, bool finished, bool with_database) {
  ObservedRun sighting = sight_requeued(job, now);
  sighting.time_limit = job.time_limit;
  sighting.reported = job.end_time_exp == static_cast<time_t>(NO_VAL);
  Run& run = sighting.run;
  run.rate = read_rate(job, with_database);
  run.start = job.start_time;
  run.resized = job.resize_time >= job.start_time ? job.resize_time : 0;
  if (!finished && IS_JOB_SUSPENDED((&job))) {
    run.state = Run::State::kSuspended;
    run.until = job.suspend_time;
    run.seconds = job.pre_sus_time;
    return sighting;
  }
  run.state = finished ? Run::State::kFinished : Run::State::kRunning;
  run.cancelled = IS_JOB_CANCELLED((&job));
  if (finished && job.end_time != 0) run.until = std::min<Time>(job.end_time, now);
  // suspend_time is the last suspension or resumption. A job that is killed while suspended gets
  // it as its end. A requeue after a node failure can leave both fields from the run before.
  if (job.suspend_time < job.start_time) {
    run.seconds = run.until - run.start;
    return sighting;
  }
  run.seconds = job.pre_sus_time + (run.until - job.suspend_time);
  if (run.until > job.suspend_time) run.resumed = job.suspend_time;
  return sighting;
}

}  // namespace priority::plugin
