// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Slurm's internal headers, made fit for C++. With compat.h, the only place that knows its
// versions.

// The C headers come first, so that they are not read inside extern "C".
#include <pthread.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "slurm/slurm_version.h"

#define SLURM_SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

#if !SLURM_SINCE(22, 5) || SLURM_SINCE(26, 6)
#error "priority/custom builds against Slurm 22.05 to 26.05"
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
#if SLURM_SINCE(23, 2)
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

// What only slurmctld defines. It is weak so that sshare can load the plugin too.
#if SLURM_SINCE(23, 2)
#define SYMBOLS_OF_23_02(X) X(node_record_table_ptr) X(site_factor_g_init) X(site_factor_g_fini)
#else
#define SYMBOLS_OF_23_02(X) X(site_factor_plugin_init) X(site_factor_plugin_fini)
#endif
#if SLURM_SINCE(24, 5)
#define SYMBOLS_OF_24_05(X) X(part_list_to_xstr)
#else
#define SYMBOLS_OF_24_05(X) X(site_factor_g_reconfig)
#endif
// clang-format off
#define CONTROLLER_SYMBOLS(X) \
  X(accounting_enforce) X(acct_db_conn) X(cluster_cpus) \
  X(find_job_record) X(job_list) X(last_job_update) X(last_node_update) X(last_part_update) \
  X(lock_slurmctld) X(mcs_g_check_mcs_label) X(node_record_count) X(part_list) \
  X(site_factor_g_set) X(site_factor_g_update) X(slurm_mcs_get_privatedata) X(slurmctld_config) \
  X(slurmctld_primary) X(slurmctld_tres_cnt) X(unlock_slurmctld) X(validate_operator) \
  SYMBOLS_OF_23_02(X) SYMBOLS_OF_24_05(X)
// clang-format on
#define DECLARE_WEAK(symbol) extern "C" decltype(symbol) symbol __attribute__((weak));  // NOLINT
CONTROLLER_SYMBOLS(DECLARE_WEAK)
#undef DECLARE_WEAK
