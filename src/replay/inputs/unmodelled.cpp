// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/inputs/unmodelled.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/conf/keys.h"
#include "io/format.h"
#include "priority/text.h"
#include "replay/slurm/model.h"

namespace priority::replay {
namespace {

// Each list has the words that the replay imitates, names in a sentence of its own, or can do
// without. Any other word is listed as it stands, so that a new release's cannot slip past.
constexpr std::string_view kKnownPartitionKeys =
    "allocnodes allowaccounts allowgroups allowqos alternate cpubind default defaulttime "
    "defcpupergpu defmempercpu defmempergpu defmempernode denyaccounts denyqos disablerootjobs "
    "gracetime hidden lln maxmempercpu maxmempernode maxnodes maxtime minnodes nodes oversubscribe "
    "overtimelimit preemptmode priority priorityjobfactor prioritytier qos reqresv resumetimeout "
    "rootonly state suspendtimeout tresbillingweights";
constexpr std::string_view kKnownSelectWords =
    "cr_core cr_core_memory cr_core_default_dist_block cr_cpu cr_cpu_memory cr_lln cr_memory "
    "cr_one_task_per_core cr_pack_nodes cr_socket cr_socket_memory none";
constexpr std::string_view kKnownPreemptWords = "send_user_signal";

class UnmodelledLister {
 public:
  UnmodelledLister(const Trace& trace, const ReplaySetup& site, Workload& workload)
      : trace_(trace), site_(site), conf_(site.conf), workload_(workload) {}

  void list_for_both(const site::SiteFolder::Facts& facts) {
    of_jobs("reservations", [](const TraceJob& job, const auto&) { return job.reservation != 0; });
    if (facts.reservations > 0) {
      add(fmt::format("the nodes that reservations set aside ({} in the period)",
                      facts.reservations));
    }
    if (facts.node_outages > 0) {
      add(fmt::format("nodes that were down or drained ({} in the period)",
                      count_of(static_cast<std::size_t>(facts.node_outages), "outage")));
    }
    // An array becomes eligible a moment after it is submitted.
    constexpr Time kMoment = 60;
    of_jobs("dependencies, holds and begin times: a job becomes eligible when it really did",
            [&](const TraceJob&, const auto& job) {
              return job.eligible > job.submit + kMoment && !looks_requeued(job);
            });
    of_jobs("heterogeneous jobs: their components do not wait for each other",
            [](const TraceJob& job, const auto&) { return job.id.find('+') != std::string::npos; });
    of_jobs("jobs sent to several partitions: each waits only in the one that ran it",
            [](const TraceJob& job, const auto&) { return job.several_partitions; });
    of_jobs("nice values", [](const TraceJob& job, const auto&) { return job.nice; });
    const bool has_licenses =
        std::any_of(trace_.tres.begin(), trace_.tres.end(),
                    [](const auto& name) { return name.starts_with("license/"); });
    if (has_licenses || !conf_.value("Licenses").empty()) add("licenses");
    const Policy& policy = *site_.policy;
    if (policy.stops_jobs()) add("stopping jobs: every job runs, whatever grants and rules say");
    if (policy.has_grants()) add("what had been used of the grants before the trace begins");
    if (!conf_.site_factor_plugin.empty() && !mentions(conf_.site_factor_plugin, "none")) {
      add("the site factor plugin");
    }
    if (mentions(conf_.value("PreemptMode"), "gang")) add("gang scheduling");
    if (is_set(conf_.value("SuspendTime")) && !conf_.value("SuspendProgram").empty()) {
      add("power saving: nodes are always ready");
    }
    if (!conf_.value("Epilog").empty()) add("the time that the Epilog takes");
    for (const char* key : {"CompleteWait", "PreemptExemptTime"}) {
      if (is_set(conf_.value(key))) add(key);
    }
    for (const ConfPartition& partition : conf_.partitions) list_partition(partition);
    for (const std::string& key : conf_.unknown_keys) add("the unknown setting " + printable(key));
  }

  void list_for_slurm() {
    for (const std::string& name : workload_.slurm->settings.others) {
      add("SchedulerParameters=" + name);
    }
    const std::string_view topology = conf_.value("TopologyPlugin");
    if (mentions(topology, "tree")) {
      if (site_.leaves.empty()) add("topology/tree: there is no topology.conf beside slurm.conf");
    } else if (has_topology()) {
      add(printable(topology));
    }
    if (mentions(conf_.select_parameters, "cr_socket")) add("allocation by socket");
    list_unknown_words("SelectTypeParameters", kKnownSelectWords);
    list_unknown_words("SchedulerType", "sched/backfill sched/builtin");
    list_unknown_words("SelectType", "select/cons_res select/cons_tres select/linear");
    list_unknown_words("PreemptType", "none preempt/none preempt/partition_prio preempt/qos");
    if (site_.preemption != site::Preemption::kNone)
      list_unknown_words("PreemptParameters", kKnownPreemptWords);
    if (has_topology()) list_unknown_words("TopologyParam", "routepart routetree");
    list_unread(site_.association_rules, "an association");
    list_unread(site_.qos_rules, "a QOS");
    const bool limited = !conf_.value("AccountingStorageEnforce").empty() && site_.enforces_limits;
    if (limited && site_.association_rules.empty()) {
      add("limits of associations, if there are any: give --shares the output of `sacctmgr dump`");
    }
    if (limited && site_.qos_rules.empty()) {
      add("limits of QOS, if there are any: give --shares the output of `sacctmgr -P show qos`");
    }
    if (!site_.enforces_limits && has_caps()) {
      workload_.notes.emplace_back(
          "limits are not applied, as in Slurm, since AccountingStorageEnforce does not say "
          "limits");
    }
    if (!site_.preempted_in_trace) list_preempted("preemption: slurm.conf has no PreemptType");
    of_jobs("earlier runs of requeued jobs, which sacct gives only with --duplicates",
            [&](const TraceJob&, const auto& job) { return looks_requeued(job); });
  }

