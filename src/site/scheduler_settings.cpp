// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/scheduler_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "priority/text.h"

namespace priority::site {
namespace {

struct SchedulerKey {
  std::string_view name;
  std::int64_t SchedulerSettings::*value;
  // Outside these, Slurm keeps its default.
  std::int64_t least;
  std::int64_t most = UINT32_MAX;
};

constexpr auto kSchedulerKeys = std::to_array<SchedulerKey>({
    {"batch_sched_delay", &SchedulerSettings::batch_sched_delay, 0},
    {"default_queue_depth", &SchedulerSettings::default_queue_depth, 0},
    {"partition_job_depth", &SchedulerSettings::partition_job_depth, 0},
    {"sched_interval", &SchedulerSettings::sched_interval, 1},
    {"sched_max_job_start", &SchedulerSettings::sched_max_job_start, 0},
    {"sched_min_interval", &SchedulerSettings::sched_min_interval, 0},
    {"bf_interval", &SchedulerSettings::bf_interval, 1, 10800},
    {"bf_job_part_count_reserve", &SchedulerSettings::bf_job_part_count_reserve, 0, 100'000},
    {"bf_max_job_array_resv", &SchedulerSettings::bf_max_job_array_resv, 0, 1000},
    {"bf_max_job_assoc", &SchedulerSettings::bf_max_job_assoc, 0},
    {"bf_max_job_part", &SchedulerSettings::bf_max_job_part, 0},
    {"bf_max_job_start", &SchedulerSettings::bf_max_job_start, 0, 10'000},
    {"bf_max_job_test", &SchedulerSettings::bf_max_job_test, 1, 1'000'000},
    {"bf_max_job_user", &SchedulerSettings::bf_max_job_user, 0},
    {"bf_max_job_user_part", &SchedulerSettings::bf_max_job_user_part, 0},
    {"bf_min_age_reserve", &SchedulerSettings::bf_min_age_reserve, 0, 30 * kDay},
    {"bf_min_prio_reserve", &SchedulerSettings::bf_min_prio_reserve, 0},
    {"bf_node_space_size", &SchedulerSettings::bf_node_space_size, 2, 2'000'000},
    {"bf_resolution", &SchedulerSettings::bf_resolution, 1, 3600},
    {"bf_window", &SchedulerSettings::bf_window, 1, 30 * kDay / 60},
    {"bf_window_linear", &SchedulerSettings::bf_window_linear, 0},
});

// These are read below, concern the controller's load, or are settled by the time that a job is in
// a trace. Any other word is listed as not modelled.
constexpr std::string_view kOtherSchedulerKeys =
    "allow_zero_lic bb_array_stage_cnt bf_continue bf_max_time bf_one_resv_per_job "
    "bf_yield_interval bf_yield_rpc_cnt bf_yield_rpc_count bf_yield_sleep build_queue_timeout "
    "correspond_after_task_cnt defer disable_hetjob_steps disable_job_shrink disable_user_top "
    "enable_hetjob_steps enable_user_top ignore_constraint_validation ignore_numa "
    "ignore_prefer_validation kill_invalid_depend max_array_tasks max_depend_depth max_rpc_cnt "
    "max_rpc_count max_sched_time max_script_size max_submit_line_size no_backup_scheduling "
    "no_env_cache nohold_on_prolog_fail requeue_delay requeue_on_resume_failure "
    "requeue_setup_env_fail salloc_wait_nodes sbatch_wait_nodes step_retry_count step_retry_time "
    "whole_hetjob";

// Slurm looks for each key anywhere in the text, so a slip such as a doubled `=` does no harm.
std::optional<std::int64_t> number_after(const std::string& text, std::string_view key) {
  const std::size_t at = text.find(std::string(key) + "=");
  if (at == std::string::npos) return std::nullopt;
  const long long value = std::strtoll(text.c_str() + at + key.size() + 1, nullptr, 10);
  return value;
}

}  // namespace

SchedulerSettings SchedulerSettings::read(const SlurmConf& conf) {
  SchedulerSettings settings;
  const std::string text = lower(conf.value("SchedulerParameters"));
  for (const auto& [name, value, least, most] : kSchedulerKeys) {
    const std::int64_t given = number_after(text, name).value_or(-1);
    if (given >= least && given <= most) settings.*value = given;
  }
  if (settings.bf_node_space_size == 0) settings.bf_node_space_size = settings.bf_max_job_test;
  if (settings.bf_max_job_assoc != 0) settings.bf_max_job_user = 0;
  const auto words = split(std::string_view(text).substr(text.starts_with('=') ? 1 : 0), ',');
  settings.passes_at_end = !conf.value("Epilog").empty() &&
                           std::find(words.begin(), words.end(), "defer") == words.end();
  settings.backfills =
      !mentions(conf.value("SchedulerType"), "builtin") && number_after(text, "bf_interval") != -1;
  const std::int64_t expiry =
      number_after(lower(conf.value("AuthInfo")), "cred_expire").value_or(0);
  const std::int64_t delay = number_after(text, "requeue_delay").value_or(expiry > 0 ? expiry : -1);
  if (delay >= 0 && delay < INT32_MAX) settings.requeue_delay = delay + 1;
  for (const std::string_view word : words) {
    const std::string_view name = word.substr(0, word.find('='));
    if (word == "sched_interval=-1") settings.others.emplace_back(word);
    if (std::ranges::count(kSchedulerKeys, name, &SchedulerKey::name) == 0 &&
        !is_listed(kOtherSchedulerKeys, name)) {
      settings.others.push_back(printable(name));
    }
  }
  return settings;
}

std::string SchedulerSettings::text() const {
  std::string all = fmt::format("{} {} {}", passes_at_end, backfills, requeue_delay);
  for (const SchedulerKey& key : kSchedulerKeys) all += fmt::format(" {}", this->*key.value);
  return all;
}

}  // namespace priority::site
