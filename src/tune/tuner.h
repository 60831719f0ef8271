// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "replay/inputs/inputs.h"
#include "tune/listener.h"
#include "tune/result.h"

namespace priority::tune {

struct TuneOptions {
  Search search;
  double train = 0.7;
  std::size_t threads = 1;
  std::string state;      ///< empty: a folder in the working one, removed at the end
  std::size_t tasks = 0;  ///< the most in a job array; 0 runs the trials here
  std::vector<std::string> sbatch_options{};
};

/// Searches on the earlier jobs of the first contender, and checks the winner on the later ones.
/// The result points into `inputs`.
Result<TuneResult> tune(const replay::ReplayInputs& inputs, const TuneOptions& options,
                        TuneListener& listener);

/// In a task of tune()'s job array: does that task's trials.
Result<void> run_array_task(const replay::ReplayInputs& inputs, const TuneOptions& options);

}  // namespace priority::tune
