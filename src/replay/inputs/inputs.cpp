// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/inputs/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/conf/load_policy.h"
#include "io/conf/sacctmgr_dump.h"
#include "io/conf/values.h"
#include "priority/text.h"
#include "replay/inputs/confs.h"
#include "replay/inputs/hardware.h"

namespace priority {
namespace {

Result<Accounting> load_accounting(const ReplayRequest& options) {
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

Result<Tables> load_replay_tables(const Policy& policy, const std::string& folder) {
  const auto accounts =
      load_table(table_path(policy, false, folder), policy.account_columns(), false);
  const auto users = load_table(table_path(policy, true, folder), policy.user_columns(), true);
  if (!accounts || !users) return failure(accounts ? users.error() : accounts.error());
  return Tables{*accounts, *users};
}

// Where the replay would differ from what these settings do, or seem to do, in Slurm.
void warn_of_settings(const SlurmConf& conf, const Policy& policy, ReplayInputs& inputs) {
  for (const Finding& finding : conf.warnings) inputs.warn(finding.text());
  for (const Finding& finding : conf.unread) inputs.warn(finding.text() + ", and are left out");
  const auto& weights = conf.settings.weights;
  if (!conf.settings.parameters.empty() && conf.priority_type != kCustomType &&
      !conf.priority_type.empty()) {
    inputs.warn(kCustomAssumed);
  } else if (conf.priority_type == "priority/basic" && conf.has_weights()) {
    inputs.warn("priority/basic would ignore the weights, so priority/custom is assumed");
  }
  for (std::size_t column = 0; column < kWeightedColumns; ++column) {
    if (weights[column] > 0 || policy.formula(static_cast<Column>(column)) == nullptr) continue;
    inputs.warn(fmt::format("{}: the formula has no effect while {} is 0", kColumnNames[column],
                            kWeightKeys[column]));
  }
}

void warn_of_unused_qos(const std::vector<std::string>& options, ReplayInputs& inputs) {
  std::vector<std::string> used = inputs.trace.qos;
  std::replace(used.begin(), used.end(), std::string(), std::string("normal"));
  for (const std::string& text : options) {
    const std::string name = parse_qos_option(text).value().name;
    const auto same = [&](const std::string& each) { return equals_ignoring_case(each, name); };
    if (std::any_of(used.begin(), used.end(), same)) continue;
    inputs.warn("--qos: no job has the QOS " + quote(name) + suggestion(name, used));
  }
}

}  // namespace

void ReplayInputs::warn(const std::string& text) {
  if (std::find(warnings.begin(), warnings.end(), text) == warnings.end()) warnings.push_back(text);
}

tl::expected<ReplayInputs, LoadFailure> load_inputs(const ReplayRequest& request) {
  const auto refuse = [](const std::string& why, bool bad_call = false) {
    return tl::unexpected(LoadFailure{{{{}, "", why}}, bad_call});
  };
  if (const auto checked = request.check(); !checked) return refuse(checked.error(), true);
  const auto& confs = request.confs;
  const std::string& trace = request.trace;
  // What is quick to read comes first, so that a typo does not wait for a long trace.
  const auto accounting = load_accounting(request);
  if (!accounting) return refuse(accounting.error());
  ReplayInputs inputs;
  std::vector<SlurmConf> read = read_confs(confs, request.overrides);
  std::vector<Site> sites;
  for (SlurmConf& conf : read) {
    Site& site = sites.emplace_back();
    site.policy = compile_policy(conf);
    if (!site.policy) return tl::unexpected(LoadFailure{conf.errors});
    const auto tables =
        load_replay_tables(*site.policy, table_folder(confs, read, sites.size() - 1));
    if (!tables) return refuse(tables.error());
    const auto weights = parse_tres_weights(conf.partition_defaults.billing_weights, conf.tres);
    if (!weights) return refuse("PartitionName=DEFAULT: TRESBillingWeights: " + weights.error());
    site.tables = *tables;
    site.accounting = *accounting;
    warn_of_settings(conf, *site.policy, inputs);
  }

  inputs.trace_name = last_part_of(trace);
  auto jobs = open_bytes(trace).and_then(
      [&](auto bytes) { return read_trace(std::move(bytes), request.reading); });
  if (!jobs) return refuse((trace == "-" ? inputs.trace_name : trace) + ": " + jobs.error());
  inputs.trace = std::move(*jobs);
  warn_of_unused_qos(request.qos, inputs);
  const std::vector<std::string> names = contender_names(confs);
  for (std::size_t i = 0; i < sites.size(); ++i) {
    if (const auto known = describe_machine(request, read[i], inputs.trace, sites[i]); !known) {
      return refuse(known.error(), true);
    }
    auto workload = fit(inputs.trace, sites[i]);
    if (!workload) return refuse(names[i] + ": " + workload.error());
    for (const std::string& note : workload->notes) inputs.warn(note);
    inputs.contenders.push_back({names[i], std::move(*workload)});
    if (inputs.contenders[i].workload.jobs.size() != inputs.contenders[0].workload.jobs.size()) {
      inputs.warn("the policies do not run the same jobs, since their machines differ");
    }
  }
  return inputs;
}

}  // namespace priority
