// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include "cli/output/csv_text.h"
#include "cli/output/replay/exports.h"
#include "cli/output/text.h"
#include "io/output_file.h"

namespace priority::cli {

Result<void> write_jobs_csv(const std::string& path, const Trace& trace,
                            std::span<const replay::ReplayOutcome> outcomes) {
  OutputFile file(path);
  file.write(
      "policy,job_id,user,account,partition,qos,cpus,submit,eligible,start,end,wait,run_time,"
      "bounded_slowdown,recorded_wait\n");
  for (const replay::ReplayOutcome& outcome : outcomes) {
    const replay::Workload& workload = *outcome.workload;
    const std::string policy = csv_text(outcome.name);
    const replay::Schedule record = as_recorded(workload);
    for (std::uint32_t i = 0; i < workload.jobs.size(); ++i) {
      const replay::Workload::Entry& job = workload.jobs[i];
      if (!workload.counts(job)) continue;
      const TraceJob& source = source_of(trace, job);
      const replay::JobTimeline timeline = outcome.schedule.of(workload, i);
      // A job that names no account was given its user's default one.
      const Tree& tree = *workload.context.tree;
      const std::string& account = source.account == 0 && workload.has_accounts
                                       ? tree[tree.find(job.association)].account
                                       : trace.accounts[source.account];
      file.write(fmt::format(
          "{},{},{},{},{},{},{},{},{},{},{},{},{},{:.4f},{}\n", policy, csv_text(source.id),
          csv_text(trace.users[source.user]), csv_text(account),
          csv_text(workload.placements[job.placement].partition->name),
          csv_text(trace.qos[source.qos]), workload.need(job).cpus, format_time(job.submit),
          format_time(timeline.eligible), format_time(timeline.start), format_time(timeline.end),
          timeline.wait(), timeline.run, bounded_slowdown(timeline),
          record.starts[i] == 0 ? "" : std::to_string(record.of(workload, i).wait())));
    }
  }
  return file.commit();
}

}  // namespace priority::cli
