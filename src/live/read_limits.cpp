// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/libslurm.h"

namespace priority::live {
namespace {

using enum LiveLimit::Measure;
using Reach = LiveLimit::Reach;

template <class T>
std::vector<double> copy_counts(const T* counts, std::uint32_t size, double unit = 1) {
  std::vector<double> copy(counts != nullptr ? size : 0);
  for (std::size_t i = 0; i < copy.size(); ++i) copy[i] = static_cast<double>(counts[i]) / unit;
  return copy;
}

LiveLoad group_load(const auto& usage, std::uint32_t jobs) {
  return {static_cast<double>(jobs),
          static_cast<double>(usage.accrue_cnt),
          usage.grp_used_wall / 60,
          copy_counts(usage.grp_used_tres, usage.tres_cnt),
          copy_counts(usage.usage_tres_raw, usage.tres_cnt, 60),
          copy_counts(usage.grp_used_tres_run_secs, usage.tres_cnt, 60)};
}

LiveLoad member_load(const slurmdb_used_limits_t& used, std::uint32_t tres_count) {
  return {static_cast<double>(used.jobs),
          static_cast<double>(used.accrue_cnt),
          0,
          copy_counts(used.tres, tres_count),
          {},
          copy_counts(run_seconds_of(used), tres_count, 60)};
}

// Keeps the limits that are set.
struct LimitList {
  std::uint32_t tres_count;
  std::vector<LiveLimit> set;

  void add(LiveLimit::Measure measure, Reach reach, std::uint32_t value) {
    if (value < NO_VAL) set.push_back({measure, reach, 0, static_cast<double>(value)});
  }
  void add(LiveLimit::Measure measure, Reach reach, const std::uint64_t* values) {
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
  }
};

}  // namespace

std::shared_ptr<const LiveLimits> limits_of(const slurmdb_assoc_rec_t& record) {
  if (record.usage == nullptr) return nullptr;
  LimitList list{record.usage->tres_cnt, {}};
  list.add_common(record);
  list.add(kJobs, Reach::kUser, record.max_jobs);
  list.add(kTresMinutes, Reach::kJob, record.max_tres_mins_ctld);
  list.add(kTres, Reach::kJob, record.max_tres_ctld);
  list.add(kAccruing, Reach::kUser, record.max_jobs_accrue);
  if (list.set.empty()) return nullptr;
  auto limits = std::make_shared<LiveLimits>();
  limits->set = std::move(list.set);
  limits->group = group_load(*record.usage, record.usage->used_jobs);
  return limits;
}

LiveLimits limits_of(const slurmdb_qos_rec_t& record) {
  LiveLimits limits;
  if (record.usage == nullptr) return limits;
  const std::uint32_t tres_count = record.usage->tres_cnt;
  LimitList list{tres_count, {}};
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
  limits.set = std::move(list.set);
  limits.group = group_load(*record.usage, record.usage->grp_used_jobs);
  for_each<slurmdb_used_limits_t>(record.usage->user_limit_list, [&](const auto& used) {
    limits.users[used.uid] = member_load(used, tres_count);
  });
  for_each<slurmdb_used_limits_t>(record.usage->acct_limit_list, [&](const auto& used) {
    limits.accounts[std::string(text(used.acct))] = member_load(used, tres_count);
  });
  const auto if_set = [](double value) { return value > 0 && value < NO_VAL - 1 ? value : 0; };
  limits.limit_factor = if_set(record.limit_factor);
  limits.usage_threshold = if_set(record.usage_thres);
  limits.over_partition_qos = (record.flags & QOS_FLAG_OVER_PART_QOS) != 0;
  limits.usage_factor_safe = (record.flags & QOS_FLAG_USAGE_FACTOR_SAFE) != 0;
  return limits;
}

}  // namespace priority::live
