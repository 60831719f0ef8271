// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/applied_limit.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "priority/text.h"

namespace priority {
namespace {

using LimitMeasure = LiveLimit::Measure;
using LimitReach = LiveLimit::Reach;

// Gathers one row's limits, owner by owner.
class LimitWalk {
 public:
  LimitWalk(const LiveComparison& comparison, std::uint32_t row)
      : comparison_(comparison), view_(comparison.view()), job_(view_.job_of(row)) {
    const LiveRow& here = view_.rows[row];
    const Partition& partition = view_.cluster.partitions[here.partition];
    minutes_ = (job_.job.time_limit > 0 ? job_.job.time_limit : partition.max_time) / 60;
    if (job_.time_min > 0) minutes_ = job_.time_min / 60;

    std::array<std::size_t, 2> order{kNoIndex, here.qos};
    for (std::size_t at = 0; at < view_.qos_limits.size(); ++at) {
      if (view_.cluster.qos[at].id == partition.qos && at != here.qos) order[0] = at;
    }
    if (here.qos < view_.qos_limits.size()) {
      usage_factor_ = view_.cluster.qos[here.qos].usage_factor;
      if (view_.qos_limits[here.qos].usage_factor_safe) minutes_ *= usage_factor_;
      if (view_.qos_limits[here.qos].over_partition_qos) std::swap(order[0], order[1]);
    }
    for (const std::size_t at : order) {
      if (at < view_.qos_limits.size()) add_qos(at, at != here.qos);
    }
    add_associations();
  }

  std::vector<AppliedLimit> take() { return std::move(found_); }

 private:
  [[nodiscard]] bool is_overridden(const LiveLimit& limit, bool of_qos) const {
    return std::any_of(found_.begin(), found_.end(), [&](const AppliedLimit& earlier) {
      const LiveLimit& other = *earlier.limit;
      // Either MaxJobsPerUser or MaxJobsPerAccount overrides an association's MaxJobs.
      const bool same_reach =
          other.reach == limit.reach ||
          (!of_qos && limit.reach == LimitReach::kUser && other.reach == LimitReach::kAccount);
      return earlier.qos != nullptr && same_reach && other.measure == limit.measure &&
             other.tres == limit.tres;
    });
  }

  void add_qos(std::size_t at, bool of_partition) {
    const LiveLimits& limits = view_.qos_limits[at];
    if (limit_factor_ == 0) limit_factor_ = limits.limit_factor;
    const auto load_in = [](const auto& loads, const auto& key) -> const LiveLoad* {
      const auto found = loads.find(key);
      return found != loads.end() ? &found->second : nullptr;
    };
    for (const LiveLimit& limit : limits.set) {
      if (is_overridden(limit, true)) continue;
      const LiveLoad* load = limit.reach == LimitReach::kGroup ? &limits.group : nullptr;
      if (limit.reach == LimitReach::kUser) load = load_in(limits.users, job_.job.uid);
      if (limit.reach == LimitReach::kAccount) load = load_in(limits.accounts, job_.account);
      add({&limit, nullptr, &view_.cluster.qos[at], of_partition, limit.value}, load);
    }
  }

  // A user has the Max limits of the accounts above. After a change the controller shows them on
  // the account that was changed and on the users, but not on the accounts between.
  [[nodiscard]] const Association* source_of(const LiveLimit& limit,
                                             const LiveAssociation* at) const {
    const Association* source = &at->association;
    for (; at != nullptr; at = comparison_.reported(at->association.parent)) {
      if (at->limits && std::count(at->limits->set.begin(), at->limits->set.end(), limit) > 0) {
        source = &at->association;
      }
    }
    return source;
  }

