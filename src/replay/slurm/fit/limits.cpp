// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/fit/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "priority/text.h"
#include "site/applied_limits.h"

namespace priority::replay {
namespace {

// Turns the limits that apply to each kind of job into the totals that a replay keeps.
class LimitFitter {
 public:
  LimitFitter(const Trace& trace, const site::Site& site, Workload& workload, SlurmModel& model)
      : trace_(trace),
        site_(site),
        workload_(workload),
        model_(model),
        tree_(*workload.context.tree) {}

  void fit(const Workload::Entry& kind, SlurmModel::Demand& demand) {
    const std::uint32_t own = tree_.find(kind.association);
    // An association that only the trace has is under the limits of the accounts above it.
    std::uint32_t known = own;
    while (known != 0 && site_.position_of(tree_[known].id) == kNoIndex)
      known = tree_.node(known).parent;
    const site::JobPlace place{tree_[known].id, demand.partition,
                               workload_.placements[kind.placement].qos->id - 1};
    const std::vector<std::uint64_t> tres = tres_of(kind, demand);
    for (const site::AppliedLimit& applied : site::applied_limits(site_, place)) {
      std::uint32_t owner = 0;
      if (applied.limit->reach == site::Limit::Reach::kAccount) owner = tree_.account_of(own);
      if (applied.limit->reach == site::Limit::Reach::kUser)
        owner = applied.qos != nullptr ? kind.user : own;
      add(applied, owner, site::charge_in(site_, *applied.limit, place.qos, tres), demand);
    }
    const std::string& name = site_.conf.partitions[demand.partition].qos;
    if (!name.empty() && site_.cluster.partitions[demand.partition].qos == 0) {
      workload_.leave_out("the limits of the partition QOS " + quote(name) +
                          ", which no file gives");
    }
  }

 private:
  using Kind = SlurmModel::Charge::Kind;

  [[nodiscard]] std::vector<std::uint64_t> tres_of(const Workload::Entry& kind,
                                                   const SlurmModel::Demand& demand) const {
    std::vector<std::uint64_t> counts;
    for (const std::string& name : site_.tres) {
      const auto at = find_tres(trace_.tres, name);
      counts.push_back(at ? trace_.resources[kind.allocated][*at] : 0);
    }
    counts[kNode] = demand.nodes;
    counts[kBilling] = static_cast<std::uint64_t>(std::clamp(workload_.billing(kind), 0.0, 1e18));
    return counts;
  }

  // Nothing for a limit that the replay does not keep.
  std::optional<Kind> kind_of(const site::AppliedLimit& applied) {
    const site::Limit& limit = *applied.limit;
    if (limit.is_per_job()) return std::nullopt;  // a job that ran has met it
    switch (limit.measure) {
      case site::Limit::Measure::kJobs:
        return Kind::kJobs;
      case site::Limit::Measure::kAccruing:
        if (workload_.context.policy->settings().flags.accrue_always) return std::nullopt;
        return Kind::kAccruing;
      case site::Limit::Measure::kTres:
        return limit.tres == kNode ? Kind::kNodes : Kind::kAmount;
      case site::Limit::Measure::kRunMinutes:
        return Kind::kRunMinutes;
      case site::Limit::Measure::kSubmitted:
        if (limit.value >= static_cast<double>(workload_.jobs.size())) return std::nullopt;
        break;
      case site::Limit::Measure::kWall:
      case site::Limit::Measure::kTresMinutes:
        break;
    }
    workload_.leave_out("the limit " + limit.name(applied.qos != nullptr));
    return std::nullopt;
  }

  void add(const site::AppliedLimit& applied, std::uint32_t owner, const site::LimitCharge& charge,
           SlurmModel::Demand& demand) {
    const auto kind = kind_of(applied);
    if (!kind || std::max(charge.asked, charge.held) <= 0) return;
    bool enforced = !applied.overridden && !charge.ignores_use;
    // The job did run, so the limit must have been higher then.
    if (enforced && charge.asked > applied.value && kind != Kind::kAccruing) {
      enforced = false;
      workload_.leave_out(fmt::format("the limit {}, for jobs that could never have run under it",
                                      applied.limit->name(applied.qos != nullptr)));
    }
    const auto [total, added] = totals_.try_emplace({applied.limit, owner}, model_.totals);
    if (added) ++model_.totals;
    demand.charges.push_back(
        {total->second, *kind, enforced, applied.value, charge.asked, charge.held});
  }

  const Trace& trace_;
  const site::Site& site_;
  Workload& workload_;
  SlurmModel& model_;
  const Tree& tree_;
  std::map<std::pair<const site::Limit*, std::uint32_t>, std::uint32_t>
      totals_;  // by limit and owner
};

}  // namespace

void fit_limits(const Trace& trace, const site::Site& site, Workload& workload, SlurmModel& model) {
  if (!site.enforces_limits) return;
  LimitFitter fitter(trace, site, workload, model);
  for (std::size_t at = 0; at < workload.kinds.size(); ++at) {
    fitter.fit(workload.kinds[at], model.demands[at]);
  }
}

}  // namespace priority::replay
