// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/trial_runner.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <utility>

#include "replay/parallel.h"

namespace priority::tune {
namespace {

constexpr std::array kStopSignals{SIGINT, SIGTERM};
std::atomic<int> stop_signal = 0;

void note_stop_signal(int number) { stop_signal = number; }

}  // namespace

std::shared_ptr<const Policy> policy_with(const replay::Workload& workload, const Search& search,
                                          const Candidate& candidate) {
  const Policy& policy = *workload.context.policy;
  // No weight or duration can keep a policy from compiling.
  return Policy::compile(search.apply(policy.settings(), candidate), policy.tres()).value();
}

Result<void> run_trials(const replay::Workload& workload, const Search& search,
                        std::span<const Candidate> candidates, Journal& journal,
                        const replay::ReplayPlan& plan, const std::function<void()>& tick) {
  const std::size_t runs = plan.distinct_runs(workload);
  std::vector<Result<void>> saved(candidates.size());
  std::vector<std::vector<replay::Metrics>> measured(candidates.size(),
                                                     std::vector<replay::Metrics>(runs));
  std::vector<std::atomic<std::size_t>> finished(candidates.size());
  const auto work = [&](std::size_t task) {
    const std::size_t i = task / runs;
    const auto policy = policy_with(workload, search, candidates[i]);
    measured[i][task % runs] =
        measure(workload, replay::replay(workload, policy, {plan.seed_of(task % runs)}));
    if (++finished[i] < runs) return;
    saved[i] = journal.add(
        {candidates[i], figures_of(replay::average(std::exchange(measured[i], {})).mean)});
  };
  replay::run_in_parallel(candidates.size() * runs, threads_for(workload, plan.threads), work,
                          tick);
  const auto failed = std::find_if(saved.begin(), saved.end(), [](auto& each) { return !each; });
  return failed == saved.end() ? Result<void>() : *failed;
}

TrialRunner::TrialRunner(const replay::Workload& workload, const Search& search, Journal& journal,
                         const replay::ReplayPlan& plan, JobArray* array, TuneListener& listener)
    : workload_(workload),
      search_(search),
      journal_(journal),
      plan_(plan),
      array_(array),
      listener_(listener) {
  for (const int number : kStopSignals) std::signal(number, note_stop_signal);
}

TrialRunner::~TrialRunner() {
  for (const int number : kStopSignals) std::signal(number, SIG_DFL);
}

void TrialRunner::tick() {
  if (const int number = stop_signal; number != 0) {
    if (array_ != nullptr) array_->cancel();
    listener_.notice("stopped; the same command resumes from " + journal_.folder());
    // Each finished trial is on disk, so there is nothing to wait for.
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
  // The baseline is no trial.
  const std::size_t done =
      std::max<std::size_t>(asked_.size() - journal_.missing(asked_).size(), 1) - 1;
  listener_.progress(done, resumed_, search_.trials);
}

Result<std::vector<Figures>> TrialRunner::evaluate(std::span<const Candidate> candidates) {
  const std::vector<Candidate> missing = journal_.missing(candidates);
  const bool had_baseline = asked_.empty() && journal_.find(candidates[0]);
  resumed_ += candidates.size() - missing.size() - (had_baseline ? 1 : 0);
  asked_.insert(asked_.end(), candidates.begin(), candidates.end());
  const auto on_tick = [this] { tick(); };
  if (array_ == nullptr) {
    const auto saved = run_trials(workload_, search_, missing, journal_, plan_, on_tick);
    if (!saved) listener_.warning(saved.error() + "; later trials cannot be resumed");
  } else if (!missing.empty()) {
    if (const auto done = array_->run(missing, on_tick); !done) return failure(done.error());
  }
  tick();
  std::vector<Figures> figures;
  for (const Candidate& each : candidates)
    figures.push_back(journal_.find(each).value_or(Figures()));
  return figures;
}

}  // namespace priority::tune
