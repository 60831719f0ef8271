// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include <cmath>

#include "live/libslurm.h"
#include "priority/text.h"

namespace priority::inline live {
namespace {

using enum site::Limit::Measure;
using Reach = site::Limit::Reach;

template <class T>
std::vector<double> copy_counts(const T* counts, std::uint32_t size, double unit = 1) {
  std::vector<double> copy(counts != nullptr ? size : 0);
  for (std::size_t i = 0; i < copy.size(); ++i) copy[i] = static_cast<double>(counts[i]) / unit;
  return copy;
}

LimitLoad group_load(const auto& usage, std::uint32_t jobs, std::uint32_t submitted) {
  return {static_cast<double>(jobs),
          static_cast<double>(usage.accrue_cnt),
          usage.grp_used_wall / 60,
          copy_counts(usage.grp_used_tres, usage.tres_cnt),
          copy_counts(usage.usage_tres_raw, usage.tres_cnt, 60),
          copy_counts(usage.grp_used_tres_run_secs, usage.tres_cnt, 60),
          static_cast<double>(submitted)};
}

LimitLoad member_load(const slurmdb_used_limits_t& used, std::uint32_t tres_count) {
  return {static_cast<double>(used.jobs),
          static_cast<double>(used.accrue_cnt),
          0,
          copy_counts(used.tres, tres_count),
          {},
          copy_counts(run_seconds_of(used), tres_count, 60),
          static_cast<double>(used.submit_jobs)};
}

// Keeps the limits that are set.
struct LimitList {
  std::uint32_t tres_count;
  std::vector<site::Limit> set;

