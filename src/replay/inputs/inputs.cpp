// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/inputs/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "analysis/live_comparison.h"
#include "io/conf/sacctmgr_dump.h"
#include "io/conf/values.h"
#include "io/trace/sacct_values.h"
#include "priority/text.h"

namespace priority {
namespace {

constexpr std::int64_t kLargestMachine = 1'000'000'000;

Result<Qos> parse_qos_option(std::string_view text) {
  const auto sides = split(text, '=');
  const auto numbers = split(sides.size() == 2 ? sides[1] : "", ':');
  const double priority = numbers.empty() ? -1 : parse_number(numbers[0]).value_or(-1);
  const double factor = numbers.size() < 2 ? 1 : parse_number(numbers[1]).value_or(-1);
  if (numbers.size() > 2 || std::min(priority, factor) < 0 || priority != std::floor(priority) ||
      std::max(priority, factor) > kMaxPriority) {
    return failure("--qos " + quote(text) + " is not NAME=PRIORITY or NAME=PRIORITY:USAGE_FACTOR");
  }
  return Qos{0, std::string(sides[0]), static_cast<std::uint32_t>(priority), factor};
}

// In MB. 4T, 4TB and 4TiB are the same, as Slurm counts in powers of two.
std::optional<std::uint64_t> parse_memory_option(const std::string& text) {
  std::string amount = lower(text);
  const std::size_t unit = amount.find_first_of("kmgtp");
  const std::string rest = unit == std::string::npos ? "" : amount.substr(unit + 1);
  if (rest == "b" || rest == "ib") amount.resize(unit + 1);
  return parse_count(amount, true);
}

Result<void> check_call(const StudyOptions& options, const std::vector<std::string>& confs) {
  if (options.trace.empty()) {
    return failure(fmt::format("no TRACE given; to write one, run: {} > trace.txt", kSacctCommand));
  }
  const auto from_input = std::count(confs.begin(), confs.end(), "-") +
                          (options.trace == "-" ? 1 : 0) + (options.shares == "-" ? 1 : 0);
  if (from_input > 1) return failure("only one file can be standard input");
  for (const auto& [name, value] :
       {std::pair{"--cpus", options.cpus}, {"--nodes", options.nodes}, {"--gpus", options.gpus}}) {
    if (value != StudyOptions::kNotGiven && (value < 1 || value > kLargestMachine)) {
      return failure(fmt::format("{} must be from 1 to {}", name, kLargestMachine));
    }
  }
  if (!options.memory.empty() && parse_memory_option(options.memory).value_or(0) == 0) {
    return failure("--memory " + quote(options.memory) + " is not an amount like 512G");
  }
  if (options.cpus == StudyOptions::kNotGiven &&
      (options.nodes > 0 || options.gpus > 0 || !options.memory.empty())) {
    return failure("--nodes, --gpus and --memory go with --cpus");
  }
  for (const std::string& text : options.qos) {
    if (const auto qos = parse_qos_option(text); !qos) return failure(qos.error());
  }
  return {};
}

Result<Accounting> load_accounting(const StudyOptions& options) {
  Result<Accounting> accounting = Accounting{};
  if (!options.shares.empty()) accounting = open_bytes(options.shares).and_then(read_sacctmgr_dump);
  if (!accounting) return failure(options.shares + ": " + accounting.error());
  auto& known = accounting->qos;
  for (const std::string& text : options.qos) {
    const Qos given = parse_qos_option(text).value();
    std::erase_if(known,
                  [&](const Qos& qos) { return equals_ignoring_case(qos.name, given.name); });
    known.push_back(given);
  }
  for (std::uint32_t i = 0; i < known.size(); ++i) known[i].id = i + 1;
  return accounting;
}

// A fragment's PartitionName=DEFAULT is meant to stand above the partitions that it goes on top of.
void inherit_default_billing(const SlurmConf& base, SlurmConf& conf) {
  const std::string& before = base.partition_defaults.billing_weights;
  for (std::size_t at = 0; !conf.whole && at < base.partitions.size(); ++at) {
    std::string& weights = conf.partitions[at].billing_weights;
    if (weights == before) weights = conf.partition_defaults.billing_weights;
  }
}

// A fragment goes on top of the first file if that is whole, else of the cluster's slurm.conf.
// Fragments do not pass their settings on to each other, but the first lends its machine.
std::vector<SlurmConf> read_confs(const std::vector<std::string>& paths,
                                  const std::vector<std::string>& overrides) {
  const std::string own = find_slurm_conf().value_or("");
  if (paths.empty()) return {read_slurm_conf(own, overrides)};
  SlurmConf base = read_slurm_conf(own);
  const std::vector<Finding> unread = std::exchange(base.errors, {});
  std::vector<SlurmConf> confs;
  for (const std::string& path : paths) {
    confs.push_back(read_slurm_conf(path, overrides, base));
    inherit_default_billing(base, confs.back());
    if (confs.size() > 1) continue;
    SlurmConf& first = confs[0];
    if (first.whole) {
      base = first;
      base.errors.clear();
      continue;
    }
    if (first.nodes.size() > base.nodes.size() ||
        first.partitions.size() > base.partitions.size()) {
      base.nodes = first.nodes;
      base.partitions = first.partitions;
      base.select_parameters = first.select_parameters;
      base.tres = first.tres;
      base.tres_known = first.tres_known;
    }
    first.warnings.insert(first.warnings.end(), unread.begin(), unread.end());
  }
  return confs;
}

void describe_hardware(const SlurmConf& conf, Site& site) {
  // Slurm's default of 1 MB says that the node's memory was left out.
  const bool counts_memory =
      lower(conf.select_parameters).find("memory") != std::string::npos &&
      std::all_of(conf.nodes.begin(), conf.nodes.end(), [](auto& node) { return node.memory > 1; });
  const auto bounded = [](std::uint64_t count) {
    return static_cast<std::int64_t>(std::min<std::uint64_t>(count, kLargestMachine));
  };
  for (const ConfNode& node : conf.nodes) {
    Amount& amount = site.nodes.emplace_back();
    amount.cpus = bounded(node.cpus);
    amount.memory = counts_memory ? bounded(node.memory) : 0;
    for (const auto& [name, count] : node.gres) {
      if (name == "gres/gpu") amount.gpus += bounded(count);
    }
  }
  for (const ConfPartition& partition : conf.partitions) site.members.push_back(partition.nodes);
  if (!site.members.empty()) return;
  Amount all;
  for (const Amount& node : site.nodes) all += node;
  site.nodes = {all};
}

// Where all partitions share one machine, slurm.conf need not list them.
void add_partitions_of(const Trace& trace, SlurmConf& conf) {
  const bool has_default = !conf.partitions.empty();
  std::set<std::string> known;
  for (const ConfPartition& partition : conf.partitions) known.insert(lower(partition.name));
  for (const std::string& name : trace.partitions) {
    if ((name.empty() && has_default) || known.contains(lower(name))) continue;
    ConfPartition& added = conf.partitions.emplace_back(conf.partition_defaults);
    added.name = name;
    added.is_default = false;
  }
}

Result<void> describe_machine(const StudyOptions& options, SlurmConf& conf, const Trace& trace,
                              Site& site) {
  const bool has_nodes = options.cpus < 1 && !conf.nodes.empty();
  if (has_nodes) describe_hardware(conf, site);
  if (site.members.empty()) add_partitions_of(trace, conf);
  site.cluster = conf.cluster();
  for (std::size_t at = 0; at < conf.partitions.size(); ++at) {
    if (conf.partitions[at].is_default) site.default_partition = at;
  }
  if (has_nodes) return {};
  const std::int64_t cpus = options.cpus > 0 ? options.cpus : trace.cpus;
  if (cpus == 0) {
    return failure("how large is the machine? Give --cpus N, or a --conf that has its nodes");
  }
  site.nodes = {{cpus, std::max<std::int64_t>(options.gpus, 0),
                 static_cast<std::int64_t>(parse_memory_option(options.memory).value_or(0))}};
  site.cluster.nodes = static_cast<std::uint32_t>(std::max<std::int64_t>(options.nodes, 0));
  return {};
}

// As in the plugin, a relative path starts beside the whole slurm.conf, if there is one.
std::string table_folder(const std::vector<std::string>& paths, const std::vector<SlurmConf>& confs,
                         std::size_t at) {
  std::string path = find_slurm_conf().value_or("");
  if (!paths.empty() && (confs[at].whole || confs[0].whole)) {
    path = paths[confs[at].whole ? at : 0];
  } else if (!paths.empty() && !read_slurm_conf(path).whole) {
    path = paths[at];
  }
  return path.substr(0, path.rfind('/') + 1);
}

Result<Tables> load_replay_tables(const Policy& policy, const std::string& folder) {
  const auto accounts =
      load_table(table_path(policy, false, folder), policy.account_columns(), false);
  const auto users = load_table(table_path(policy, true, folder), policy.user_columns(), true);
  if (!accounts || !users) return failure(accounts ? users.error() : accounts.error());
  return Tables{*accounts, *users};
}

std::string last_part_of(const std::string& path) {
  return path == "-" ? "standard input" : path.substr(path.rfind('/') + 1);
}

// File names, with their folders only where those tell them apart.
std::vector<std::string> contender_names(const std::vector<std::string>& paths) {
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    const auto same = [&](const auto& other) { return last_part_of(other) == last_part_of(path); };
    std::string name =
        std::count_if(paths.begin(), paths.end(), same) > 1 ? path : last_part_of(path);
    if (std::find(names.begin(), names.end(), name) != names.end()) {
      name += fmt::format(" ({})", names.size() + 1);
    }
    names.push_back(name);
  }
  if (paths.empty()) names.emplace_back(find_slurm_conf() ? "slurm.conf" : "defaults");
  return names;
}

// Where the replay would differ from what these settings do, or seem to do, in Slurm.
void warn_of_settings(const SlurmConf& conf, const Policy& policy, ReplayInputs& study) {
  for (const Finding& finding : conf.warnings) study.warn(finding.text());
  const auto& weights = conf.settings.weights;
  if (!conf.settings.parameters.empty() && conf.priority_type != kCustomType &&
      !conf.priority_type.empty()) {
    study.warn(kCustomAssumed);
  } else if (conf.priority_type == "priority/basic" && conf.has_weights()) {
    study.warn("priority/basic would ignore the weights, so priority/custom is assumed");
  }
  for (std::size_t column = 0; column < kWeightedColumns; ++column) {
    if (weights[column] > 0 || policy.formula(static_cast<Column>(column)) == nullptr) continue;
    study.warn(fmt::format("{}: the formula has no effect while {} is 0", kColumnNames[column],
                           kWeightKeys[column]));
  }
}

void warn_of_unused_qos(const std::vector<std::string>& options, ReplayInputs& study) {
  std::vector<std::string> used = study.trace.qos;
  std::replace(used.begin(), used.end(), std::string(), std::string("normal"));
  for (const std::string& text : options) {
    const std::string name = parse_qos_option(text).value().name;
    const auto same = [&](const std::string& each) { return equals_ignoring_case(each, name); };
    if (std::any_of(used.begin(), used.end(), same)) continue;
    study.warn("--qos: no job has the QOS " + quote(name) + suggestion(name, used));
  }
}

}  // namespace

