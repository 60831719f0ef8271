// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/outcome.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/format.h"
#include "replay/parallel.h"

namespace priority::replay {

namespace {

// What the runs of one outcome measured.
struct RunResults {
  Schedule record;
  std::vector<Metrics> metrics;  // by run
  std::vector<Agreement> agreements;
  std::vector<std::vector<Metrics>> parts;  // by part, then run
};

void run_once(ReplayOutcome& outcome, const ReplayPlan& plan, std::size_t run,
              RunResults& results) {
  const Workload& workload = *outcome.workload;
  ReplayOptions options{plan.seed_of(run), {}, plan.started};
  History* const history =
      run == 0 && plan.keeps_history ? &outcome.history.emplace(workload) : nullptr;
  if (history != nullptr) {
    options.observe = [=](const Snapshot& seen) { return history->observe(seen); };
  }
  Schedule schedule = replay(workload, outcome.policy, options);
  results.metrics[run] = measure(workload, schedule, plan.period);
  for (std::size_t i = 0; i < plan.parts.size(); ++i) {
    results.parts[i][run] = measure(workload, schedule, plan.parts[i]);
  }
  if (outcome.recorded) {
    results.agreements[run] = compare_with_record(workload, schedule, results.record, plan.period);
  }
  if (history != nullptr) history->add_usage(workload, schedule);
  if (run == 0) outcome.schedule = std::move(schedule);
}

}  // namespace

void run_outcomes(std::span<ReplayOutcome> outcomes, const ReplayPlan& plan) {
  std::vector<RunResults> results(outcomes.size());
  std::vector<std::pair<std::size_t, std::size_t>> tasks;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    ReplayOutcome& outcome = outcomes[i];
    const std::size_t runs = outcome.runs = plan.distinct_runs(*outcome.workload);
    results[i] = {{},
                  std::vector<Metrics>(runs),
                  std::vector<Agreement>(runs),
                  {plan.parts.size(), std::vector<Metrics>(runs)}};
    for (std::size_t run = 0; run < runs; ++run) tasks.emplace_back(i, run);
    if (!plan.compares_with_record) continue;
    results[i].record = as_recorded(*outcome.workload);
    Metrics recorded = measure(*outcome.workload, results[i].record, plan.period);
    if (recorded.overall.jobs > 0) outcome.recorded = std::move(recorded);
  }
  const auto work = [&](std::size_t task) {
    const auto [i, run] = tasks[task];
    run_once(outcomes[i], plan, run, results[i]);
  };
  run_in_parallel(tasks.size(), threads_for(*outcomes[0].workload, plan.threads), work, plan.tick);
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    outcomes[i].metrics = average(results[i].metrics);
    outcomes[i].agreement = average(results[i].agreements);
    for (const auto& runs : results[i].parts) outcomes[i].parts.push_back(average(runs).mean);
  }
}

std::size_t threads_for(const Workload& workload, std::size_t most) {
  constexpr std::size_t kJobsAtOnce = 10'000'000;
  return std::clamp<std::size_t>(kJobsAtOnce / (workload.jobs.size() + 1), 1, most);
}

std::vector<std::string> ReplayOutcome::warnings() const {
  std::vector<std::string> sentences;
  for (std::size_t column = 0; column < kColumns; ++column) {
    if (schedule.gaps[column] == 0) continue;
    sentences.push_back(fmt::format("{}: {}: the formula had no value for {}, and counted as 0",
                                    name, kColumnNames[column],
                                    count_of(schedule.gaps[column], "job")));
  }
  return sentences;
}

}  // namespace priority::replay
