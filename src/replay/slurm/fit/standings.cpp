// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/fit/fit.h"

#include <algorithm>

#include "priority/text.h"
#include "site/queue_order.h"

namespace priority::replay {
namespace {

using Fate = SlurmModel::Standing::Fate;

Fate fate_under(std::string_view mode, const SlurmConf& conf) {
  if (mentions(mode, "requeue")) {
    return conf.value("JobRequeue") == "0" ? Fate::kCancelled : Fate::kRequeued;
  }
  return mentions(mode, "cancel") ? Fate::kCancelled : Fate::kSafe;
}

void list_unmodelled_modes(std::string_view modes, Workload& workload) {
  for (const std::string_view mode : split(modes, ',')) {
    if (mentions(mode, "suspend")) {
      workload.leave_out("preemption by suspending jobs");
    } else if (mentions(mode, "within")) {
      workload.leave_out("preemption within a QOS");
    } else if (!is_listed("cancel cluster gang off on requeue", lower(mode))) {
      workload.leave_out("PreemptMode=" + printable(mode));
    }
  }
}

}  // namespace

void fit_standings(const site::Site& site, Workload& workload, SlurmModel& model) {
  const SlurmConf& conf = site.conf;
  const Cluster& cluster = *workload.context.cluster;
  const bool by_qos = site.preemption == site::Preemption::kByQos;
  const site::QueueOrder order(site, cluster.qos);
  for (const auto& [partition, qos] : workload.placements) {
    const ConfPartition& written = conf.partitions[partition - cluster.partitions.data()];
    const site::AccountRules& rules = site.rules_of_qos(qos->id - 1);
    SlurmModel::Standing& standing = model.standings.emplace_back();
    standing.rank = order.rank(qos->id - 1, partition->tier);
    standing.reserves = !rules.no_reserve;
    if (site.preemption == site::Preemption::kNone) continue;
    const std::string_view own = by_qos ? rules.preempt_mode : written.value("PreemptMode");
    const std::string_view mode = own.empty() ? site.preempt_mode : own;
    standing.fate = fate_under(mode, conf);
    standing.worth = by_qos ? qos->priority : partition->tier;
    const double grace = parse_number(written.value("GraceTime")).value_or(0);
    standing.grace = by_qos ? rules.grace : static_cast<Time>(std::clamp(grace, 0.0, 1e9));
    list_unmodelled_modes(own, workload);
    // WITHIN and PRIORITY of the cluster hold for a QOS that has a mode of its own too.
    list_unmodelled_modes(site.preempt_mode, workload);
  }
  if (site.preemption == site::Preemption::kNone) return;

  for (std::size_t above = 0; above < model.standings.size(); ++above) {
    SlurmModel::Standing& standing = model.standings[above];
    for (std::size_t below = 0; below < model.standings.size(); ++below) {
      const SlurmModel::Standing& other = model.standings[below];
      const std::uint32_t high = workload.placements[above].qos->id - 1;
      const std::uint32_t low = workload.placements[below].qos->id - 1;
      if (!order.ranks_exactly(high, low)) {
        workload.leave_out(
            "the order of two QOS of which neither preempts the other: one that preempts a third "
            "goes first, whatever the priorities");
      }
      const bool outranks = by_qos ? order.lists(high, low) : standing.rank > other.rank;
      if (!outranks || other.fate == Fate::kSafe) continue;
      standing.preempts.resize(model.standings.size());
      standing.preempts[below] = true;
    }
  }
  const auto preempts_none = [](const site::AccountRules& rules) { return rules.preempts.empty(); };
  if (by_qos && std::ranges::all_of(site.qos_rules, preempts_none)) {
    workload.leave_out(
        "preemption by QOS: no file says which QOS preempts which; give --shares the output of "
        "`sacctmgr -P show qos`");
  }
}

}  // namespace priority::replay
