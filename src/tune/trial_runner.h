// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "replay/outcome.h"
#include "tune/job_array.h"

namespace priority::tune {

/// The policy of `workload` with a candidate's values.
std::shared_ptr<const Policy> policy_with(const replay::Workload& workload, const Search& search,
                                          const Candidate& candidate);

/// Gets trials done: from the journal, or else on threads or in a job array.
/// While it lives, Ctrl-C cancels the array and ends the process with a hint.
class TrialRunner {
 public:
  /// With no `array`, it uses threads. Its arguments must outlive it.
  TrialRunner(const replay::Workload& workload, const Search& search, Journal& journal,
              const replay::ReplayPlan& plan, JobArray* array, TuneListener& listener);
  TrialRunner(const TrialRunner&) = delete;
  TrialRunner& operator=(const TrialRunner&) = delete;
  ~TrialRunner();

  /// An Evaluate for Search::run(). The first candidate that it is given is the baseline.
  Result<std::vector<Figures>> evaluate(std::span<const Candidate> candidates);

  /// How many trials the journal had already.
  [[nodiscard]] std::size_t resumed() const { return resumed_; }

 private:
  void tick();

  const replay::Workload& workload_;
  const Search& search_;
  Journal& journal_;
  const replay::ReplayPlan& plan_;
  JobArray* array_;
  TuneListener& listener_;
  std::vector<Candidate> asked_;
  std::size_t resumed_ = 0;
};

/// Replays each candidate, and adds the means of its runs to the journal. An error is the
/// journal's.
Result<void> run_trials(const replay::Workload& workload, const Search& search,
                        std::span<const Candidate> candidates, Journal& journal,
                        const replay::ReplayPlan& plan, const std::function<void()>& tick = {});

}  // namespace priority::tune