  void add(site::Limit::Measure measure, Reach reach, std::uint32_t value) {
    if (value < NO_VAL) set.push_back({measure, reach, 0, static_cast<double>(value)});
  }
  void add(site::Limit::Measure measure, Reach reach, const std::uint64_t* values) {
    for (std::uint32_t i = 0; values != nullptr && i < tres_count; ++i) {
      if (values[i] < NO_VAL64) set.push_back({measure, reach, i, static_cast<double>(values[i])});
    }
  }
  void add_common(const auto& record) {
    add(kJobs, Reach::kGroup, record.grp_jobs);
    add(kWall, Reach::kGroup, record.grp_wall);
    add(kWall, Reach::kJob, record.max_wall_pj);
    add(kTresMinutes, Reach::kGroup, record.grp_tres_mins_ctld);
    add(kTres, Reach::kGroup, record.grp_tres_ctld);
    add(kRunMinutes, Reach::kGroup, record.grp_tres_run_mins_ctld);
    add(kTres, Reach::kNode, record.max_tres_pn_ctld);
    add(kAccruing, Reach::kGroup, record.grp_jobs_accrue);
    add(kSubmitted, Reach::kGroup, record.grp_submit_jobs);
  }
};

double unless_unset(long double value) {
  return std::abs(value - NO_VAL) < 2 ? kMissing : static_cast<double>(value);
}

site::AccountRules rules_of(const slurmdb_assoc_rec_t& record) {
  site::AccountRules rules;
  if (record.usage == nullptr) return rules;
  LimitList list{record.usage->tres_cnt, {}};
  list.add_common(record);
  list.add(kJobs, Reach::kUser, record.max_jobs);
  list.add(kTresMinutes, Reach::kJob, record.max_tres_mins_ctld);
  list.add(kTres, Reach::kJob, record.max_tres_ctld);
  list.add(kAccruing, Reach::kUser, record.max_jobs_accrue);
  list.add(kSubmitted, Reach::kUser, record.max_submit_jobs);
  rules.limits = std::move(list.set);
  if (record.min_prio_thresh > 0 && record.min_prio_thresh < NO_VAL) {
    rules.unread["MinPrioThreshold"] = std::to_string(record.min_prio_thresh);
  }
  return rules;
}

void add_association(const slurmdb_assoc_rec_t& record, LiveView& view) {
  view.add_association(
      {record.id, record.parent_id != 0 ? record.parent_id : kNoParent,
       std::string(text(record.acct)), std::string(text(record.user)),
       std::string(text(record.partition)), static_cast<double>(record.shares_raw),
       record.shares_raw == SLURMDB_FS_USE_PARENT, record.priority < NO_VAL ? record.priority : 0},
      rules_of(record));
  LiveAssociation& counted = view.associations.emplace_back(
      LiveAssociation{view.accounting.associations.back(), record.is_def == 1});
  const slurmdb_assoc_usage_t* usage = record.usage;
  if (usage == nullptr) return;
  counted.raw_usage = static_cast<double>(usage->usage_raw);
  counted.tres_usage = copy_counts(usage->usage_tres_raw, usage->tres_cnt);
  counted.standing = {counted.raw_usage,
                      unless_unset(usage->usage_norm),
                      unless_unset(usage->shares_norm),
                      unless_unset(usage->usage_efctv),
                      unless_unset(usage->level_fs),
                      unless_unset(usage->fs_factor)};
  if (!view.association_rules.back().limits.empty())
    counted.load = group_load(*usage, usage->used_jobs, usage->used_submit_jobs);
}

// The controller has worked out those of a QOS with Flags=Relative already.
std::vector<site::Limit> limits_of(const slurmdb_qos_rec_t& record) {
  if (record.usage == nullptr) return {};
  LimitList list{record.usage->tres_cnt, {}};
  list.add_common(record);
  list.add(kJobs, Reach::kAccount, record.max_jobs_pa);
  list.add(kJobs, Reach::kUser, record.max_jobs_pu);
  list.add(kTresMinutes, Reach::kJob, record.max_tres_mins_pj_ctld);
  list.add(kTres, Reach::kJob, record.max_tres_pj_ctld);
  list.add(kTres, Reach::kJobMinimum, record.min_tres_pj_ctld);
  list.add(kTres, Reach::kAccount, record.max_tres_pa_ctld);
  list.add(kTres, Reach::kUser, record.max_tres_pu_ctld);
  if (kCountsRunSeconds<slurmdb_used_limits_t>) {
    list.add(kRunMinutes, Reach::kAccount, record.max_tres_run_mins_pa_ctld);
    list.add(kRunMinutes, Reach::kUser, record.max_tres_run_mins_pu_ctld);
  }
  list.add(kAccruing, Reach::kAccount, record.max_jobs_accrue_pa);
  list.add(kAccruing, Reach::kUser, record.max_jobs_accrue_pu);
  list.add(kSubmitted, Reach::kAccount, record.max_submit_jobs_pa);
  list.add(kSubmitted, Reach::kUser, record.max_submit_jobs_pu);
  return std::move(list.set);
}

site::AccountRules rules_of(const slurmdb_qos_rec_t& record, const std::vector<Qos>& all) {
  const auto if_set = [](double value) { return value > 0 && value < NO_VAL - 1 ? value : 0; };
  site::AccountRules rules;
  rules.limits = limits_of(record);
  rules.limit_factor = if_set(record.limit_factor);
  rules.usage_threshold = if_set(record.usage_thres);
  for (const Qos& other : all) {
    if (has_bit(record.preempt_bitstr, other.id)) rules.preempts.push_back(lower(other.name));
  }
  if (record.preempt_mode != 0 && record.preempt_mode != NO_VAL16) {
    rules.preempt_mode = preempt_mode_text(record.preempt_mode);
  }
  rules.grace = static_cast<Time>(if_set(record.grace_time));
  rules.over_partition_qos = (record.flags & QOS_FLAG_OVER_PART_QOS) != 0;
  rules.over_partition_time = (record.flags & QOS_FLAG_PART_TIME_LIMIT) != 0;
  rules.usage_factor_safe = (record.flags & QOS_FLAG_USAGE_FACTOR_SAFE) != 0;
  rules.no_reserve = (record.flags & QOS_FLAG_NO_RESERVE) != 0;
  constexpr std::uint32_t kFlagsUpTo2605 = (1U << 14U) - 1;
  for (const auto& [key, value] :
       {std::pair<const char*, std::uint32_t>{"MinPrioThreshold", record.min_prio_thresh},
        {"PreemptExemptTime", record.preempt_exempt_time},
        {"UnknownFlags", record.flags & QOS_FLAG_BASE & ~kFlagsUpTo2605}}) {
    if (if_set(value) > 0) rules.unread[key] = std::to_string(value);
  }
  return rules;
}

QosLoad load_of(const slurmdb_qos_usage_t* usage) {
  if (usage == nullptr) return {};
  QosLoad load{group_load(*usage, usage->grp_used_jobs, usage->grp_used_submit_jobs), {}, {}};
  for_each<slurmdb_used_limits_t>(usage->user_limit_list, [&](const auto& used) {
    load.users[used.uid] = member_load(used, usage->tres_cnt);
  });
  for_each<slurmdb_used_limits_t>(usage->acct_limit_list, [&](const auto& used) {
    load.accounts[std::string(text(used.acct))] = member_load(used, usage->tres_cnt);
  });
  return load;
}

}  // namespace

std::string preempt_mode_text(std::uint16_t bits) {
  std::string words;
  for (const auto& [bit, word] :
       {std::pair<std::uint16_t, const char*>{PREEMPT_MODE_SUSPEND, ",suspend"},
        {PREEMPT_MODE_REQUEUE, ",requeue"},
        {PREEMPT_MODE_CANCEL, ",cancel"},
        {PREEMPT_MODE_WITHIN, ",within"},
        {kPreemptPriorityFlag, ",priority"},
        {PREEMPT_MODE_GANG, ",gang"}}) {
    if ((bits & bit) != 0) words += word;
  }
  return words.empty() ? "off" : words.substr(1);
}

void copy_accounts(const assoc_mgr_info_msg_t& info, LiveView& view) {
  // LiveAssociation refers to them, so they must not move.
  view.accounting.associations.reserve(
      info.assoc_list != nullptr ? slurm_list_count(info.assoc_list) : 0);
  for_each<slurmdb_assoc_rec_t>(info.assoc_list,
                                [&](const auto& record) { add_association(record, view); });
  for_each<slurmdb_qos_rec_t>(info.qos_list, [&](const slurmdb_qos_rec_t& record) {
    view.cluster.qos.push_back({record.id, std::string(text(record.name)), record.priority,
                                record.usage_factor >= 0 ? record.usage_factor : 1,
                                (record.flags & QOS_FLAG_NO_DECAY) != 0});
  });
  std::size_t at = 0;
  const uid_t caller = getuid();
  for_each<slurmdb_assoc_rec_t>(info.assoc_list, [&](const slurmdb_assoc_rec_t& record) {
    LiveAssociation& added = view.associations[at++];
    if (record.def_qos_id < NO_VAL) added.default_qos = record.def_qos_id;
    if (record.uid != caller || record.usage == nullptr) return;
    for (const Qos& qos : view.cluster.qos) {
      if (has_bit(record.usage->valid_qos, qos.id)) added.qos.push_back(qos.id);
    }
  });
  for_each<slurmdb_qos_rec_t>(info.qos_list, [&](const slurmdb_qos_rec_t& record) {
    view.qos_rules.push_back(rules_of(record, view.cluster.qos));
    view.qos_loads.push_back(load_of(record.usage));
  });
}

}  // namespace priority::inline live
