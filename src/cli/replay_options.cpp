// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay_options.h"

#include "cli/output/progress.h"
#include "io/output_file.h"
#include "site/files/confs.h"
#include "site/files/site_folder.h"

namespace priority::cli {

std::vector<Option> trace_options(replay::ReplayRequest& request) {
  return {
      {"TRACE", "FILE",
       "A folder from 'spolicy collect'; or output of sacct -P, or Standard Workload Format, which "
       "may be gzipped or -",
       &request.trace},
      {"--columns", "LIST", "sacct's columns, for a trace with no header",
       &request.reading.columns},
      {"--delimiter", "TEXT", "What separates sacct's values, if it is not found",
       &request.reading.delimiter},
      {"--cluster", "NAME", "Take only this cluster's jobs", &request.reading.cluster},
      {"--shares", "FILE",
       "Accounts, QOS and limits from 'sacctmgr dump', 'sacctmgr -P show qos', 'sacctmgr -P show "
       "assoc' or 'sshare -aP'; may be repeated. Default: equal shares",
       &request.shares},
  };
}

std::vector<Option> replay_options(replay::ReplayRequest& request) {
  std::vector<Option> options = trace_options(request);
  const std::vector<Option> of_replay{
      {"--qos", "NAME=PRIORITY[:FACTOR]", "A QOS's priority and usage factor; may be repeated",
       &request.qos},
      {"--cpus", "N", "One machine of N CPUs, in place of slurm.conf's nodes", &request.cpus},
      {"--nodes", "N", "With --cpus: its nodes, for the job size factor", &request.nodes},
      {"--gpus", "N", "With --cpus: its GPUs; default: no limit", &request.gpus},
      {"--memory", "SIZE", "With --cpus: its memory, such as 4T; default: no limit",
       &request.memory},
      {"--scheduler", "slurm|easy",
       "The model; default: slurm for an sacct trace on slurm.conf's nodes", &request.scheduler},
      {"--runs", "N", "Seeded replays of each policy; default: 8, or 1 under easy", &request.runs},
      {"--seed", "N", "Another number gives other replays, and in tune other trials; default: 1",
       &request.seed},
      {"--warm-up", "DURATION",
       "Leave the first jobs out of the figures, as in 2d; default: only if the trace begins on a "
       "busy machine",
       &request.warm_up},
  };
  options.insert(options.end(), of_replay.begin(), of_replay.end());
  return options;
}

Result<void> check_outputs(const replay::ReplayRequest& request,
                           const std::vector<std::string>& outputs) {
  std::vector<std::string> taken = request.confs;
  taken.insert(taken.end(), request.shares.begin(), request.shares.end());
  taken.insert(taken.end(), {request.trace, find_slurm_conf().value_or("")});
  if (const auto folder = site::SiteFolder::open(request.trace)) {
    taken.insert(taken.end(), folder->accounts.begin(), folder->accounts.end());
    taken.insert(taken.end(), {folder->trace, folder->conf});
  }
  for (const std::string& path : outputs) {
    if (path.empty()) continue;
    if (path == "-") return failure("for standard output, write /dev/stdout");
    if (auto checked = OutputFile::check(path, taken); !checked) return checked;
    taken.push_back(path);
  }
  return {};
}

tl::expected<replay::ReplayInputs, Status> load_or_report(const replay::ReplayRequest& request,
                                                          const Invocation& call) {
  auto inputs = [&] {
    Progress progress;
    progress.begin("reading " + site::last_part_of(request.trace));
    return load_inputs(request);
  }();
  if (inputs) return std::move(*inputs);
  const replay::LoadFailure& why = inputs.error();
  return tl::unexpected(call.fail(why.errors, why.bad_call ? Status::kBadCall : Status::kBadInput));
}

}  // namespace priority::cli
