// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay_options.h"

#include <fmt/format.h>

namespace priority {

std::vector<Option> replay_options(ReplayRequest& request) {
  return {
      {"TRACE", "FILE", "Output of sacct -P, or Standard Workload Format; may be gzipped or -",
       &request.trace},
      {"--columns", "LIST", "sacct's columns, for a trace with no header",
       &request.reading.columns},
      {"--delimiter", "TEXT", "What separates sacct's values, if it is not found",
       &request.reading.delimiter},
      {"--cluster", "NAME", "Take only this cluster's jobs", &request.reading.cluster},
      {"--shares", "FILE", "Accounts and shares from 'sacctmgr dump'; default: equal shares",
       &request.shares},
      {"--qos", "NAME=PRIORITY[:FACTOR]", "A QOS's priority and usage factor; may be repeated",
       &request.qos},
      {"--cpus", "N", "One machine of N CPUs, in place of slurm.conf's nodes", &request.cpus},
      {"--nodes", "N", "With --cpus: its nodes, for the job size factor", &request.nodes},
      {"--gpus", "N", "With --cpus: its GPUs; default: no limit", &request.gpus},
      {"--memory", "SIZE", "With --cpus: its memory, such as 4T; default: no limit",
       &request.memory},
  };
}

tl::expected<ReplayInputs, Status> load_or_report(const ReplayRequest& request,
                                                  const Invocation& call) {
  return load_inputs(request).map_error([&](const LoadFailure& why) {
    return call.fail(why.errors, why.bad_call ? Status::kBadCall : Status::kBadInput);
  });
}

std::string trace_help() {
  return fmt::format("  {} > trace.txt\n  sacctmgr dump CLUSTER file=shares.cfg\n", kSacctCommand);
}

}  // namespace priority
