// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tune/journal.h"
#include "tune/listener.h"

namespace priority::tune {

/// Runs trials as a Slurm job array. Each task runs this same command again, finds its share of
/// the trials with assigned_trials(), and writes to the journal: the folder must be shared.
class JobArray {
 public:
  /// `options` go to sbatch after ours.
  JobArray(Journal& journal, std::size_t tasks, std::vector<std::string> options,
           TuneListener& listener);

  /// Returns when the journal has all the candidates, or the array has ended without some.
  /// Meanwhile it calls `tick` several times a second.
  Result<void> run(std::span<const Candidate> candidates, const std::function<void()>& tick);

  /// Cancels the array that run() is waiting for, if any.
  void cancel() const;

  /// Whether this process is one of the tasks.
  static bool is_task();
  /// In a task. It fails if the task read other input than the command that submitted it.
  static Result<std::vector<Candidate>> assigned_trials(const Journal& journal);

 private:
  Result<void> submit(std::span<const Candidate> candidates);
  [[nodiscard]] bool has_ended() const;
  [[nodiscard]] std::string explain_failure(std::size_t missing) const;

  Journal& journal_;
  std::size_t tasks_;
  std::vector<std::string> options_;
  TuneListener& listener_;
  std::string job_id_;
  std::string cluster_option_;  // if sbatch sent it to another cluster
};

}  // namespace priority::tune
