// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/inputs/inputs.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "io/conf/load_policy.h"
#include "io/conf/values.h"
#include "priority/text.h"
#include "replay/inputs/beginning.h"
#include "replay/inputs/hardware.h"
#include "replay/inputs/unmodelled.h"
#include "site/scheduler_settings.h"

namespace priority::replay {
namespace {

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

// Such a table has no effect, as when its first column holds ids.
void warn_if_unmatched(const TableSource& source, const Table& table, ReplayInputs& inputs,
                       const Accounting& accounting) {
  const auto has_row = [&](const std::string& name) { return table.find_row(name).has_value(); };
  const auto check = [&](Need need, std::string_view kind, const std::vector<std::string>& names) {
    if (source.need != need || std::ranges::any_of(names, has_row)) return;
    inputs.warn(fmt::format(
        "{}: no row names {} of the trace, so the table has no effect; its first row is {}",
        source.key, kind, quote(table.names()[0])));
  };
  // The row of an account serves those below it.
  const auto of_account = [&](const Association& each) { return has_row(each.account); };
  if (table.names().empty()) return;
  const Trace& trace = inputs.trace;
  if (std::ranges::none_of(accounting.associations, of_account)) {
    check(Need::kAccountTable, "an account", trace.accounts);
  }
  check(Need::kUserTable, "a user", trace.users);
  // With no such column, jobs take the default.
  if (trace.partitions.size() > 1) check(Need::kPartitionTable, "a partition", trace.partitions);
  if (trace.qos.size() > 1) check(Need::kQosTable, "a QOS", trace.qos);
}

using Loaded = tl::expected<void, LoadFailure>;

tl::unexpected<LoadFailure> refuse(const std::string& why, bool bad_call = false) {
  return tl::unexpected(LoadFailure{{{{}, "", why}}, bad_call});
}

class InputLoader {
 public:
  explicit InputLoader(const ReplayRequest& request) : request_(request) {}

  // What is quick to read comes first, so that a typo does not wait for a long trace.
  tl::expected<ReplayInputs, LoadFailure> load() && {
    for (const auto step :
         {&InputLoader::open_folder, &InputLoader::read_settings, &InputLoader::read_accounts,
          &InputLoader::read_jobs, &InputLoader::fit_policies, &InputLoader::begin}) {
      if (const Loaded done = (this->*step)(); !done) return tl::unexpected(done.error());
    }
    const std::int64_t usual_runs = inputs_.policies[0].workload.slurm ? 8 : 1;
    inputs_.runs = static_cast<std::size_t>(request_.runs > 0 ? request_.runs : usual_runs);
    inputs_.seed = static_cast<std::uint64_t>(request_.seed);
    return std::move(inputs_);
  }

 private:
  Loaded open_folder() {
    if (const auto checked = request_.check(); !checked) return refuse(checked.error(), true);
    auto opened = site::SiteReader::open(request_);
    if (!opened) return refuse(opened.error());
    files_ = std::move(*opened);
    return {};
  }

  Loaded read_settings() {
    confs_ = files_.confs();
    for (site::NamedConf& each : confs_) {
      SlurmConf& conf = each.conf;
      ReplaySetup& site = sites_.emplace_back();
      site.policy = compile_policy(conf);
      if (!site.policy) return tl::unexpected(LoadFailure{conf.errors});
      const auto weights = parse_tres_weights(conf.partition_defaults.billing_weights, conf.tres);
      if (!weights) return refuse("PartitionName=DEFAULT: TRESBillingWeights: " + weights.error());
      warn_of_settings(conf, *site.policy, inputs_);
      if (each.is_own) inputs_.own = sites_.size() - 1;
    }
    return {};
  }

  [[nodiscard]] std::size_t own_or_first() const { return inputs_.own.value_or(0); }

  Loaded read_accounts() {
    auto records = files_.accounts(confs_[0].conf);
    if (!records) return refuse(records.error());
    if (!records->remark.empty()) inputs_.warn(records->remark);
    for (const std::string& text : request_.qos) {
      const Qos given = parse_qos_option(text).value();
      records->qos.push_back({given.name,
                              {{"priority", std::to_string(given.priority)},
                               {"usagefactor", fmt::format("{}", given.usage_factor)}}});
    }
    accounts_ = records->build();
    return {};
  }

  Loaded read_jobs() {
    inputs_.trace_name = files_.name();
    auto trace = files_.trace();
    if (!trace) return refuse(trace.error());
    inputs_.trace = std::move(*trace);
    warn_of_unused_qos(request_.qos, inputs_);
    return {};
  }

