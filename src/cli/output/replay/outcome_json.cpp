// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/replay/outcome_json.h"

namespace priority {
namespace {

void write_summary(const Summary& summary, JsonWriter& json) {
  json.field("jobs", summary.jobs)
      .field("mean_wait", summary.mean_wait)
      .field("median_wait", summary.median_wait)
      .field("p95_wait", summary.p95_wait)
      .field("max_wait", summary.max_wait)
      .field("mean_bounded_slowdown", summary.mean_bounded_slowdown)
      .field("utilization", summary.utilization);
}

}  // namespace

void write_outcome(const ReplayOutcome& outcome, JsonWriter& json) {
  const Workload& workload = *outcome.workload;
  const Metrics& metrics = outcome.metrics;
  json.field("name", outcome.name);
  write_summary(metrics.overall, json);
  json.field("worst_account_wait", metrics.worst_account_wait);
  json.field("cpus", workload.machine.total.cpus);
  json.field("begin", metrics.begin).field("end", metrics.end);
  json.field("skipped", workload.skipped.total()).object("skipped_by_reason");
  for (const Tally::Entry& entry : workload.skipped.entries) json.field(entry.reason, entry.count);
  json.end().object("settings");
  for (const auto& [key, value] : describe_settings(outcome.policy->settings())) {
    json.field(key, value);
  }
  json.end().array("accounts");
  for (const AccountSummary& account : metrics.accounts) {
    json.object().field(workload.has_accounts ? "account" : "user", account.name);
    write_summary(account.summary, json);
    json.field("usage", account.usage).field("shares", account.shares).end();
  }
  json.end().array("sizes");
  for (const SizeSummary& size : metrics.sizes) {
    json.object().field("min_cpus", size.min_cpus).field("max_cpus", size.max_cpus);
    write_summary(size.summary, json);
    json.end();
  }
  json.end().key("recorded");
  if (!outcome.agreement) {
    json.null();
    return;
  }
  write_summary(outcome.agreement->recorded, json.object());
  json.field("mean_absolute_error", outcome.agreement->mean_absolute_error)
      .field("median_absolute_error", outcome.agreement->median_absolute_error)
      .field("correlation", outcome.agreement->correlation)
      .end();
}

}  // namespace priority