void ReplayInputs::warn(const std::string& text) {
  if (std::find(warnings.begin(), warnings.end(), text) == warnings.end()) warnings.push_back(text);
}

std::vector<Option> StudyOptions::options() {
  return {
      {"TRACE", "FILE", "Output of sacct -P, or Standard Workload Format; may be gzipped or -",
       &trace},
      {"--columns", "LIST", "sacct's columns, for a trace with no header", &reading.columns},
      {"--delimiter", "TEXT", "What separates sacct's values, if it is not found",
       &reading.delimiter},
      {"--cluster", "NAME", "Take only this cluster's jobs", &reading.cluster},
      {"--shares", "FILE", "Accounts and shares from 'sacctmgr dump'; default: equal shares",
       &shares},
      {"--qos", "NAME=PRIORITY[:FACTOR]", "A QOS's priority and usage factor; may be repeated",
       &qos},
      {"--cpus", "N", "One machine of N CPUs, in place of slurm.conf's nodes", &cpus},
      {"--nodes", "N", "With --cpus: its nodes, for the job size factor", &nodes},
      {"--gpus", "N", "With --cpus: its GPUs; default: no limit", &gpus},
      {"--memory", "SIZE", "With --cpus: its memory, such as 4T; default: no limit", &memory},
  };
}

