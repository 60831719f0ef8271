// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Slurm's internal headers, made fit for C++. With compat.h, the only place that knows how its
// releases differ. Both ask what the headers have, and never for the version: Slurm also changes
// its internals within a series.

// The C headers come first, so that they are not read inside extern "C".
#include <pthread.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

#include "slurm/slurm_version.h"

// 23.02 gathered the plugin interfaces in one folder, and changed how they start and lock.
#if __has_include("src/interfaces/priority.h")
#define SLURM_HAS_INTERFACES true
#else
#define SLURM_HAS_INTERFACES false
#endif

// From 23.11 a field has this name.
#define operator operator_field  // NOLINT
extern "C" {
// clang-format off
#include "src/slurmctld/slurmctld.h"
#include "src/slurmctld/locks.h"
#include "src/common/assoc_mgr.h"
#include "src/common/run_in_daemon.h"
#include "src/common/xstring.h"
#if SLURM_HAS_INTERFACES
#include "src/interfaces/mcs.h"
#include "src/interfaces/priority.h"
#include "src/interfaces/site_factor.h"
#else
#include "src/common/site_factor.h"
#include "src/common/slurm_mcs.h"
#include "src/common/slurm_priority.h"
#endif
// clang-format on
}
#undef operator

// They would break methods of the same name.
#undef info
#undef verbose
#undef debug
#undef error

// Functions that only some releases have. `::name` finds one of these stand-ins only if Slurm
// declares nothing of that name.
namespace slurm_stand_ins {
extern int part_list_to_xstr, site_factor_g_reconfig, sort_all_jobs_partition_lists;
}
using namespace slurm_stand_ins;  // NOLINT

namespace priority::plugin {
inline constexpr bool kHasPartListToXstr = std::is_function_v<decltype(::part_list_to_xstr)>;
inline constexpr bool kHasSiteFactorReconfig =
    std::is_function_v<decltype(::site_factor_g_reconfig)>;
inline constexpr bool kHasPartitionSort =
    std::is_function_v<decltype(::sort_all_jobs_partition_lists)>;
}  // namespace priority::plugin

// The two of them that we call, declared for every release. The compiler checks that a release
// which has them agrees.
extern "C" {
char* part_list_to_xstr(decltype(job_list)) __attribute__((weak));  // NOLINT
void site_factor_g_reconfig() __attribute__((weak));                // NOLINT
}

// What only slurmctld defines. It is weak so that sshare can load the plugin too.
#if SLURM_HAS_INTERFACES
#define INTERFACE_SYMBOLS(X) X(site_factor_g_init) X(site_factor_g_fini)
#else
#define INTERFACE_SYMBOLS(X) X(site_factor_plugin_init) X(site_factor_plugin_fini)
#endif
// clang-format off
#define CONTROLLER_SYMBOLS(X) \
  X(accounting_enforce) X(acct_db_conn) X(cluster_cpus) \
  X(find_job_record) X(job_list) X(last_job_update) X(last_node_update) X(last_part_update) \
  X(lock_slurmctld) X(mcs_g_check_mcs_label) X(node_record_count) X(part_list) \
  X(node_record_table_ptr) X(queue_job_scheduler) \
  X(site_factor_g_set) X(site_factor_g_update) X(slurm_mcs_get_privatedata) X(slurmctld_config) \
  X(slurmctld_primary) X(slurmctld_tres_cnt) X(unlock_slurmctld) X(validate_operator) \
  INTERFACE_SYMBOLS(X)
// clang-format on
#define DECLARE_WEAK(symbol) extern "C" decltype(symbol) symbol __attribute__((weak));  // NOLINT
CONTROLLER_SYMBOLS(DECLARE_WEAK)
#undef DECLARE_WEAK