  Loaded load_tables(const site::NamedConf& named, ReplaySetup& site) {
    const bool has_accounts =
        inputs_.trace.accounts.size() > 1 || !accounts_.accounting.associations.empty();
    for (const TableSource& source :
         table_sources(*site.policy, named.table_folder, has_accounts)) {
      const auto table = files_.table(source, named);
      if (!table) return refuse(table.error());
      source.in(site.tables) = *table;
      if (*table && !(*table)->remark().empty())
        inputs_.warn(source.key + ": " + (*table)->remark());
      if (*table) warn_if_unmatched(source, **table, inputs_, accounts_.accounting);
    }
    return {};
  }

  static Result<LeafSwitches> load_topology(site::NamedConf& named) {
    // From Slurm 25.05 this file takes the place of TopologyPlugin and topology.conf.
    if (access((named.machine_folder + "topology.yaml").c_str(), F_OK) == 0) {
      named.conf.values.set("TopologyPlugin", "topology.yaml");
    }
    const std::string path = named.machine_folder + std::string(site::SiteFolder::kTopology);
    if (!mentions(named.conf.value("TopologyPlugin"), "tree") || access(path.c_str(), F_OK) != 0) {
      return LeafSwitches{};
    }
    return open_bytes(path).and_then(read_topology_conf).map_error([&](const std::string& why) {
      return path + ": " + why;
    });
  }

  [[nodiscard]] bool models_slurm() const {
    if (!request_.scheduler.empty()) return request_.scheduler == "slurm";
    return !inputs_.trace.from_swf && request_.cpus < 1 &&
           std::none_of(confs_.begin(), confs_.end(),
                        [](const site::NamedConf& each) { return each.conf.nodes.empty(); });
  }

  Loaded fit_policy(site::NamedConf& named, ReplaySetup& site, bool with_slurm) {
    if (auto loaded = load_tables(named, site); !loaded) return loaded;
    static_cast<site::Site&>(site) = accounts_;
    auto known = describe_machine(request_, named.conf, inputs_.trace, site);
    if (known && with_slurm) known = divide_into_nodes(request_, site, named.conf);
    if (!known) return refuse(known.error(), true);
    const auto leaves = with_slurm ? load_topology(named) : LeafSwitches{};
    if (!leaves) return refuse(leaves.error());
    site.leaves = *leaves;
    site.use(named.conf);
    site.models_slurm = with_slurm;
    site.preempted_in_trace =
        site::preemption_in(confs_[own_or_first()].conf.value("PreemptType")) !=
        site::Preemption::kNone;
    auto workload = fit(inputs_.trace, site);
    if (!workload) return refuse(named.name + ": " + workload.error());
    list_unmodelled(inputs_.trace, site, files_.facts(), *workload);
    for (const std::string& note : workload->notes) inputs_.warn(note);
    inputs_.policies.push_back({named.name, std::move(*workload), std::move(site)});
    return {};
  }

  Loaded fit_policies() {
    const bool with_slurm = models_slurm();
    for (std::size_t i = 0; i < sites_.size(); ++i) {
      if (auto fitted = fit_policy(confs_[i], sites_[i], with_slurm); !fitted) return fitted;
      const auto& all = inputs_.policies;
      if (all[i].workload.jobs.size() != all[0].workload.jobs.size()) {
        inputs_.warn("the policies do not run the same jobs, since their machines differ");
      }
    }
    return {};
  }

  Loaded begin() {
    const auto beginning =
        choose_beginning(inputs_.policies[own_or_first()].workload,
                         {files_.facts(), accounts_.sshare_usage,
                          parse_warm_up_option(request_.warm_up).value(), !inputs_.trace.from_swf});
    if (!beginning) return refuse(beginning.error());
    for (ComparedPolicy& compared : inputs_.policies) {
      Workload& workload = compared.workload;
      workload.counted_from = beginning->counted_from;
      workload.usage_held = beginning->usage_held;
      if (std::none_of(workload.jobs.begin(), workload.jobs.end(),
                       [&](const auto& job) { return workload.counts(job); })) {
        return refuse(compared.name + ": no job that has ended is left after the warm-up");
      }
    }
    for (const std::string& note : beginning->notes) inputs_.warn(note);
    return {};
  }

  const ReplayRequest& request_;
  site::SiteReader files_;
  std::vector<site::NamedConf> confs_;
  std::vector<ReplaySetup> sites_;
  site::Site accounts_;  // with nothing else
  ReplayInputs inputs_;
};

}  // namespace

void ReplayInputs::warn(const std::string& text) {
  if (std::find(warnings.begin(), warnings.end(), text) == warnings.end()) warnings.push_back(text);
}

std::vector<std::string> ReplayInputs::not_modelled() const {
  std::vector<std::string> all;
  for (const ComparedPolicy& compared : policies) {
    for (const std::string& what : compared.workload.not_modelled) {
      if (std::find(all.begin(), all.end(), what) == all.end()) all.push_back(what);
    }
  }
  return all;
}

tl::expected<ReplayInputs, LoadFailure> load_inputs(const ReplayRequest& request) {
  return InputLoader(request).load();
}

}  // namespace priority::replay
