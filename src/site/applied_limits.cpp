// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/applied_limits.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace priority::site {
namespace {

bool same_kind(const Limit& a, const Limit& b) {
  return a.measure == b.measure && a.reach == b.reach && a.tres == b.tres;
}

bool qos_overrides(std::span<const AppliedLimit> earlier, const Limit& limit, bool of_qos) {
  // An association's MaxJobs gives way to MaxJobsPerAccount as it does to MaxJobsPerUser.
  Limit per_account = limit;
  if (!of_qos && limit.reach == Limit::Reach::kUser) per_account.reach = Limit::Reach::kAccount;
  return std::ranges::any_of(earlier, [&](const AppliedLimit& each) {
    return each.qos != nullptr &&
           (same_kind(*each.limit, limit) || same_kind(*each.limit, per_account));
  });
}

void add_association(const Association& owner, const AccountRules& rules, double limit_factor,
                     std::vector<AppliedLimit>& found) {
  for (const Limit& limit : rules.limits) {
    // Every account's Grp limits hold, but of a Max limit only the nearest.
    const auto nearer = std::ranges::find_if(found, [&](const AppliedLimit& each) {
      return limit.reach != Limit::Reach::kGroup && each.qos == nullptr &&
             same_kind(*each.limit, limit);
    });
    if (nearer != found.end()) {
      if (*nearer->limit == limit) nearer->association = &owner;
      continue;
    }
    const bool scaled = limit_factor > 0 && limit.measure == Limit::Measure::kTres &&
                        limit.reach != Limit::Reach::kNode;
    found.push_back({&limit, &owner, nullptr, false, qos_overrides(found, limit, false),
                     scaled ? std::floor(limit.value * limit_factor) : limit.value});
  }
}

}  // namespace

std::vector<AppliedLimit> applied_limits(const Site& site, const JobPlace& place) {
  std::vector<AppliedLimit> found;
  if (!site.enforces_limits) return found;
  std::array<std::size_t, 2> order{kNoIndex, place.qos};
  for (std::size_t at = 0; at < site.qos_rules.size(); ++at) {
    if (site.cluster.qos[at].id == site.cluster.partitions[place.partition].qos &&
        at != place.qos) {
      order[0] = at;
    }
  }
  if (site.rules_of_qos(place.qos).over_partition_qos) std::swap(order[0], order[1]);

  double limit_factor = 0;
  for (const std::size_t at : order) {
    const AccountRules& rules = site.rules_of_qos(at);
    if (limit_factor == 0) limit_factor = rules.limit_factor;
    for (const Limit& limit : rules.limits) {
      found.push_back({&limit, nullptr, &site.cluster.qos[at], at != place.qos,
                       qos_overrides(found, limit, true), limit.value});
    }
  }
  const auto& all = site.accounting.associations;
  for (auto at = site.position_of(place.association); at != kNoIndex;
       at = site.position_of(all[at].parent)) {
    add_association(all[at], site.association_rules[at], limit_factor, found);
  }
  return found;
}

std::string owner_of(const std::string& account, const std::string& user) {
  if (user.empty()) return "account " + account;
  return "user " + user + (account.empty() ? "" : " in account " + account);
}

std::string owner_of(const AppliedLimit& applied) {
  if (applied.qos != nullptr) {
    return (applied.of_partition ? "the partition's QOS " : "QOS ") + applied.qos->name;
  }
  return owner_of(applied.association->account, applied.association->user);
}

LimitCharge charge_in(const Site& site, const Limit& limit, std::uint32_t qos,
                      std::span<const std::uint64_t> tres) {
  double count = 1;
  if (limit.counts_tres()) count = limit.tres < tres.size() ? tres_amount(tres[limit.tres]) : 0;
  if (!limit.counts_time() || qos >= site.qos_rules.size()) return {count, count};
  const double factor = site.cluster.qos[qos].usage_factor;
  return {site.qos_rules[qos].usage_factor_safe ? count * factor : count, count * factor,
          factor == 0 && limit.counts_tres()};
}

}  // namespace priority::site
