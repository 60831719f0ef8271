// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/fit/fit.h"

#include <algorithm>

#include "priority/text.h"

namespace priority {
namespace {

using Fate = SlurmModel::Standing::Fate;

const AccountRules& rules_of_qos(const SlurmSite& site, const Qos& qos) {
  static const AccountRules none;
  return qos.id <= site.qos_rules.size() ? site.qos_rules[qos.id - 1] : none;
}

Fate fate_under(std::string_view mode, const SlurmConf& conf) {
  if (mentions(mode, "requeue")) {
    return conf.value("JobRequeue") == "0" ? Fate::kCancelled : Fate::kRequeued;
  }
  return mentions(mode, "cancel") ? Fate::kCancelled : Fate::kSafe;
}

// Slurm sorts a job ahead of any that it can preempt. That is no total order, so here a QOS ranks
// by the longest chain that it heads. A circle, which sacctmgr refuses, ranks all its members
// alike.
std::vector<std::uint32_t> preemption_levels(const SlurmSite& site, const std::vector<Qos>& all) {
  std::vector<std::pair<std::size_t, std::size_t>> edges;
  for (std::size_t above = 0; above < all.size(); ++above) {
    const auto& names = rules_of_qos(site, all[above]).preempts;
    for (std::size_t below = 0; below < all.size() && !names.empty(); ++below) {
      if (above != below && std::count(names.begin(), names.end(), lower(all[below].name)) > 0) {
        edges.emplace_back(above, below);
      }
    }
  }
  constexpr std::uint32_t kHighestLevel = 64;
  std::vector<std::uint32_t> levels(all.size());
  for (std::uint32_t round = 0; round < kHighestLevel; ++round) {
    for (const auto& [above, below] : edges) {
      levels[above] = std::clamp(levels[below] + 1, levels[above], kHighestLevel);
    }
  }
  return levels;
}

}  // namespace

void fit_standings(const SlurmSite& site, Workload& workload, SlurmModel& model) {
  const SlurmConf& conf = site.conf;
  const Cluster& cluster = *workload.context.cluster;
  const bool by_qos = mentions(conf.value("PreemptType"), "qos");
  const auto levels = preemption_levels(site, cluster.qos);
  for (const auto& [partition, qos] : workload.placements) {
    const ConfPartition& written = conf.partitions[partition - cluster.partitions.data()];
    const AccountRules& rules = rules_of_qos(site, *qos);
    SlurmModel::Standing& standing = model.standings.emplace_back();
    standing.rank = (by_qos ? levels[qos->id - 1] << 16U : 0) | partition->tier;
    standing.reserves = !rules.has_flag("noreserve");
    if (!has_preemption(conf)) continue;
    const std::string_view own = by_qos ? rules.preempt_mode : written.value("PreemptMode");
    const std::string_view mode = own.empty() ? conf.value("PreemptMode") : own;
    standing.fate = fate_under(mode, conf);
    standing.worth = by_qos ? qos->priority : partition->tier;
    const double grace = parse_number(written.value("GraceTime")).value_or(0);
    standing.grace = by_qos ? rules.grace : static_cast<Time>(std::clamp(grace, 0.0, 1e9));
    if (mentions(mode, "suspend")) workload.leave_out("preemption by suspending jobs");
    if (mentions(mode, "within")) workload.leave_out("preemption within a QOS");
  }
  for (std::size_t above = 0; has_preemption(conf) && above < model.standings.size(); ++above) {
    SlurmModel::Standing& standing = model.standings[above];
    const auto& names = rules_of_qos(site, *workload.placements[above].qos).preempts;
    for (std::size_t below = 0; below < model.standings.size(); ++below) {
      const SlurmModel::Standing& other = model.standings[below];
      const std::string name = lower(workload.placements[below].qos->name);
      const bool outranks = by_qos ? standing.rank >> 16U > other.rank >> 16U &&
                                         std::count(names.begin(), names.end(), name) > 0
                                   : standing.rank > other.rank;
      if (!outranks || other.fate == Fate::kSafe) continue;
      standing.preempts.resize(model.standings.size());
      standing.preempts[below] = true;
    }
  }
  if (by_qos && std::all_of(levels.begin(), levels.end(), [](auto level) { return level == 0; })) {
    workload.leave_out(
        "preemption by QOS: no file says which QOS preempts which; give --shares the output of "
        "`sacctmgr -P show qos`");
  }
}

}  // namespace priority
