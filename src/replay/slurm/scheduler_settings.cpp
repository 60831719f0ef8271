// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/scheduler_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "priority/text.h"

namespace priority {
namespace {

struct SchedulerKey {
  std::string_view name;
  std::int64_t SchedulerSettings::*value;
  std::int64_t least;  // below this, Slurm keeps its default
};

constexpr auto kSchedulerKeys = std::to_array<SchedulerKey>({
    {"batch_sched_delay", &SchedulerSettings::batch_sched_delay, 0},
    {"default_queue_depth", &SchedulerSettings::default_queue_depth, 0},
    {"partition_job_depth", &SchedulerSettings::partition_job_depth, 0},
    {"sched_interval", &SchedulerSettings::sched_interval, 1},
    {"sched_max_job_start", &SchedulerSettings::sched_max_job_start, 0},
    {"sched_min_interval", &SchedulerSettings::sched_min_interval, 0},
    {"bf_interval", &SchedulerSettings::bf_interval, 1},
    {"bf_job_part_count_reserve", &SchedulerSettings::bf_job_part_count_reserve, 0},
    {"bf_max_job_array_resv", &SchedulerSettings::bf_max_job_array_resv, 0},
    {"bf_max_job_assoc", &SchedulerSettings::bf_max_job_assoc, 0},
    {"bf_max_job_part", &SchedulerSettings::bf_max_job_part, 0},
    {"bf_max_job_start", &SchedulerSettings::bf_max_job_start, 0},
    {"bf_max_job_test", &SchedulerSettings::bf_max_job_test, 1},
    {"bf_max_job_user", &SchedulerSettings::bf_max_job_user, 0},
    {"bf_max_job_user_part", &SchedulerSettings::bf_max_job_user_part, 0},
    {"bf_min_age_reserve", &SchedulerSettings::bf_min_age_reserve, 0},
    {"bf_min_prio_reserve", &SchedulerSettings::bf_min_prio_reserve, 0},
    {"bf_node_space_size", &SchedulerSettings::bf_node_space_size, 2},
    {"bf_resolution", &SchedulerSettings::bf_resolution, 1},
    {"bf_window", &SchedulerSettings::bf_window, 1},
    {"bf_window_linear", &SchedulerSettings::bf_window_linear, 0},
});

// The rest concern the controller's load, or what the trace has settled already.
constexpr auto kUnmodelledSchedulerKeys = std::to_array<std::string_view>(
    {"assoc_limit_stop", "bf_busy_nodes", "bf_licenses", "bf_running_job_reserve",
     "bf_topopt_enable", "pack_serial_at_end", "preempt_strict_order", "preempt_youngest_first",
     "reduce_completing_frag", "sched_interval=-1"});

// Slurm looks for each key anywhere in the text, so a slip such as a doubled `=` does no harm.
std::optional<std::int64_t> number_after(const std::string& text, std::string_view key) {
  const std::size_t at = text.find(std::string(key) + "=");
  if (at == std::string::npos) return std::nullopt;
  const long long value = std::strtoll(text.c_str() + at + key.size() + 1, nullptr, 10);
  return std::min<std::int64_t>(value, UINT32_MAX);
}

}  // namespace

SchedulerSettings SchedulerSettings::read(const SlurmConf& conf) {
  SchedulerSettings settings;
  const std::string text = lower(conf.value("SchedulerParameters"));
  for (const auto& [name, value, least] : kSchedulerKeys) {
    const std::int64_t given = number_after(text, name).value_or(-1);
    if (given >= least) settings.*value = given;
  }
  if (settings.bf_node_space_size == 0) settings.bf_node_space_size = settings.bf_max_job_test;
  const auto words = split(text, ',');
  settings.passes_at_end = !conf.value("Epilog").empty() &&
                           std::find(words.begin(), words.end(), "defer") == words.end();
  settings.backfills =
      !mentions(conf.value("SchedulerType"), "builtin") && number_after(text, "bf_interval") != -1;
  const auto expiry = number_after(lower(conf.value("AuthInfo")), "cred_expire");
  if (expiry > 0) settings.requeue_delay = expiry.value_or(0) + 1;
  for (const std::string_view name : kUnmodelledSchedulerKeys) {
    if (mentions(text, name)) settings.others.emplace_back(name);
  }
  return settings;
}

std::string SchedulerSettings::text() const {
  std::string all = fmt::format("{} {} {}", passes_at_end, backfills, requeue_delay);
  for (const SchedulerKey& key : kSchedulerKeys) all += fmt::format(" {}", this->*key.value);
  return all;
}

}  // namespace priority