  void list_for_easy() {
    if (conf_.nodes.size() > 1) add("the boundaries of nodes, and which nodes a job gets");
    if (!conf_.nodes.empty() || !conf_.value("SchedulerParameters").empty()) {
      add("Slurm's backfill, which reserves nodes for many jobs and runs at intervals");
    }
    if (has_caps()) add("limits of associations and QOS");
    site_.preemption != site::Preemption::kNone ? add("preemption") : list_preempted("preemption");
    if (has_topology()) add("topology");
    of_jobs("constraints", [](const TraceJob& job, const auto&) { return job.constraints != 0; });
    of_jobs("exclusive jobs", [](const TraceJob& job, const auto&) { return job.exclusive; });
    of_jobs("array throttles", [](const TraceJob& job, const auto&) { return job.throttle > 0; });
  }

 private:
  void add(const std::string& what) { workload_.leave_out(what); }

  [[nodiscard]] bool looks_requeued(const Workload::Entry& job) const {
    return workload_.slurm && site_.preempted_in_trace &&
           job.eligible == job.submit + workload_.slurm->settings.requeue_delay;
  }

  template <class Uses>
  void of_jobs(std::string_view what, const Uses& uses) {
    const auto count =
        std::count_if(workload_.jobs.begin(), workload_.jobs.end(),
                      [&](const auto& job) { return uses(source_of(trace_, job), job); });
    if (count > 0)
      add(fmt::format("{} ({})", what, count_of(static_cast<std::size_t>(count), "job")));
  }

  void list_preempted(std::string_view what) {
    of_jobs(what, [](const TraceJob& job, const auto&) {
      return job.ending == TraceJob::Ending::kPreempted;
    });
  }

  void list_partition(const ConfPartition& partition) {
    const std::string_view sharing = partition.value("OverSubscribe");
    if (mentions(sharing, "yes") || (mentions(sharing, "force") && !sharing.ends_with(":1"))) {
      add("OverSubscribe: jobs never share a CPU");
    }
    for (const auto& [key, value] : partition.values.all()) {
      // Exclusive=NODE is OverSubscribe=EXCLUSIVE from Slurm 26.05.
      const bool whole_nodes = key == "exclusive" && equals_ignoring_case(value, "node");
      if (is_set(value) && !whole_nodes && !is_listed(kKnownPartitionKeys, key)) {
        add(KeySet::of_record("PartitionName")->find(key)->name);
      }
    }
  }

  void list_unknown_words(const char* key, std::string_view known) {
    for (const std::string_view item : split(conf_.value(key), ',')) {
      const std::string_view word = item.substr(0, item.find('='));
      if (!is_listed(known, lower(word))) add(fmt::format("{}={}", key, printable(word)));
    }
  }

  void list_unread(const std::vector<site::AccountRules>& all, std::string_view owner) {
    for (const site::AccountRules& rules : all) {
      if (rules.usage_threshold > 0) add("UsageThreshold");
      for (const auto& [key, value] : rules.unread)
        add(fmt::format("{} of {}", printable(key), owner));
    }
  }

  [[nodiscard]] bool has_topology() const {
    const std::string_view name = conf_.value("TopologyPlugin");
    return !name.empty() && !mentions(name, "none") && !mentions(name, "default") &&
           !mentions(name, "flat");
  }

  [[nodiscard]] bool has_caps() const {
    const auto capped = [](const site::AccountRules& rules) {
      return !std::ranges::all_of(rules.limits, &site::Limit::is_per_job);
    };
    return std::any_of(site_.association_rules.begin(), site_.association_rules.end(), capped) ||
           std::any_of(site_.qos_rules.begin(), site_.qos_rules.end(), capped);
  }

  const Trace& trace_;
  const ReplaySetup& site_;
  const SlurmConf& conf_;
  Workload& workload_;
};

}  // namespace

void list_unmodelled(const Trace& trace, const ReplaySetup& site,
                     const site::SiteFolder::Facts& facts, Workload& workload) {
  UnmodelledLister lister(trace, site, workload);
  workload.slurm ? lister.list_for_slurm() : lister.list_for_easy();
  lister.list_for_both(facts);
}

}  // namespace priority::replay
