// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/limit_use.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "priority/text.h"

namespace priority::inline analysis {
namespace {

using LimitMeasure = site::Limit::Measure;
using LimitReach = site::Limit::Reach;

// Null for a limit on each job, and where the controller counts nothing yet.
const LimitLoad* load_under(const LiveView& view, const site::AppliedLimit& applied,
                            const LiveJob& job) {
  const LimitReach reach = applied.limit->reach;
  if (applied.limit->is_per_job()) return nullptr;
  if (applied.qos == nullptr) {
    const bool group = reach == LimitReach::kGroup;
    return &view.reported(group ? applied.association->id : job.job.association)->load;
  }
  const auto load_in = [](const auto& loads, const auto& key) -> const LimitLoad* {
    const auto found = loads.find(key);
    return found != loads.end() ? &found->second : nullptr;
  };
  const QosLoad& load = view.qos_loads[applied.qos - view.cluster.qos.data()];
  if (reach == LimitReach::kGroup) return &load.group;
  return reach == LimitReach::kUser ? load_in(load.users, job.job.uid)
                                    : load_in(load.accounts, job.account);
}

}  // namespace

double need_of(const LiveView& view, const site::Limit& limit, std::uint32_t row,
               std::span<const std::uint64_t> tres) {
  if (limit.measure == LimitMeasure::kSubmitted) {
    return std::max(count_tasks(view.job_of(row).tasks), 1.0);
  }
  const double asked = site::charge_in(view, limit, view.rows[row].qos, tres).asked;
  if (limit.reach == LimitReach::kNode) return std::floor(asked / view.job_of(row).most_nodes);
  return limit.counts_time() && asked > 0 ? asked * (view.shortest_time(row) / 60) : asked;
}

bool LimitUse::stops_at(double taken) const {
  if (limit->reach == LimitReach::kJobMinimum) return needed < value;
  if (needed <= 0) return false;
  // Slurm counts the use in whole minutes.
  return covers_whole_job ? std::floor(taken) + needed > value : std::floor(taken) >= value;
}

bool shares_counter(const LiveView& view, const site::AppliedLimit& applied, std::uint32_t row,
                    std::uint32_t other) {
  const LiveJob& job = view.job_of(row);
  const LiveJob& theirs = view.job_of(other);
  const LimitReach reach = applied.limit->reach;
  if (applied.qos != nullptr) {
    const LiveRow& there = view.rows[other];
    const bool in_qos = (there.qos != kNoIndex && &view.cluster.qos[there.qos] == applied.qos) ||
                        view.cluster.partitions[there.partition].qos == applied.qos->id;
    return in_qos && (reach == LimitReach::kGroup ||
                      (reach == LimitReach::kUser && theirs.job.uid == job.job.uid) ||
                      (reach == LimitReach::kAccount && theirs.account == job.account));
  }
  if (reach == LimitReach::kUser) return theirs.job.association == job.job.association;
  const LiveAssociation* at = view.reported(theirs.job.association);
  while (at != nullptr && &at->association != applied.association)
    at = view.reported(at->association.parent);
  return reach == LimitReach::kGroup && at != nullptr;
}

std::vector<LimitUse> limit_uses(const LiveView& view, std::uint32_t row,
                                 std::span<const std::uint32_t> companions) {
  std::vector<LimitUse> uses;
  for (const site::AppliedLimit& applied : site::applied_limits(view, view.place_of(row))) {
    const site::Limit& limit = *applied.limit;
    const bool was_let_in = limit.measure == LimitMeasure::kSubmitted && !view.job_of(row).quoted;
    if (applied.overridden || was_let_in) continue;
    LimitUse& use = uses.emplace_back(LimitUse{applied});
    use.covers_whole_job = !limit.is_budget() || view.safe_limits;
    use.needed = need_of(view, limit, row, view.job_of(row).job.tres);
    // Slurm adds up the TRES of a heterogeneous job's components, but does not count them as jobs.
    for (const std::uint32_t other : companions) {
      if (limit.counts_tres() && other != row && shares_counter(view, applied, row, other)) {
        use.needed += need_of(view, limit, other, view.job_of(other).job.tres);
      }
    }
    const LimitLoad* load = load_under(view, applied, view.job_of(row));
    if (load == nullptr || site::charge_in(view, limit, view.rows[row].qos, {}).ignores_use)
      continue;
    use.used = load->of(limit);
    if (limit.measure == LimitMeasure::kTresMinutes && view.safe_limits) {
      use.promised = load->of({LimitMeasure::kRunMinutes, limit.reach, limit.tres});
    }
  }
  return uses;
}

// The names are made of the same few words: AssocGrpCPURunMinutesLimit, QOSMaxGRESPerUser,
// MaxNodePerAccount.
std::optional<LimitReason> LimitReason::parse(std::string_view reason) {
  const auto starts = [&](std::string_view word) { return reason.starts_with(word); };
  const auto has = [&](std::string_view word) { return reason.find(word) != reason.npos; };
  LimitReason parsed;
  parsed.of_qos = starts("QOSGrp") || starts("QOSMax") || starts("QOSMin") ||
                  (starts("Max") && (has("PerAccount") || has("PerUser")));
  if (!parsed.of_qos && !starts("AssocGrp") && !starts("AssocMax")) return std::nullopt;

  using enum site::Limit::Measure;
  constexpr std::array<std::pair<std::string_view, LimitMeasure>, 5> kMeasures{
      {{"Submit", kSubmitted},
       {"Wall", kWall},
       {"RunMin", kRunMinutes},
       {"Minutes", kTresMinutes},
       {"Jobs", kJobs}}};
  constexpr std::array<std::pair<std::string_view, LimitReach>, 5> kReaches{
      {{"Grp", LimitReach::kGroup},
       {"PerAccount", LimitReach::kAccount},
       {"PerJob", LimitReach::kJob},
       {"PerNode", LimitReach::kNode},
       {"QOSMin", LimitReach::kJobMinimum}}};
  const auto first_in = [&](const auto& words, auto otherwise) {
    const auto found =
        std::find_if(words.begin(), words.end(), [&](auto each) { return has(each.first); });
    return found != words.end() ? found->second : otherwise;
  };
  parsed.limit.measure = first_in(kMeasures, kTres);
  parsed.limit.reach = first_in(kReaches, LimitReach::kUser);
  const std::string counted = lower(reason.substr(0, reason.find("Per")));
  for (const char* family : {"cpu", "mem", "node", "gres", "license", "bb", "billing", "energy"}) {
    if (counted.find(family) != counted.npos) parsed.family = family;
  }
  return parsed;
}

bool LimitReason::names(const site::AppliedLimit& applied, const TresNames& tres) const {
  const site::Limit& other = *applied.limit;
  return of_qos == (applied.qos != nullptr) && other.measure == limit.measure &&
         other.reach == limit.reach && (family.empty() || tres[other.tres].starts_with(family));
}

}  // namespace priority::inline analysis