tl::expected<ReplayInputs, Status> StudyOptions::load(const Invocation& call,
                                                      const std::vector<std::string>& confs) const {
  const auto refuse = [&](const auto& why, Status status = Status::kBadInput) {
    return tl::unexpected(call.fail(why, status));
  };
  if (const auto checked = check_call(*this, confs); !checked) {
    return refuse(checked.error(), Status::kBadCall);
  }
  // What is quick to read comes first, so that a typo does not wait for a long trace.
  const auto accounting = load_accounting(*this);
  if (!accounting) return refuse(accounting.error());
  ReplayInputs study;
  std::vector<SlurmConf> read = read_confs(confs, call.overrides);
  std::vector<Site> sites;
  for (SlurmConf& conf : read) {
    Site& site = sites.emplace_back();
    site.policy = compile_policy(conf);
    if (!site.policy) return refuse(conf.errors);
    const auto tables =
        load_replay_tables(*site.policy, table_folder(confs, read, sites.size() - 1));
    if (!tables) return refuse(tables.error());
    const auto weights = parse_tres_weights(conf.partition_defaults.billing_weights, conf.tres);
    if (!weights) return refuse("PartitionName=DEFAULT: TRESBillingWeights: " + weights.error());
    site.tables = *tables;
    site.accounting = *accounting;
    warn_of_settings(conf, *site.policy, study);
  }

  study.trace_name = last_part_of(trace);
  auto jobs =
      open_bytes(trace).and_then([&](auto bytes) { return read_trace(std::move(bytes), reading); });
  if (!jobs) return refuse((trace == "-" ? study.trace_name : trace) + ": " + jobs.error());
  study.trace = std::move(*jobs);
  warn_of_unused_qos(qos, study);
  const std::vector<std::string> names = contender_names(confs);
  for (std::size_t i = 0; i < sites.size(); ++i) {
    if (const auto known = describe_machine(*this, read[i], study.trace, sites[i]); !known) {
      return refuse(known.error(), Status::kBadCall);
    }
    auto workload = fit(study.trace, sites[i]);
    if (!workload) return refuse(names[i] + ": " + workload.error());
    for (const std::string& note : workload->notes) study.warn(note);
    study.contenders.push_back({names[i], std::move(*workload)});
    if (study.contenders[i].workload.jobs.size() != study.contenders[0].workload.jobs.size()) {
      study.warn("the policies do not run the same jobs, since their machines differ");
    }
  }
  return study;
}

std::string trace_help() {
  return fmt::format("  {} > trace.txt\n  sacctmgr dump CLUSTER file=shares.cfg\n", kSacctCommand);
}

}  // namespace priority
