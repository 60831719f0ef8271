// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>

#include "cli/output/page/page.h"
#include "cli/output/replay/exports.h"
#include "cli/output/replay/outcome_json.h"
#include "cli/output/replay/outcome_text.h"

namespace priority::cli {
namespace {

// report.html with its style and scripts, put together by CMakeLists.txt.
constexpr char kReportPage[] =
#include "report_page.inc"
    ;

constexpr std::size_t kChartedAccounts = 60;

void write_history(const replay::ReplayOutcome& outcome, const replay::History& history,
                   JsonWriter& json) {
  json.object("history").array("times");
  for (std::size_t step = 0; step < replay::History::kSteps; ++step) {
    json.value(format_time(history.start_of(step)));
  }
  json.end().field("step", history.start_of(1) - history.start_of(0));
  json.field("hours", history.hours()).array("accounts");
  const auto& accounts = outcome.metrics.mean.accounts;
  for (const auto& account :
       std::span(accounts).first(std::min(accounts.size(), kChartedAccounts))) {
    json.object()
        .field("name", account.name)
        .field("usage", history.usage(account.position))
        .field("factor", history.factor(account.position))
        .end();
  }
  json.end().end();
}

// What the charts of the match show: each account's recorded wait, and a sample of the jobs.
void write_record(const replay::Match& match, JsonWriter& json) {
  constexpr std::size_t kChartedJobs = 1500;
  const replay::Workload& workload = *match.outcome->workload;
  json.object("record").array("accounts");
  for (const replay::AccountSummary& account : match.recorded->accounts) {
    json.object().field("name", account.name).field("mean_wait", account.summary.mean_wait).end();
  }
  json.end().array("waits");
  const replay::Schedule record = as_recorded(workload);
  const std::size_t stride = match.recorded->overall.jobs / kChartedJobs + 1;
  for (std::uint32_t at = 0; at < workload.jobs.size(); at += stride) {
    if (record.starts[at] == 0 || !workload.counts(workload.jobs[at])) continue;
    json.array().value(record.of(workload, at).wait());
    json.value(match.outcome->schedule.of(workload, at).wait()).end();
  }
  json.end().end();
}

}  // namespace

Result<void> write_report(const std::string& path, const replay::ReplayInputs& study,
                          std::span<const replay::ReplayOutcome> outcomes,
                          const std::optional<replay::Match>& match) {
  JsonWriter json;
  json.object().field("trace", study.trace_name).field("warnings", study.warnings);
  write_trust(study, match, json);
  json.field("shares_assumed", study.policies[0].workload.shares_assumed);
  json.field("method", describe_runs(outcomes[0]));
  json.field("noise_factor", replay::noise_between(1, 0, outcomes[0].runs));
  if (match) {
    write_record(*match, json);
  } else {
    json.field("unchecked", why_no_match(outcomes[0]));
  }
  json.array("policies");
  for (const replay::ReplayOutcome& outcome : outcomes) {
    write_outcome(outcome, json.object(), &outcome == outcomes.data() ? nullptr : outcomes.data());
    if (outcome.history) write_history(outcome, *outcome.history, json);
    json.end();
  }
  return write_page(path, {kReportPage, sizeof kReportPage - 1}, json);
}

}  // namespace priority::cli
