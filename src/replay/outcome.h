// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "replay/history.h"
#include "replay/spread.h"

namespace priority::replay {

/// How to replay each of several policies.
struct ReplayPlan {
  std::size_t runs = 1;
  std::uint64_t seed = 1;
  std::size_t threads = 1;
  Period period{};              ///< what to measure
  std::vector<Period> parts{};  ///< what else to measure, each apart
  bool keeps_history = false;
  bool compares_with_record = true;
  std::atomic<std::uint64_t>* started = nullptr;  ///< counts jobs as they start
  std::function<void()> tick{};                   ///< called several times a second

  /// The easy model gives the same each time, so one of its runs stands for all.
  [[nodiscard]] std::size_t distinct_runs(const Workload& workload) const {
    return workload.slurm ? runs : 1;
  }
  [[nodiscard]] std::uint64_t seed_of(std::size_t run) const { return (seed << 20U) + run; }
};

/// A workload, replayed under a policy and measured. The workload must outlive it.
struct ReplayOutcome {
  std::string name;
  const Workload* workload = nullptr;
  std::shared_ptr<const Policy> policy;

  std::size_t runs = 0;  ///< distinct ones
  Schedule schedule{};   ///< of the first run, as is the history
  std::optional<History> history{};
  Averaged<Metrics> metrics{};
  /// On a larger machine and on a smaller, where try_resized_machines() could.
  std::array<std::optional<Averaged<Metrics>>, 2> resized{};
  std::vector<Metrics> parts{};  ///< the means
  /// What really happened to the same jobs, if the trace says, and how close the replays are.
  std::optional<Metrics> recorded{};
  Averaged<Agreement> agreement{};

  [[nodiscard]] Averaged<double> figure(double Summary::*which) const {
    return {metrics.mean.overall.*which, metrics.spread.overall.*which};
  }
  /// A sentence for each formula that lacked a value.
  [[nodiscard]] std::vector<std::string> warnings() const;
};

/// Fills in each outcome from its first three members. Runs and policies share the threads.
void run_outcomes(std::span<ReplayOutcome> outcomes, const ReplayPlan& plan);

/// Each replay under way takes some 60 bytes a job, so a very long trace gets fewer threads.
std::size_t threads_for(const Workload& workload, std::size_t most);

}  // namespace priority::replay
