// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/setup/live_cluster.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "control/accepted_policy.h"
#include "io/policy_text.h"
#include "priority/policy_file.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

// Once Slurm has tried a job on some nodes, it sizes the job by the CPUs that it would get there,
// such as whole cores. It tells no client that number, but the default JOBSIZE column implies it.
void infer_size(const LiveView& view, const Score& reported, Job& job) {
  const Settings& settings = view.conf.settings;
  const Cluster& cluster = view.cluster;
  if (cluster.nodes == 0 || job.size_cpus == 0) return;
  double size = reported.columns[kJobSize] / settings.weights[kJobSize];
  if (settings.favor_small) size = 1 - size;
  const double nodes = job.size_nodes / static_cast<double>(cluster.nodes);
  const double share = settings.flags.small_relative_to_time
                           ? size * std::max(job.time_limit / 60, 1.0)
                           : 2 * size - nodes;
  const double cpus = std::round(share * cluster.cpus);
  if (std::abs(share * cluster.cpus - cpus) < 1e-3 && cpus > job.size_cpus &&
      cpus <= cluster.cpus && (!settings.flags.small_relative_to_time || share > nodes + 1e-9)) {
    job.size_cpus = static_cast<std::uint32_t>(cpus);
  }
}

}  // namespace

// Before 23.11 a reconfigure changes the name that the controller gives, but not its plugin.
LiveCluster::LiveCluster(LiveView seen) : view(std::move(seen)) {
  using enum PluginRecord::Plugin;
  constexpr Time kStarting = 3;
  std::string& type = view.conf.priority_type;
  const PluginRecord::Plugin loaded = view.plugin.plugin;
  if (type == kCustomType && loaded == kSilent && view.now - view.booted > kStarting) {
    caveats.add_alert(
        "the controller shows no sign of having loaded priority/custom, so this policy may not be "
        "in force; see 'spolicy status'");
  } else if (loaded == (type == kCustomType ? kOther : kOurs)) {
    const std::string named =
        std::exchange(type, loaded == kOurs ? kCustomType : "priority/multifactor");
    caveats.add_alert(named + " is not in force until slurmctld restarts, so this is under " +
                      type);
  }
  if (!view.plugin.status) return;
  for (const std::string& fault : view.plugin.status->table_faults) {
    caveats.add_alert("a table as it is written is not in force: " + fault);
  }
}

void LiveCluster::read_saved() {
  if (std::exchange(saved_read_, true)) return;
  saved = PluginData::read(view);
  if (runs_custom() || saved.never_saved) return;
  // Whatever the plugin saved when it last ran, it lacks the jobs since.
  const bool in_sight = view.plugin.plugin != PluginRecord::Plugin::kOutOfSight;
  saved = {};
  saved.state = failure(std::string("priority/custom is not running, and ") +
                        (in_sight ? "has counted nothing since it saved its usage"
                                  : "what it may have saved is only on the controller"));
}

const Book* LiveCluster::saved_main() const {
  if (!saved.state || view.hidden.associations) return nullptr;
  const Book& main = saved.state->usage.books.main();
  return !view.conf.has_database() || !main.state().windows.empty() ? &main : nullptr;
}

// The controller tells only the file's name.
void LiveCluster::find_policy_text(Settings& settings) {
  const std::string name = policy_file_named(settings.parameters);
  const auto& status = view.plugin.status;
  if (status && policy_file_named(status->given.parameters) == name) {
    settings.policy_text = status->given.policy_text;
    settings.policy_fault = status->given.policy_fault;
    return;
  }
  read_saved();
  if (saved.accepted && policy_file_named(saved.accepted->parameters) == name) {
    settings.policy_text = saved.accepted->policy_text;
    return;
  }
  settings = with_local_policy_file(view);
  if (saved.accepted) {
    // The plugin has not accepted a file of this name.
    set_policy_text(settings, failure(printable(name) + " was not accepted"));
  } else if (const auto parsed = Parameters::read(settings); parsed) {
    caveats.add_note("this host's copy of " + printable(name) +
                     " is not confirmed to be in force (" + saved.state.error() + ")");
  } else if (parsed.error().setting == kPolicyFileSetting) {
    set_policy_text(settings, failure(parsed.error().message));
  }
}

// After a reconfigure with a typo the controller shows the text that it refused.
LiveCluster::InForce LiveCluster::find_policy() {
  InForce found{view.conf, nullptr};
  SlurmConf& conf = found.conf;
  conf.folder = view.conf_folder;
  if (!runs_custom()) limit_to_multifactor(conf);
  if (!policy_file_named(conf.settings.parameters).empty()) find_policy_text(conf.settings);
  const auto& status = view.plugin.status;
  AcceptedPolicy accepted = accept_policy(conf.settings, conf.tres, {});
  if (!accepted.problems.empty()) {
    if (runs_custom() && !status) read_saved();
    accepted = accept_policy(conf.settings, conf.tres,
                             status ? status->in_force : saved.accepted.value_or(Settings()));
    found.unseen = !status && !saved.accepted;
  } else if (saved.copy_header && !saved.copy_header->rejection.empty()) {
    caveats.add_alert("the policy as it is written is not in force: " +
                      saved.copy_header->rejection);
  }
  const Settings given = std::exchange(conf.settings, accepted.policy->settings());
  found.policy = accepted.policy;
  for (const Problem& problem : accepted.problems) {
    if (found.unseen && problem.setting == kPolicyFileSetting) {
      caveats.add_unseen("the policy file (" + problem.message + "; " + saved.state.error() + ")");
      conf.settings = given;  // so that nothing is changed in a file that is not there
      continue;
    }
    caveats.add_alert("the controller's " + problem.setting + " is wrong (" + problem.message +
                      ")" + (runs_custom() ? ", so it is not in force: the last good one is" : ""));
  }
  if (found.unseen) caveats.add_unseen("the settings that are in force");
  if (!found.unseen && found.policy->formula(kJobSize) == nullptr &&
      view.conf.settings.weights[kJobSize] > 0) {
    for (const LiveRow& row : view.rows) {
      if (row.listed) infer_size(view, row.reported, view.jobs[row.job].job);
    }
  }
  return found;
}

void limit_to_multifactor(SlurmConf& conf) {
  conf.settings.parameters.clear();
  conf.settings.policy_text.reset();
  if (!conf.has_database()) conf.settings.weights[kAge] = conf.settings.weights[kFairshare] = 0;
}

}  // namespace priority::inline analysis
