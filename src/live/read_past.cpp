// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>

#include "io/trace/submit_line.h"
#include "live/database.h"
#include "live/past_jobs.h"
#include "live/slurmdbd.h"
#include "priority/receipt.h"
#include "priority/text.h"

namespace priority::inline live {
namespace {

class StoredJobs : public JobRecords {
 public:
  StoredJobs(std::string cluster, TresNames tres)
      : link_(std::move(cluster)), tres_(std::move(tres)) {}

  Result<void> ended_between(Time from, Time to, const Visit& visit) override {
    // Each request takes a tenth of a second, so it hurries through a time that has no jobs.
    constexpr Time kLongestStep = 8 * kDay;
    Time step = kDay;
    for (from = std::max<Time>(from, 1); from <= to;) {
      const Time until = std::min(from + step, to + 1);
      step = std::min(2 * step, kLongestStep);
      slurmdb_job_cond_t wanted{};
      wanted.usage_start = from - 1;
      wanted.usage_end = until + 1;
      // slurmdbd gives each job that waited or ran in that time.
      auto fetched = fetch(wanted, [&](const PastJob& job) {
        step = kDay;
        if (job.start != 0 && job.end >= from && job.end < until) visit(job);
      });
      if (!fetched) return fetched;
      from = until;
    }
    return {};
  }

  Result<void> with_ids(std::span<const std::uint32_t> ids, const Visit& visit) override {
    std::vector<slurm_selected_step_t> jobs(ids.size());
    for (std::size_t at = 0; at < ids.size(); ++at) {
      jobs[at].array_task_id = jobs[at].het_job_offset = NO_VAL;
      jobs[at].step_id.job_id = ids[at];
      jobs[at].step_id.step_id = jobs[at].step_id.step_het_comp = NO_VAL;
    }
    const DatabaseList list = list_of(jobs.data(), jobs.size());
    slurmdb_job_cond_t wanted{};
    wanted.step_list = list.get();
    wanted.flags = JOBCOND_FLAG_NO_DEFAULT_USAGE;
    return ids.empty() ? Result<void>() : fetch(wanted, visit);
  }

  Result<Time> kept_since(Time now) override {
    return link_.settings().map([&](const std::string& shown) {
      return purged_before(shown_setting(shown, "PurgeJobAfter"), now);
    });
  }

 private:
  Result<void> fetch(const slurmdb_job_cond_t& wanted, const Visit& visit) {
    return link_.jobs(wanted, [&](const slurmdb_job_rec_t& record) { visit(job_of(record)); });
  }

  [[nodiscard]] std::vector<std::uint64_t> counts_of(const char* by_id) const {
    std::vector<std::uint64_t> counts(tres_.size());
    for (const auto& [name, count] : link_.tres(by_id)) {
      if (const auto at = find_tres(tres_, name); at && *at != kEnergy) counts[*at] = count;
    }
    return counts;
  }

  [[nodiscard]] PastJob job_of(const slurmdb_job_rec_t& record) const {
    PastJob job{record.jobid,
                record.associd,
                0,
                record.end,
                record.elapsed,
                {},
                counts_of(record.tres_alloc_str)};
    // Slurm gives a job that is cancelled while it waits a start, but nothing to run on.
    if (job.allocated[kCpu] > 0 && record.start != static_cast<time_t>(NO_VAL)) {
      job.start = record.start;
    }
    // After a resize, the submit time is that of the resize, but the start is the whole run's.
    if (const Time before = record.submit - job.start;
        job.start != 0 && before > 0 && before <= job.seconds) {
      job.start += before;
      job.seconds -= before;
    }
    const std::uint32_t state = record.state & JOB_STATE_BASE;
    if ((record.state & (JOB_REQUEUE | JOB_RESIZING)) != 0 || state == JOB_NODE_FAIL ||
        state == JOB_PREEMPTED) {
      job.flags = Receipt::kInterrupted;
    }
    RunDetails& details = job.details;
    details.in_array = record.array_job_id != 0;
    details.array_id = record.array_job_id;
    details.het_id = record.het_job_id;
    details.index =
        details.in_array ? record.array_task_id : (details.het_id != 0 ? record.het_job_offset : 0);
    details.uid = record.uid;
    details.submit = record.submit;
    details.eligible =
        std::clamp<Time>(record.eligible, record.submit, std::max<Time>(record.submit, job.start));
    details.user = record.user != nullptr ? record.user : user_name(record.uid);
    details.account = text(record.account);
    const std::string_view partitions = text(record.partition);
    details.partition = partitions.substr(0, partitions.find(','));
    details.qos = link_.qos_name(record.qosid);
    details.reservation = text(record.resv_name);
    details.wckey = wckey_name(text(record.wckey));
    details.time_limit = record.timelimit == INFINITE
                             ? kInfinity
                             : (record.timelimit < NO_VAL ? 60.0 * record.timelimit : 0);
    TraceJob submitted;
    read_submit_line(text(record.submit_line), submitted);
    details.interactive = submitted.interactive;
    return job;
  }

  Slurmdbd link_;
  TresNames tres_;
};

}  // namespace

std::unique_ptr<JobRecords> open_job_records(const TresNames& tres) {
  constexpr std::uint16_t kEnforceNoJobs = 1U << 5U;
  slurm_conf_t* loaded = nullptr;
  if (slurm_load_ctl_conf(0, &loaded) != SLURM_SUCCESS) return nullptr;
  const Reply<slurm_conf_t> conf(loaded, free_conf<slurm_conf_t>);
  if (!text(conf->accounting_storage_type).ends_with("slurmdbd") ||
      (conf->accounting_storage_enforce & kEnforceNoJobs) != 0) {
    return nullptr;
  }
  return std::make_unique<StoredJobs>(std::string(text(conf->cluster_name)), tres);
}

}  // namespace priority::inline live
