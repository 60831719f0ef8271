// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/fit/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "priority/text.h"

namespace priority {
namespace {

// A job meets the limits of its partition's QOS, then of its own, then of its association and that
// one's ancestors. The first to set a limit overrides the same limit of those after it, except
// that every ancestor's Grp limits hold.
class LimitFitter {
 public:
  LimitFitter(const Trace& trace, const SlurmSite& site, Workload& workload, SlurmModel& model)
      : trace_(trace),
        site_(site),
        workload_(workload),
        model_(model),
        tree_(*workload.context.tree) {}

  void fit(const Workload::Entry& kind, SlurmModel::Demand& demand) {
    const std::uint32_t at = tree_.find(kind.association);
    settled_.clear();
    for (const AccountRules* rules : qos_rules_of(kind, demand)) {
      for (const Cap& cap : rules->caps) {
        const std::uint32_t owner = cap.scope == Cap::Scope::kGroup     ? 0
                                    : cap.scope == Cap::Scope::kPerUser ? kind.user
                                                                        : tree_.account_of(at);
        charge(cap, owner, settled_.insert(key_of(cap)).second, kind, demand);
      }
      note_others(*rules);
    }
    for (std::uint32_t above = at; above != kNoIndex; above = tree_.node(above).parent) {
      if (tree_[above].id > site_.association_rules.size()) continue;
      const AccountRules& rules = site_.association_rules[tree_[above].id - 1];
      for (const Cap& cap : rules.caps) {
        if (cap.scope == Cap::Scope::kGroup) {
          charge(cap, 0, !settled_.contains(key_of(cap)), kind, demand);
        } else {
          const bool by_account = settled_.contains({cap.kind, Cap::Scope::kPerAccount, cap.tres});
          charge(cap, at, settled_.insert(key_of(cap)).second && !by_account, kind, demand);
        }
      }
      note_others(rules);
    }
  }

 private:
  using Key = std::tuple<Cap::Kind, Cap::Scope, std::string_view>;
  using Kind = SlurmModel::Limit::Kind;

  static Key key_of(const Cap& cap) { return {cap.kind, cap.scope, cap.tres}; }

  std::vector<const AccountRules*> qos_rules_of(const Workload::Entry& kind,
                                                const SlurmModel::Demand& demand) {
    const auto& all = workload_.context.cluster->qos;
    const std::string& name = site_.conf.partitions[demand.partition].qos;
    const auto named = [&](const Qos& qos) { return equals_ignoring_case(qos.name, name); };
    const auto shared =
        static_cast<std::size_t>(std::find_if(all.begin(), all.end(), named) - all.begin());
    const std::size_t own = workload_.placements[kind.placement].qos->id - 1;
    std::vector<const AccountRules*> rules;
    if (shared < site_.qos_rules.size()) {
      rules.push_back(&site_.qos_rules[shared]);
    } else if (!name.empty()) {
      workload_.leave_out("the limits of the partition QOS " + quote(name) +
                          ", which no file gives");
    }
    if (own < site_.qos_rules.size() && own != shared) {
      const AccountRules* added = &site_.qos_rules[own];
      rules.insert(added->has_flag("overpartqos") ? rules.begin() : rules.end(), added);
    }
    return rules;
  }

  void note_others(const AccountRules& rules) {
    for (const std::string_view name : rules.others) workload_.leave_out(std::string(name));
  }

  [[nodiscard]] double amount_of(const Cap& cap, const Workload::Entry& kind,
                                 const SlurmModel::Demand& demand) const {
    if (cap.tres.empty()) return 1;
    if (cap.tres == "billing") return std::floor(workload_.billing(kind));
    if (cap.tres == "node") return demand.nodes;
    const auto at = find_tres(trace_.tres, cap.tres);
    return at ? static_cast<double>(trace_.resources[kind.allocated][*at]) : 0;
  }

  std::optional<Kind> kind_of(const Cap& cap) {
    switch (cap.kind) {
      case Cap::Kind::kJobs:
        return Kind::kJobs;
      case Cap::Kind::kAccruing:
        if (workload_.context.policy->settings().flags.accrue_always) return std::nullopt;
        return Kind::kAccruing;
      case Cap::Kind::kTres:
        return cap.tres == "node" ? Kind::kNodes : Kind::kAmount;
      case Cap::Kind::kRunMinutes:
        return Kind::kRunMinutes;
      case Cap::Kind::kSubmitted:
        if (cap.count >= static_cast<double>(workload_.jobs.size())) return std::nullopt;
        break;
      case Cap::Kind::kBudget:
        break;
    }
    workload_.leave_out(fmt::format("the limit {}", cap.name));
    return std::nullopt;
  }

  void charge(const Cap& cap, std::uint32_t owner, bool enforced, const Workload::Entry& kind,
              SlurmModel::Demand& demand) {
    const auto counted = kind_of(cap);
    const double amount = amount_of(cap, kind, demand);
    if (!counted || amount <= 0) return;
    // The job did run, so the limit was another then.
    if (enforced && amount > cap.count && counted != Kind::kAccruing) {
      enforced = false;
      workload_.leave_out(
          fmt::format("the limit {}, for jobs that could never have run under it", cap.name));
    }
    const auto [found, added] = totals_.try_emplace({&cap, owner}, model_.limits.size());
    if (added) model_.limits.push_back({*counted, cap.count});
    demand.charges.push_back({found->second, enforced, amount});
  }

  const Trace& trace_;
  const SlurmSite& site_;
  Workload& workload_;
  SlurmModel& model_;
  const Tree& tree_;
  std::set<Key> settled_;
  std::map<std::pair<const Cap*, std::uint32_t>, std::uint32_t> totals_;
};

}  // namespace

void fit_limits(const Trace& trace, const SlurmSite& site, Workload& workload, SlurmModel& model) {
  if (!enforces_limits(site.conf)) return;
  LimitFitter fitter(trace, site, workload, model);
  for (std::size_t at = 0; at < workload.kinds.size(); ++at) {
    fitter.fit(workload.kinds[at], model.demands[at]);
  }
}

}  // namespace priority
