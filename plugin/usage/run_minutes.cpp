// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/usage/run_minutes.h"

#include <algorithm>

namespace priority::plugin {
namespace {

// Keys of the counters. Ids are 32 bits; the two kinds under a QOS are hashed.
std::uint64_t association_key(std::uint32_t id) { return id; }
std::uint64_t qos_key(std::uint32_t qos) { return std::uint64_t{qos} << 32U; }
std::uint64_t qos_user_key(std::uint32_t qos, std::uint32_t uid) { return ~(qos_key(qos) | uid); }
std::uint64_t qos_account_key(std::uint32_t qos, std::string_view account) {
  return std::hash<std::string_view>{}(account) + qos;
}

// Rounded down, as Slurm does when the job starts.
std::uint64_t scaled(Time seconds, const ObservedRun& sighting) {
  constexpr double kLargest = 1e18;
  const Time limit = Time{sighting.time_limit} * 60;
  const auto within = static_cast<double>(std::clamp<Time>(seconds, 0, limit));
  return static_cast<std::uint64_t>(std::min(within * sighting.run.rate.usage_factor, kLargest));
}

std::uint64_t whole_limit(const ObservedRun& sighting) {
  return scaled(Time{sighting.time_limit} * 60, sighting);
}

std::uint64_t minus(std::uint64_t a, std::uint64_t b) { return a - std::min(a, b); }

std::size_t tres_count() { return static_cast<std::size_t>(slurmctld_tres_cnt); }

}  // namespace

std::uint64_t RunMinutes::taken_back(const Progresses& progresses, const Run& run) {
  const auto found = progresses.find(run.job_id);
  return found != progresses.end() && found->second.start == run.start ? found->second.seconds : 0;
}

void RunMinutes::begin() {
  before_ = std::move(after_);
  after_.clear();
  const std::lock_guard lock(mutex_);
  if (restarted_) before_.clear();
  for (const std::uint32_t id : ended_) before_.erase(id);
  ended_.clear();
  restarted_ = false;
}

void RunMinutes::plan(std::span<const ObservedRun> sightings, const Tree& tree) {
  sums_.clear();
  planned_.clear();
  for (const ObservedRun& sighting : sightings) {
    const Run& run = sighting.run;
    if (run.state == Run::State::kFinished) continue;
    if (!planned_.emplace(run.job_id, &sighting).second) continue;
    after_[run.job_id] = {run.start, scaled(run.seconds, sighting)};
    count(sighting, tree, true);
  }
  published_ = after_;
}

void RunMinutes::count(const ObservedRun& sighting, const Tree& tree, bool add) {
  const Rate& rate = sighting.run.rate;
  const std::uint32_t position = tree.find(rate.holder.id);
  if (position == kNoIndex) return;
  const std::uint64_t used = scaled(sighting.run.seconds, sighting);
  // Unsigned arithmetic wraps, so adding a negated value takes it out again exactly.
  const std::uint64_t sign = add ? 1 : ~std::uint64_t{0};
  const std::uint64_t left = sign * (whole_limit(sighting) - used);
  const std::uint64_t passed = sign * minus(used, taken_back(before_, sighting.run));
  const auto add_to = [&](std::uint64_t key) {
    Sum& sum = sums_[key];
    sum.jobs += static_cast<std::uint32_t>(sign);
    sum.left.resize(std::max(sum.left.size(), rate.tres.size()));
    sum.passed.resize(sum.left.size());
    for (std::size_t i = 0; i < rate.tres.size(); ++i) {
      sum.left[i] += left * static_cast<std::uint64_t>(rate.tres[i]);
      sum.passed[i] += passed * static_cast<std::uint64_t>(rate.tres[i]);
    }
  };
  for (std::uint32_t at = position; at != kNoIndex; at = tree.node(at).parent) {
    add_to(association_key(tree[at].id));
  }
  for (const std::uint32_t qos :
       {rate.qos, rate.partition_qos != rate.qos ? rate.partition_qos : 0}) {
    if (qos == 0) continue;
    add_to(qos_key(qos));
    if (!kCountsUsedLimits) continue;
    add_to(qos_user_key(qos, sighting.uid));
    add_to(qos_account_key(qos, tree[position].account));
  }
}

void RunMinutes::settle(std::uint64_t key, std::uint32_t jobs, std::uint64_t* counters) const {
  if (counters == nullptr) return;
  const auto found = sums_.find(key);
  if (found == sums_.end()) {
    if (jobs == 0) std::fill_n(counters, tres_count(), 0);
    return;
  }
  const Sum& sum = found->second;
  for (std::size_t i = 0; i < std::min(tres_count(), sum.left.size()); ++i) {
    counters[i] = sum.jobs == jobs ? sum.left[i] : minus(counters[i], sum.passed[i]);
  }
}

void RunMinutes::apply(const Tree& tree) {
  {
    const std::lock_guard lock(mutex_);
    if (restarted_) return;
    for (const std::uint32_t id : ended_) {
      if (const auto ended = planned_.extract(id)) count(*ended.mapped(), tree, false);
      published_.erase(id);
    }
    progress_.swap(published_);
  }
  for_each<slurmdb_assoc_rec_t>(assoc_mgr_assoc_list, [&](slurmdb_assoc_rec_t& record) {
    settle(association_key(record.id), record.usage->used_jobs,
           record.usage->grp_used_tres_run_secs);
  });
  for_each<slurmdb_qos_rec_t>(assoc_mgr_qos_list, [&](slurmdb_qos_rec_t& qos) {
    settle(qos_key(qos.id), qos.usage->grp_used_jobs, qos.usage->grp_used_tres_run_secs);
    for_each_used_limit(qos, [&](const char* account, auto uid, auto jobs, auto* counters) {
      settle(account != nullptr ? qos_account_key(qos.id, account) : qos_user_key(qos.id, uid),
             jobs, counters);
    });
  });
}

void RunMinutes::release(const job_record_t& job, const ObservedRun& sighting) {
  std::uint64_t left = 0;
  {
    const std::lock_guard lock(mutex_);
    left = minus(whole_limit(sighting), taken_back(progress_, sighting.run));
    progress_.erase(job.job_id);
    ended_.push_back(job.job_id);
  }
  const std::vector<double>& tres = sighting.run.rate.tres;
  // Slurm still counts this job. If it is the last, nothing is left, whatever went before.
  const auto take_back = [&](std::uint32_t jobs, std::uint64_t* counters) {
    for (std::size_t i = 0; counters != nullptr && i < std::min(tres_count(), tres.size()); ++i) {
      counters[i] = jobs <= 1 ? 0 : minus(counters[i], left * static_cast<std::uint64_t>(tres[i]));
    }
  };
  for (auto* record = job.assoc_ptr; record != nullptr; record = record->usage->parent_assoc_ptr) {
    take_back(record->usage->used_jobs, record->usage->grp_used_tres_run_secs);
  }
  slurmdb_qos_rec_t* partition_qos = job.part_ptr != nullptr ? job.part_ptr->qos_ptr : nullptr;
  for (auto* qos : {job.qos_ptr, partition_qos != job.qos_ptr ? partition_qos : nullptr}) {
    if (qos == nullptr) continue;
    take_back(qos->usage->grp_used_jobs, qos->usage->grp_used_tres_run_secs);
    const auto own_account = text(job.assoc_ptr != nullptr ? job.assoc_ptr->acct : nullptr);
    for_each_used_limit(*qos, [&](const char* account, auto uid, auto jobs, auto* counters) {
      if (account != nullptr ? own_account == account : uid == job.user_id)
        take_back(jobs, counters);
    });
  }
}

void RunMinutes::restart() {
  const std::lock_guard lock(mutex_);
  progress_.clear();
  restarted_ = true;
}

}  // namespace priority::plugin
