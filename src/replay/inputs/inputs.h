// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "io/trace/trace_file.h"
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

/// The options that say where a ReplayInputs comes from.
struct StudyOptions {
  std::string trace;
  TraceOptions reading;
  std::string shares;
  std::vector<std::string> qos;
  std::int64_t cpus = kNotGiven;
  std::int64_t nodes = kNotGiven;
  std::int64_t gpus = kNotGiven;
  std::string memory;

  static constexpr std::int64_t kNotGiven = INT64_MIN;

  /// They point into this object.
  std::vector<Option> options();

  /// A contender for each of `confs`, or with none for the cluster's own slurm.conf.
  /// On failure it has told the user why.
  [[nodiscard]] tl::expected<ReplayInputs, Status> load(
      const Invocation& call, const std::vector<std::string>& confs) const;
};

/// The lines for --help that say how to get a trace.
std::string trace_help();

}  // namespace priority
