// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/live_comparison.h"

#include <algorithm>
#include <utility>

#include "analysis/ledger_view.h"
#include "io/conf/load_policy.h"
#include "io/format.h"
#include "priority/policy_file.h"
#include "priority/text.h"

namespace priority {
namespace {

// The published copy of a policy file has no comments.
bool same_formulas(const Settings& a, const Settings& b) {
  return a.parameters == b.parameters && a.policy_text.has_value() == b.policy_text.has_value() &&
         without_comments(a.policy_text.value_or("")) ==
             without_comments(b.policy_text.value_or(""));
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
      !same_formulas(conf.settings, before.settings) && !conf.settings.parameters.empty();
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
  if (wanted_.no_formulas) effective.settings.parameters.clear();
  wanted_.context.policy = compile_policy(effective);
  conf.errors = effective.errors;
  if (!conf.errors.empty()) return;

  const Parameters& in_force = running_.policy().parameters();
  // On the controller the tables are at hand; elsewhere the published ones come first.
  const bool has_copy = !in_force.publish_dir.empty() && !view_.plugin.status;
  if ((running_.custom || wanted_.custom) &&
      (!conf.has_database() || in_force.usage_window > 0 || has_copy || !in_force.ledgers.empty() ||
       !wanted_.policy().parameters().ledgers.empty())) {
    read_state();
  }
  if (running_.custom && running_.policy().has_grants()) balances_ = find_balances(view_);
  complete(running_, nullptr);
  complete(wanted_, &running_);
  std::swap(before, running_.conf);
  list_changes();
}

// What multifactor makes of the same slurm.conf.
void LiveComparison::limit_to_multifactor(SlurmConf& conf) {
  conf.settings.parameters.clear();
  conf.settings.policy_text.reset();
  if (!conf.has_database()) conf.settings.weights[kAge] = conf.settings.weights[kFairshare] = 0;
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

void LiveComparison::complete(Setup& setup, const Setup* earlier) {
  setup.context.cluster = cluster_under(setup.conf, view_.cluster);
  setup.context.nodes = std::make_shared<NodeRanges>(view_.node_ranges);
  if (earlier != nullptr &&
      same_formulas(earlier->policy().settings(), setup.policy().settings())) {
    setup.context.tables = earlier->context.tables;
    setup.context.tree = earlier->context.tree;
    for (const TableKind& table : kTableKinds) {
      if (earlier->unseen.any(table.need)) setup.unseen |= table.need;
    }
  } else {
    load_tables(setup, earlier != nullptr);
    setup.context.tree = make_tree(setup);
  }
  find_usage(setup);
  list_unseen(setup);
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
  if (wanted_.rebuilt) return std::nullopt;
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
  for (const SettingChange& change : changes_) {
    if (change.setting.ends_with("TRESBillingWeights")) return "TRESBillingWeights";
  }
  return ledger_change(running_.policy(), wanted_.policy());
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
  add_if(setup.usage.named.size() < setup.policy().parameters().ledgers.size(), Need::kLedger);
  add_if(hidden.nodes || hidden.partitions || view_.conf.nodes.empty(), Need::kGrowth);
  add_if(!setup.has_all_grants(), Need::kGrants);
}

bool Setup::has_all_grants() const {
  const auto& rules = policy().parameters().ledgers;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (!rules[i].grants.empty() && usage.grants_of(i) == nullptr) return false;
  }
  return true;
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
  const std::string why = saved_.state ? "it is not published" : saved_.state.error();
  if (view_.conf.has_database() ? wanted_.no_history && needs_history
                                : wanted_.custom && wanted_.no_usage && !saved_.state) {
    all.add_unseen(
        running_.custom
            ? "the usage in the plugin's state file, which only the controller can read (" + why +
                  ")"
            : "everybody's usage (" + why + ")");
  }
  const auto& ledgers = wanted_.policy().parameters().ledgers;
  const bool only_grants =
      std::ranges::none_of(ledgers, [](const LedgerRule& each) { return each.grants.empty(); });
  if (wanted_.unseen.any(Need::kLedger) &&
      (!only_grants || wanted_.policy().needs().any(Need::kLedger))) {
    const bool only_new = saved_.state && !saved_.copy_header;
    all.add_unseen("the usage in the ledgers (" +
                   (only_new ? "the plugin has not saved them all yet" : why) + ")");
  }
  if (wanted_.unseen.any(Need::kGrants)) {
    const bool unread = !balances_ && !balances_.error().empty();
    all.add_unseen("the balances of the grants (" +
                   (unread
                        ? balances_.error()
                        : "only the controller can work them out, from a table that it can read") +
                   ")");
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
