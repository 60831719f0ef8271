// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/setup/comparison.h"

#include <algorithm>
#include <utility>

#include "analysis/setup/setup_parts.h"
#include "io/conf/load_policy.h"
#include "io/format.h"
#include "priority/policy_file.h"
#include "priority/text.h"

namespace priority::inline analysis {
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

void list_unseen(Setup& setup) {
  const LiveView& view = setup.view;
  const Hidden& hidden = view.hidden;
  const bool database = view.conf.has_database();
  const auto add_if = [&](bool is_hidden, Needs needs) {
    if (is_hidden) setup.unseen |= needs;
  };
  add_if(hidden.nodes || hidden.cloud_nodes, Need::kClusterSize);
  add_if(hidden.partitions, Need::kPartitions);
  add_if(hidden.jobs, Need::kOthersJobs);
  add_if(hidden.associations, Need::kTree);
  add_if(database && view.associations.empty(), Need::kQos);
  add_if(setup.no_usage, Need::kShares | Need::kUsage);
  add_if(setup.no_history, Need::kHistory);
  add_if(setup.usage.named.size() < setup.policy().parameters().ledgers.size(), Need::kLedger);
  add_if(hidden.nodes || hidden.partitions || view.conf.nodes.empty(), Need::kGrowth);
  add_if(!setup.has_all_grants(), Need::kGrants);
}

}  // namespace

LiveComparison::LiveComparison(LiveView view, const ConfChange& change)
    : cluster_(std::move(view)) {
  LiveCluster::InForce found = cluster_.find_policy();
  running_.conf = std::move(found.conf);
  running_.context.policy = std::move(found.policy);
  running_.no_formulas = found.unseen;
  running_.custom = cluster_.runs_custom();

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
    cluster_.caveats.add_note(kCustomAssumed);
  }
  const std::string& billing = conf.partition_defaults.billing_weights;
  if (!conf.whole && billing != before.partition_defaults.billing_weights) {
    cluster_.caveats.add_note(
        "PartitionName=DEFAULT is left out: the partitions keep their billing");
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
    cluster_.read_saved();
  }
  if (running_.custom && running_.policy().has_grants()) cluster_.balances = find_balances(view_);
  complete(running_, nullptr);
  complete(wanted_, &running_);
  std::swap(before, running_.conf);
  list_changes();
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
    load_tables(setup, earlier != nullptr, cluster_.caveats);
    setup.context.tree = make_tree(setup);
  }
  find_usage(setup);
  list_unseen(setup);
}

void LiveComparison::list_changes() {
  wanted_.changes = changed_settings(running_.conf, wanted_.conf);
  for (SettingChange& change : changed_partitions(running_.conf, wanted_.conf)) {
    wanted_.changes.push_back(std::move(change));
  }
  for (const ConfPartition& wanted : wanted_.conf.partitions) {
    const auto& all = running_.conf.partitions;
    if (std::none_of(all.begin(), all.end(),
                     [&](const auto& each) { return each.name == wanted.name; })) {
      cluster_.caveats.add_note("the cluster has no partition " + quote(wanted.name));
    }
  }
}

}  // namespace priority::inline analysis
