// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "io/conf/slurm_conf.h"
#include "replay/inputs/request.h"
#include "replay/workload.h"

namespace priority {

/// One policy on its machine, with the trace's jobs.
struct Contender {
  std::string name;
  Workload workload;

  [[nodiscard]] const Policy& policy() const { return *workload.context.policy; }
};

/// What `simulate` and `tune` read.
struct ReplayInputs {
  std::string trace_name;
  Trace trace;
  std::vector<Contender> contenders;
  std::vector<std::string> warnings;  ///< each once

  void warn(const std::string& text);
};

struct LoadFailure {
  std::vector<Finding> errors;
  bool bad_call = false;  ///< the fault is in the options, not in a file
};

tl::expected<ReplayInputs, LoadFailure> load_inputs(const ReplayRequest& request);

}  // namespace priority
