// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/conf/slurm_conf.h"
#include "replay/inputs/request.h"
#include "replay/workload.h"

namespace priority::replay {

/// One policy on its machine, with the trace's jobs.
struct ComparedPolicy {
  std::string name;
  Workload workload;
  ReplaySetup site{};  ///< what the workload was fitted to

  [[nodiscard]] const Policy& policy() const { return *workload.context.policy; }
};

/// What `simulate` and `tune` read.
struct ReplayInputs {
  std::string trace_name;
  Trace trace;
  std::vector<ComparedPolicy> policies;
  std::optional<std::size_t> own;  ///< the policy that the site is taken to have run under
  std::size_t runs = 1;
  std::uint64_t seed = 1;
  std::vector<std::string> warnings;  ///< each once

  void warn(const std::string& text);
  [[nodiscard]] std::string_view scheduler() const {
    return policies[0].workload.slurm ? "slurm" : "easy";
  }
  /// Of all the policies, each once.
  [[nodiscard]] std::vector<std::string> not_modelled() const;
};

struct LoadFailure {
  std::vector<Finding> errors;
  bool bad_call = false;  ///< the fault is in the options, not in a file
};

/// Reads and fits all that the request names. With a folder, its slurm.conf stands for the
/// cluster's, and its accounts come before those of --shares.
tl::expected<ReplayInputs, LoadFailure> load_inputs(const ReplayRequest& request);

}  // namespace priority::replay