  void add_associations() {
    const LiveAssociation* own = comparison_.reported(job_.job.association);
    for (const auto* at = own; at != nullptr; at = comparison_.reported(at->association.parent)) {
      if (!at->limits) continue;
      for (const LiveLimit& limit : at->limits->set) {
        const bool group = limit.reach == LimitReach::kGroup;
        if ((!group && at != own) || is_overridden(limit, false)) continue;
        const bool scaled = limit_factor_ > 0 && limit.measure == LimitMeasure::kTres &&
                            limit.reach != LimitReach::kNode;
        add({&limit, group ? &at->association : source_of(limit, at), nullptr, false,
             scaled ? std::floor(limit.value * limit_factor_) : limit.value},
            group || limit.reach == LimitReach::kUser ? &at->limits->group : nullptr);
      }
    }
  }

  [[nodiscard]] double need_of(const LiveLimit& limit) const {
    const auto count = [&](std::size_t at) {
      return at < job_.job.tres.size() ? tres_amount(job_.job.tres[at]) : 0;
    };
    if (!limit.counts_tres()) return limit.measure == LimitMeasure::kWall ? minutes_ : 1;
    const double asked = count(limit.tres);
    if (limit.measure != LimitMeasure::kTres) return asked > 0 ? asked * minutes_ : 0;
    return limit.reach == LimitReach::kNode ? std::floor(asked / std::max(count(kNode), 1.0))
                                            : asked;
  }

  void add(AppliedLimit applied, const LiveLoad* load) {
    const LiveLimit& limit = *applied.limit;
    applied.needed = need_of(limit);
    applied.covers_whole_job = !limit.is_budget() || view_.safe_limits;
    // A job that is not charged is not stopped by what others were.
    const bool is_free =
        usage_factor_ == 0 && limit.counts_tres() && limit.measure != LimitMeasure::kTres;
    if (load != nullptr && !is_free) {
      applied.used = load->of(limit.measure, limit.tres);
      if (limit.measure == LimitMeasure::kTresMinutes && view_.safe_limits) {
        applied.promised = load->of(LimitMeasure::kRunMinutes, limit.tres);
      }
    }
    found_.push_back(applied);
  }

  const LiveComparison& comparison_;
  const LiveView& view_;
  const LiveJob& job_;
  double minutes_ = 0;
  double usage_factor_ = 1;
  double limit_factor_ = 0;
  std::vector<AppliedLimit> found_;
};

}  // namespace

bool AppliedLimit::stops_at(double taken) const {
  if (limit->reach == LimitReach::kJobMinimum) return needed < value;
  if (needed <= 0) return false;
  // Slurm drops the seconds.
  return covers_whole_job ? std::floor(taken) + needed > value : std::floor(taken) >= value;
}

std::vector<AppliedLimit> applied_limits(const LiveComparison& comparison, std::uint32_t row) {
  if (!comparison.view().enforces_limits) return {};
  return LimitWalk(comparison, row).take();
}

std::string limit_name(const LiveLimit& limit, bool of_qos) {
  constexpr std::array<std::string_view, 7> kMeasures{
      "Jobs", "Wall", "TRES", "TRESMins", "TRESRunMins", "JobsAccrue", "SubmitJobs"};
  const std::string measure(kMeasures.at(static_cast<std::size_t>(limit.measure)));
  switch (limit.reach) {
    case LimitReach::kGroup:
      return "Grp" + measure;
    case LimitReach::kAccount:
      return "Max" + measure + "PerAccount";
    case LimitReach::kUser:
      return "Max" + measure + (of_qos ? "PerUser" : "");
    case LimitReach::kJob:
      return "Max" + measure + (limit.measure == LimitMeasure::kWall ? "" : "PerJob");
    case LimitReach::kNode:
      return "MaxTRESPerNode";
    case LimitReach::kJobMinimum:
      break;
  }
  return "MinTRESPerJob";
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

  using enum LiveLimit::Measure;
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

bool LimitReason::names(const AppliedLimit& applied, const TresNames& tres) const {
  const LiveLimit& other = *applied.limit;
  return of_qos == (applied.qos != nullptr) && other.measure == limit.measure &&
         other.reach == limit.reach && (family.empty() || tres[other.tres].starts_with(family));
}

}  // namespace priority
