// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/tuner.h"

#include <algorithm>
#include <optional>

#include "replay/capacity.h"
#include "tune/fingerprint.h"
#include "tune/trial_runner.h"

namespace priority::tune {
namespace {

// The trials to make on the earlier jobs. The command and each task of its arrays work out the
// same.
struct Training {
  Training(const replay::ReplayInputs& inputs, const TuneOptions& options, Time split)
      : earlier(inputs.policies[0].workload.between(0, split)),
        plan{.runs = inputs.runs,
             .seed = inputs.seed,
             .threads = options.threads,
             .compares_with_record = false},
        judged(judge_ranges(earlier, options.search.ranges)),
        search{judged.ranges, options.search.goal, options.search.trials, options.search.seed},
        id(fingerprint(earlier, search.ranges, plan)),
        journal(options.state.empty() ? "spolicy-tune-" + id : options.state, id,
                search.goal.uses("fairness")) {}

  replay::Workload earlier;
  replay::ReplayPlan plan;
  Judged judged;
  Search search;
  std::string id;
  Journal journal;
};

class Tuner {
 public:
  Tuner(const replay::ReplayInputs& inputs, const TuneOptions& options, TuneListener& listener,
        Time split)
      : inputs_(inputs), options_(options), listener_(listener), training_(inputs, options, split) {
    result_.search = options.search;
    result_.split = split;
    result_.left_alone = training_.judged.left_alone;
    current_ = training_.search.candidate_of(training_.earlier.context.policy->settings());
  }

  Result<TuneResult> run() && {
    if (auto opened = training_.journal.open(); !opened) {
      if (options_.tasks > 0 || !options_.state.empty()) return failure(opened.error());
      listener_.warning(opened.error() + "; to be able to resume, give --state");
    }
    listener_.step("replaying the current settings");
    const replay::ReplayOutcome baseline = on_earlier_jobs(current_);
    result_.earlier_jobs = baseline.metrics.mean.overall.jobs;
    result_.training.first = result_.training.second = figures_of(baseline.metrics.mean);
    std::optional<Candidate> winner;
    if (const auto idle = why_too_idle(training_.earlier, baseline.schedule)) {
      for (const Range& range : training_.judged.ranges) leave_alone(range, *idle);
    } else if (!training_.search.ranges.empty()) {
      const auto trials = run_search();
      if (!trials) return failure(trials.error());
      if (trials->size() > 1 && improves((*trials)[1].figures))
        winner = simplify((*trials)[1].candidate);
    }
    check_on_later_jobs(winner);
    if (options_.state.empty()) training_.journal.remove();
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool improves(const Figures& figures) const {
    return training_.search.goal.improves(figures, result_.training.first);
  }

  void leave_alone(const Range& range, const std::string& reason) {
    result_.left_alone.push_back({std::string(range.key()), reason});
  }

  [[nodiscard]] replay::ReplayOutcome outcome_of(const replay::Workload& workload,
                                                 const Candidate& candidate) const {
    return {candidate == current_ ? "current" : "best trial", &workload,
            policy_with(workload, training_.search, candidate)};
  }

  [[nodiscard]] replay::ReplayOutcome on_earlier_jobs(const Candidate& candidate) const {
    replay::ReplayOutcome outcome = outcome_of(training_.earlier, candidate);
    run_outcomes({&outcome, 1}, training_.plan);
    return outcome;
  }

  Result<std::vector<Trial>> run_search() {
    result_.notes = training_.judged.notes;
    training_.journal.refresh();
    JobArray array(training_.journal, options_.tasks, options_.sbatch_options, listener_);
    TrialRunner runner(training_.earlier, training_.search, training_.journal, training_.plan,
                       options_.tasks > 0 ? &array : nullptr, listener_);
    auto trials = training_.search.run(
        current_, [&](auto candidates) { return runner.evaluate(candidates); });
    if (trials) result_.trials = trials->size() - 1;
    result_.resumed = runner.resumed();
    return trials;
  }

  // A search moves every setting, those that do not matter too. So each is put back in turn, and
  // stays back unless that costs more than the noise.
  std::optional<Candidate> simplify(Candidate winner) {
    listener_.step("seeing which of the changes matter");
    const auto& ranges = training_.search.ranges;
    const replay::ReplayOutcome best = on_earlier_jobs(winner);
    result_.training.second = figures_of(best.metrics.mean);
    const Goal& goal = training_.search.goal;
    const double lowest = goal.cost(result_.training.second, result_.training.first).second;
    const double spread = figures_of(best.metrics.spread)[goal.objective];
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      Candidate simpler = winner;
      simpler[i] = current_[i];
      if (simpler == winner || simpler == current_) continue;
      const Figures figures = figures_of(on_earlier_jobs(simpler).metrics.mean);
      if (!improves(figures) || goal.cost(figures, result_.training.first).second > lowest + spread)
        continue;
      winner = std::move(simpler);
      result_.training.second = figures;
      leave_alone(ranges[i], "the best trial does as well with its current value");
    }
    if (improves(result_.training.second)) return winner;
    result_.training.second = result_.training.first;
    return std::nullopt;
  }

  // Only the winner is checked: to choose among several here would be to tune on these jobs too.
  // The whole trace is replayed, so the later jobs meet the queue and the usage that the earlier
  // left.
  void check_on_later_jobs(const std::optional<Candidate>& winner) {
    listener_.step("checking on the later jobs");
    const replay::Workload& whole = inputs_.policies[0].workload;
    replay::ReplayPlan plan = training_.plan;
    plan.compares_with_record = true;
    plan.period = {result_.split};
    auto& outcomes = result_.outcomes = {outcome_of(whole, current_)};
    if (!winner) return run_outcomes(outcomes, plan);
    outcomes.push_back(outcome_of(whole, *winner));
    const Stretches stretches(whole, replay::replay(whole, outcomes[0].policy, {plan.seed_of(0)}),
                              result_.split);
    plan.parts = stretches.all;
    run_outcomes(outcomes, plan);
    try_resized_machines(inputs_, outcomes, plan);
    result_.evidence =
        Evidence::weigh(result_.search.goal, outcomes[0], outcomes[1], stretches, result_.training);
  }

  const replay::ReplayInputs& inputs_;
  const TuneOptions& options_;
  TuneListener& listener_;
  Training training_;
  Candidate current_;
  TuneResult result_;
};

}  // namespace

Result<TuneResult> tune(const replay::ReplayInputs& inputs, const TuneOptions& options,
                        TuneListener& listener) {
  return split_time(inputs.policies[0].workload, options.train).and_then([&](Time split) {
    return Tuner(inputs, options, listener, split).run();
  });
}

Result<void> run_array_task(const replay::ReplayInputs& inputs, const TuneOptions& options) {
  const auto split = split_time(inputs.policies[0].workload, options.train);
  if (!split) return failure(split.error());
  Training training(inputs, options, *split);
  Journal& journal = training.journal;
  const auto candidates = JobArray::assigned_trials(journal);
  if (!candidates) return failure(candidates.error());
  for (const Candidate& each : *candidates) {
    if (each.size() != training.search.ranges.size())
      return failure("the list of trials is damaged");
  }
  if (auto opened = journal.open(); !opened) return opened;
  journal.refresh();  // it may have been requeued
  return run_trials(training.earlier, training.search, journal.missing(*candidates), journal,
                    training.plan);
}

}  // namespace priority::tune
