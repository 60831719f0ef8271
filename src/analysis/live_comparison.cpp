// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/live_comparison.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "control/accepted_policy.h"
#include "control/table_source.h"
#include "io/conf/load_policy.h"
#include "io/format.h"
#include "io/state/state_folder.h"
#include "priority/text.h"

namespace priority {
namespace {

// What multifactor makes of the same slurm.conf.
void limit_to_multifactor(SlurmConf& conf) {
  conf.settings.parameters.clear();
  if (!conf.has_database()) conf.settings.weights[kAge] = conf.settings.weights[kFairshare] = 0;
}

std::shared_ptr<const Cluster> cluster_under(const SlurmConf& conf, Cluster cluster) {
  for (Partition& partition : cluster.partitions) {
    for (const ConfPartition& written : conf.partitions) {
      if (written.name != partition.name) continue;
      partition.job_factor = written.job_factor;
      partition.tier = written.tier;
      partition.max_time = written.max_time;
      partition.billing_weights =
          parse_tres_weights(written.billing_weights, cluster.tres).value_or(std::vector<double>());
    }
  }
  cluster.normalize();
  return std::make_shared<const Cluster>(std::move(cluster));
}

}  // namespace

LiveComparison::LiveComparison(LiveView view,
                               const std::function<SlurmConf(const SlurmConf&)>& change)
    : view_(std::move(view)) {
  for (std::uint32_t at = 0; at < view_.associations.size(); ++at) {
    association_index_.insert(view_.associations[at].association.id, at);
  }
  correct_priority_type();
  running_.conf = view_.conf;
  running_.custom = view_.conf.priority_type == kCustomType;
  compile_running();

  SlurmConf before = view_.conf;
  if (running_.custom) before = running_.conf;
  SlurmConf& conf = wanted_.conf = change(before);
  // Usage is kept for the TRES that are tracked now, in the database that is there now.
  conf.tres = view_.conf.tres;
  conf.storage_type = view_.conf.storage_type;
  if (conf.priority_type.empty()) conf.priority_type = view_.conf.priority_type;
  const bool new_formulas =
      conf.settings.parameters != before.settings.parameters && !conf.settings.parameters.empty();
  if (new_formulas && conf.priority_type != kCustomType) {
    conf.priority_type = kCustomType;
    caveats_.add_note(kCustomAssumed);
  }
  const std::string& billing = conf.partition_defaults.billing_weights;
  if (!conf.whole && billing != before.partition_defaults.billing_weights) {
    caveats_.add_note("PartitionName=DEFAULT is left out: the partitions keep their billing");
  }
  wanted_.custom = conf.priority_type == kCustomType;
  wanted_.no_formulas = running_.no_formulas && !new_formulas;
  SlurmConf effective = conf;
  if (!wanted_.custom) limit_to_multifactor(effective);
  wanted_.context.policy = compile_policy(effective);
  conf.errors = effective.errors;
  if (!conf.errors.empty()) return;

  if (running_.custom && !state_ &&
      (!conf.has_database() || running_.policy().parameters().usage_window > 0)) {
    read_state();
  }
  complete(running_, nullptr);
  complete(wanted_, &running_);
  std::swap(before, running_.conf);
  list_changes();
}

void LiveComparison::read_state() {
  state_ = read_current_state(view_.conf.state_save_location, view_.now);
}

// Before 23.11 a reconfigure changes the name that the controller gives, but not its plugin.
void LiveComparison::correct_priority_type() {
  using enum PluginRecord::Plugin;
  constexpr Time kStarting = 3;
  std::string& type = view_.conf.priority_type;
  const PluginRecord::Plugin loaded = view_.plugin.plugin;
  if (type == kCustomType && loaded == kSilent && view_.now - view_.booted > kStarting) {
    caveats_.add_alert(
        "the controller shows no sign of having loaded priority/custom, so this policy may not be "
        "in force; see 'spolicy status'");
  } else if (loaded == (type == kCustomType ? kOther : kOurs)) {
    const std::string named =
        std::exchange(type, loaded == kOurs ? kCustomType : "priority/multifactor");
    caveats_.add_alert(named + " is not in force until slurmctld restarts, so this is under " +
                       type);
  }
  if (!view_.plugin.status) return;
  for (const std::string& fault : view_.plugin.status->table_faults) {
    caveats_.add_alert("a table as it is written is not in force: " + fault);
  }
}

// After a reconfigure with a typo the controller shows the text that it refused.
void LiveComparison::compile_running() {
  SlurmConf& conf = running_.conf;
  if (!running_.custom) limit_to_multifactor(conf);
  AcceptedPolicy accepted = accept_policy(conf.settings, conf.tres, {});
  if (!accepted.problems.empty()) {
    const auto& status = view_.plugin.status;
    if (running_.custom && !status) read_state();
    const Settings last =
        status ? status->in_force : (state_ ? accepted_settings(state_->header) : Settings());
    accepted = accept_policy(conf.settings, conf.tres, last);
    running_.no_formulas = !status && !state_;
  }
  for (const Problem& problem : accepted.problems) {
    caveats_.add_alert("the controller's " + problem.setting + " is wrong (" + problem.message +
                       ")" +
                       (running_.custom ? ", so it is not in force: the last good one is" : ""));
  }
  if (running_.no_formulas) caveats_.add_unseen("the settings that are in force");
  running_.context.policy = accepted.policy;
  conf.settings = accepted.policy->settings();
}

void LiveComparison::complete(Setup& setup, const Setup* earlier) {
  setup.context.cluster = cluster_under(setup.conf, view_.cluster);
  if (earlier != nullptr &&
      earlier->policy().settings().parameters == setup.policy().settings().parameters) {
    setup.context.tables = earlier->context.tables;
    setup.context.tree = earlier->context.tree;
    for (const Need table : {Need::kAccountTable, Need::kUserTable}) {
      if (earlier->unseen.any(table)) setup.unseen |= table;
    }
  } else {
    load_tables(setup, earlier != nullptr);
    setup.context.tree = make_tree(setup);
  }
  find_usage(setup);
  list_unseen(setup);
}

void LiveComparison::load_tables(Setup& setup, bool is_new) {
  for (const TableSource& source :
       table_sources(setup.policy(), view_.conf_folder, view_.conf.has_database())) {
    const auto table = source.load();
    if (table) {
      setup.context.tables.*source.slot = *table;
      continue;
    }
    setup.unseen |= source.slot == &Tables::users ? Need::kUserTable : Need::kAccountTable;
    const bool broken = access(source.path.c_str(), R_OK) == 0;
    if (is_new && broken) {
      setup.conf.errors.push_back(
          setup.conf.about("PriorityParameters", source.key + ": " + table.error()));
      continue;
    }
    caveats_.add_unseen("the table " + source.key + " (" + table.error() + ")");
    if (broken && !view_.plugin.status) {
      caveats_.add_alert("the table " + source.key +
                         " is broken, so it is not in force: its last good values are");
    }
  }
}

void LiveComparison::list_changes() {
  changes_ = changed_settings(running_.conf, wanted_.conf);
  for (SettingChange& change : changed_partitions(running_.conf, wanted_.conf)) {
    changes_.push_back(std::move(change));
  }
  for (const ConfPartition& wanted : wanted_.conf.partitions) {
    const auto& all = running_.conf.partitions;
    if (std::none_of(all.begin(), all.end(),
                     [&](const auto& each) { return each.name == wanted.name; })) {
      caveats_.add_note("the cluster has no partition " + quote(wanted.name));
    }
  }
}

std::optional<std::string> LiveComparison::rewrites_history() const {
  const Settings& old = running_.policy().settings();
  const Settings& fresh = wanted_.policy().settings();
  if (old.half_life != fresh.half_life) return "PriorityDecayHalfLife";
  if (running_.policy().parameters().usage_window != wanted_.policy().parameters().usage_window) {
    return "usage_window";
  }
  const auto& partitions = view_.cluster.partitions;
  const bool weighted =
      std::any_of(partitions.begin(), partitions.end(),
                  [](const Partition& each) { return !each.billing_weights.empty(); });
  if (weighted && (old.flags.max_tres != fresh.flags.max_tres ||
                   old.flags.max_tres_gres != fresh.flags.max_tres_gres)) {
    return "MAX_TRES";
  }
  for (const Change& change : changes_) {
    if (change.setting.ends_with("TRESBillingWeights")) return "TRESBillingWeights";
  }
  return std::nullopt;
}

const LiveAssociation* LiveComparison::reported(std::uint32_t id) const {
  const std::uint32_t at = association_index_.find(id);
  return at == kNoIndex ? nullptr : &view_.associations[at];
}

void LiveComparison::list_unseen(Setup& setup) const {
  const Hidden& hidden = view_.hidden;
  const bool database = view_.conf.has_database();
  const auto add_if = [&](bool is_hidden, Needs needs) {
    if (is_hidden) setup.unseen |= needs;
  };
  add_if(hidden.nodes || hidden.cloud_nodes, Need::kClusterSize);
  add_if(hidden.partitions, Need::kPartitions);
  add_if(hidden.jobs, Need::kOthersJobs);
  add_if(hidden.associations, Need::kTree);
  add_if(database && view_.associations.empty(), Need::kQos);
  add_if(setup.no_usage, Need::kShares | Need::kUsage);
  add_if(setup.no_history, Need::kHistory);
  setup.unseen |= Need::kLedger | Need::kPartitionTable | Need::kQosTable;
}

bool Setup::can_compute(Column column) const {
  if (column != kSite && policy().settings().weights[column] == 0) return true;
  return !no_formulas && !policy().needs(column).any(unseen);
}

Caveats LiveComparison::caveats(bool jobs) const {
  Caveats all = caveats_;
  const Hidden& hidden = view_.hidden;
  if (jobs && hidden.jobs) all.add_unseen("other people's jobs (PrivateData=jobs)");
  if (hidden.associations) all.add_unseen("other people's shares and usage (PrivateData)");
  if (jobs && hidden.partitions) all.add_unseen("every partition (PrivateData=partitions)");
  if (jobs && hidden.nodes) all.add_unseen("the size of the cluster (PrivateData=nodes)");
  if (jobs && hidden.cloud_nodes) {
    all.add_unseen("the CPUs of powered-down cloud nodes (PrivateData=cloud would show them)");
  }
  const bool needs_history = wanted_.policy().needs().any(Need::kHistory);
  if (running_.custom && !state_ &&
      (!view_.conf.has_database() || (wanted_.no_history && needs_history))) {
    all.add_unseen("the usage in the plugin's state file, which only the controller can read (" +
                   state_.error() + ")");
  }
  if (!view_.conf.has_database() && !running_.custom) {
    all.add_note("with no slurmdbd, multifactor keeps no usage and gives no age or fair share");
  }
  return all;
}

void add_fairshare_caveats(const LiveComparison& comparison, Caveats& caveats) {
  const Formula* formula = comparison.wanted().policy().formula(kFairshare);
  if (formula != nullptr && formula->varies_by_job()) {
    caveats.add_note("the fairshare formula differs from job to job, so this is fairshare_factor");
  }
  if (const auto setting = comparison.rewrites_history()) {
    caveats.add_note("usage so far was recorded under the present " + *setting);
  }
}

}  // namespace priority
