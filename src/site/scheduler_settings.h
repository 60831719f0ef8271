// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/conf/slurm_conf.h"

namespace priority::site {

/// What slurm.conf says of the two schedulers, with Slurm's defaults. Times are seconds, and a
/// count of 0 is no limit.
struct SchedulerSettings {
  // SchedulerParameters, by their own names.
  std::int64_t batch_sched_delay = 3;
  std::int64_t default_queue_depth = 100;
  std::int64_t partition_job_depth = 0;
  std::int64_t sched_interval = 60;
  std::int64_t sched_max_job_start = 0;
  std::int64_t sched_min_interval = 2;  ///< microseconds
  std::int64_t bf_interval = 30;
  std::int64_t bf_job_part_count_reserve = 0;
  std::int64_t bf_max_job_array_resv = 20;
  std::int64_t bf_max_job_assoc = 0;
  std::int64_t bf_max_job_part = 0;
  std::int64_t bf_max_job_start = 0;
  std::int64_t bf_max_job_test = 500;
  std::int64_t bf_max_job_user = 0;
  std::int64_t bf_max_job_user_part = 0;
  std::int64_t bf_min_age_reserve = 0;
  std::int64_t bf_min_prio_reserve = 0;
  std::int64_t bf_node_space_size = 0;
  std::int64_t bf_resolution = 60;
  std::int64_t bf_window = 1440;  ///< minutes
  std::int64_t bf_window_linear = 0;

  /// The end of an Epilog starts a pass at once, unless `defer` is set. Any other end waits for a
  /// tick, as a submission does.
  bool passes_at_end = false;
  bool backfills = true;
  Time requeue_delay = 121;  ///< until a requeued job is eligible again

  /// The SchedulerParameters that are not among these, and may bear on who starts when.
  std::vector<std::string> others;

  static SchedulerSettings read(const SlurmConf& conf);

  /// Every value, for telling two settings apart.
  [[nodiscard]] std::string text() const;

  /// Whether a job that cannot start keeps later ones from its nodes.
  [[nodiscard]] bool lets_reserve(std::uint32_t priority, Time waited) const {
    return priority >= bf_min_prio_reserve && waited >= bf_min_age_reserve;
  }
};

}  // namespace priority::site
