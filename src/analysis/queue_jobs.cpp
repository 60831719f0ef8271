// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/queue_jobs.h"

#include "priority/rules.h"

namespace priority::inline analysis {
namespace {

// When the job began to earn age under these flags, at a time that may lie ahead.
Time accrues_since(const LiveJob& live, const Flags& flags, const Flags& running, Time now) {
  const Job& job = live.job;
  // Slurm has no accrue time yet for a job that only the new flags, or the new time, let age.
  const bool starts_anew =
      flags.accrue_always ? !running.accrue_always : live.state == LiveJob::State::kDeferred;
  const Time accrue =
      starts_anew ? accrual_start(job.submit, live.begin, flags.accrue_always) : job.accrue;
  return accrue_time({job.submit, live.begin, accrue, job.restarts > 0}, flags.accrue_always, now);
}

// One that has no accrue time after the usual delay is at a MaxJobsAccrue limit.
bool awaits_accrual(const LiveJob& live, Time now) {
  return live.job.eligible && live.job.accrue == 0 && now - live.begin < kAccrualDelay;
}

}  // namespace

QueueJobs::QueueJobs(const LiveView& view, const Setup& setup, Time later) : view_(view) {
  const Time now = view.now + later;
  const Cluster& cluster = *setup.context.cluster;
  placements_.reserve(view.rows.size());
  for (const LiveRow& row : view.rows) {
    placements_.push_back({&cluster.partitions[row.partition],
                           row.qos != kNoIndex ? &cluster.qos[row.qos] : nullptr});
  }
  jobs_.reserve(view.jobs.size());
  for (const LiveJob& live : view.jobs) {
    Job& job = jobs_.emplace_back(live.job);
    job.placements = std::span(placements_).subspan(live.first_row, live.rows);
    job.accrue =
        accrues_since(live, setup.policy().settings().flags, view.conf.settings.flags, now);
    if (later > 0 && awaits_accrual(live, view.now)) job.accrue = live.begin;
    job.eligible |= live.state == LiveJob::State::kDeferred && live.begin <= now;
    job.reservation = live.reservation;
    job.wckey = live.wckey;
    if (setup.tree().find(job.association) == kNoIndex) job.user = live.user;
    if (!job.user.empty() || !view.conf.has_database()) job.account = live.account;
  }
}

}  // namespace priority::inline analysis
