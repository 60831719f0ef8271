// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/replay/outcome_json.h"

#include <cmath>
#include <set>

namespace priority::cli {
namespace {

void write_summary(const replay::Summary& summary, JsonWriter& json) {
  for (const auto& [name, figure] : replay::kSummaryFigures) json.field(name, summary.*figure);
}

void write_with_spread(const replay::Summary& mean, const replay::Summary& spread,
                       JsonWriter& json) {
  write_summary(mean, json.field("jobs", mean.jobs));
  write_summary(spread, json.object("spread"));
  json.end();
}

void write_overall(const replay::Metrics& metrics, JsonWriter& json) {
  write_summary(metrics.overall, json);
  json.field("worst_account_wait", metrics.worst_account_wait).field("fairness", metrics.fairness);
}

void write_agreement(const replay::Agreement& agreement, JsonWriter& json) {
  json.field("mean_absolute_error", agreement.mean_absolute_error)
      .field("median_absolute_error", agreement.median_absolute_error)
      .field("correlation", agreement.correlation);
}

std::set<std::string> really_changed(std::span<const replay::WaitChange> changes) {
  std::set<std::string> names;
  for (const replay::WaitChange& each : changes) {
    if (each.beyond_spread) names.insert(each.name);
  }
  return names;
}

void write_groups(const replay::ReplayOutcome& outcome, const replay::ReplayOutcome* base,
                  JsonWriter& json) {
  const auto& [mean, spread] = outcome.metrics;
  std::set<std::string> changed;
  const auto write_verdict = [&](const std::string& name) {
    if (base != nullptr)
      json.object("beyond_spread").field("mean_wait", changed.contains(name)).end();
  };
  if (base != nullptr) changed = really_changed(changes_by_account(*base, outcome));
  json.array("accounts");
  for (std::size_t i = 0; i < mean.accounts.size(); ++i) {
    const replay::AccountSummary& account = mean.accounts[i];
    json.object().field(outcome.workload->has_accounts ? "account" : "user", account.name);
    write_with_spread(account.summary, spread.accounts[i].summary, json);
    write_verdict(account.name);
    json.field("usage", account.usage).field("shares", account.shares).end();
  }
  if (base != nullptr) changed = really_changed(changes_by_size(*base, outcome));
  json.end().array("sizes");
  for (std::size_t i = 0; i < mean.sizes.size(); ++i) {
    const replay::SizeSummary& size = mean.sizes[i];
    json.object().field("min_cpus", size.min_cpus).field("max_cpus", size.max_cpus);
    write_with_spread(size.summary, spread.sizes[i].summary, json);
    write_verdict(size.name());
    json.end();
  }
  json.end();
}

void write_differences(const replay::ReplayOutcome& base, const replay::ReplayOutcome& outcome,
                       JsonWriter& json) {
  json.field("comparison", describe_difference(base, outcome));
  json.field("who_loses", describe_losers(base, outcome)).object("beyond_spread");
  for (const auto& [name, figure] : replay::kSummaryFigures) {
    json.field(name, really_differs(base, outcome, figure));
  }
  json.end();
}

}  // namespace

void write_outcome(const replay::ReplayOutcome& outcome, JsonWriter& json,
                   const replay::ReplayOutcome* base) {
  const replay::Workload& workload = *outcome.workload;
  const auto& [mean, spread] = outcome.metrics;
  json.field("name", outcome.name).field("jobs", mean.overall.jobs);
  write_overall(mean, json);
  write_overall(spread, json.object("spread"));
  json.end().field("preemptions", std::llround(mean.preemptions));
  if (base != nullptr) write_differences(*base, outcome, json);
  json.field("cpus", workload.machine.total.cpus);
  json.field("begin", mean.begin).field("end", mean.end);
  json.field("skipped", workload.skipped.total()).object("skipped_by_reason");
  for (const Tally::Entry& entry : workload.skipped.entries) json.field(entry.reason, entry.count);
  json.end().object("settings");
  for (const auto& [key, value] : describe_settings(outcome.policy->settings())) {
    json.field(key, value);
  }
  write_groups(outcome, base, json.end());
  json.key("recorded");
  if (!outcome.recorded) {
    json.null();
    return;
  }
  write_overall(*outcome.recorded, json.object().field("jobs", outcome.recorded->overall.jobs));
  json.field("preemptions", std::llround(outcome.recorded->preemptions));
  write_agreement(outcome.agreement.mean, json);
  write_agreement(outcome.agreement.spread, json.object("spread"));
  json.end().end();
}

void write_trust(const replay::ReplayInputs& inputs, const std::optional<replay::Match>& match,
                 JsonWriter& json) {
  const replay::Workload& workload = inputs.policies[0].workload;
  json.field("scheduler", inputs.scheduler()).field("runs", inputs.runs);
  json.field("seed", static_cast<std::int64_t>(inputs.seed));
  json.field("not_modelled", inputs.not_modelled()).key("match");
  if (match) {
    json.object().field("policy", match->outcome->name).field("grade", match->grade_name());
    json.field("message", match->text).end();
  } else {
    json.null();
  }
  json.key("warm_up");
  if (workload.counted_from == 0) {
    json.null();
    return;
  }
  json.object().field("until", workload.counted_from).field("jobs", warm_up_jobs(workload));
  json.field("message", describe_warm_up(workload)).end();
}

}  // namespace priority::cli
