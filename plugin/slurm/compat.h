// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What differs between Slurm releases, behind one face.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <string_view>
#include <type_traits>

#include "plugin/slurm/headers.h"

namespace priority::plugin {

using SlurmList = std::remove_pointer_t<decltype(job_list)>;

#if SLURM_SINCE(23, 2)
using Factors = priority_factors_t;
#else
using Factors = priority_factors_object_t;
#endif

/// From 23.02 the caller of sprio's entry point holds the locks.
inline constexpr bool kSprioHoldsLocks = SLURM_SINCE(23, 2);
/// Up to 22.05 jobs are loaded before init(); later the worker waits for another entry point.
inline constexpr bool kStartsInInit = !SLURM_SINCE(23, 2);
/// Up to 24.05 the plugin must keep a job's partitions in order of PriorityTier.
inline constexpr bool kSortsPartitions = !SLURM_SINCE(24, 11);

/// From 24.05 a QOS also counts run-minutes for each account and user.
inline constexpr bool kCountsUsedLimits = SLURM_SINCE(24, 5);

inline std::string_view text(const char* string) { return string != nullptr ? string : ""; }

/// Zeroed memory that Slurm may free.
template <class T>
T* slurm_new(std::size_t count = 1) {
  return static_cast<T*>(xcalloc(count, sizeof(T)));
}

/// Makes a Slurm-owned array hold at least `count` items. Returns whether it had to start afresh.
template <class T>
bool make_room(T*& array, std::size_t count) {
  if (array != nullptr && xsize(array) >= count * sizeof(T)) return false;
  xfree(array);
  array = slurm_new<T>(count);
  return true;
}

/// Calls `visit` for each item of a list, which may be null.
/// An exception waits until Slurm has unlocked the list.
template <class T, class Visit>
void for_each(SlurmList* list, Visit visit) {
  if (list == nullptr) return;
  struct Call {
    Visit& visit;
    std::exception_ptr failure;
  } call{visit, nullptr};
  const auto step = [](void* item, void* argument) {
    auto& self = *static_cast<Call*>(argument);
    try {
      self.visit(*static_cast<T*>(item));
      return 0;
    } catch (...) {
      self.failure = std::current_exception();
      return -1;
    }
  };
  list_for_each_ro(list, step, &call);
  if (call.failure) std::rethrow_exception(call.failure);
}

/// Needs the node read lock, once slurmctld has threads.
inline std::uint32_t node_count() {
#if SLURM_SINCE(23, 2)
  // Not active_node_record_count: that grows whenever one process reads slurm.conf again.
  if (node_record_table_ptr == nullptr) return 0;
  return static_cast<std::uint32_t>(
      std::count_if(node_record_table_ptr, node_record_table_ptr + node_record_count,
                    [](const node_record_t* node) { return node != nullptr; }));
#else
  return static_cast<std::uint32_t>(node_record_count);
#endif
}

inline bool max_tres_gres([[maybe_unused]] std::uint32_t flags) {
#if SLURM_SINCE(25, 5)
  return (flags & PRIORITY_FLAGS_MAX_TRES_GRES) != 0;
#else
  return false;
#endif
}

/// Whether this process replaced a running controller on `scontrol reconfigure` (from 23.11).
inline bool reexecuted() { return std::getenv("SLURMCTLD_RECONF") != nullptr; }

inline bool start_site_factor() {
#if SLURM_SINCE(23, 2)
  return site_factor_g_init() == SLURM_SUCCESS;
#else
  return site_factor_plugin_init() == SLURM_SUCCESS;
#endif
}

inline void stop_site_factor() {
#if SLURM_SINCE(23, 2)
  site_factor_g_fini();
#else
  site_factor_plugin_fini();
#endif
}

inline void reconfigure_site_factor() {
#if !SLURM_SINCE(24, 5)
  site_factor_g_reconfig();
#endif
}

inline bool is_coordinator(uid_t uid, char* account) {
#if SLURM_SINCE(23, 11)
  return assoc_mgr_is_user_acct_coord(acct_db_conn, uid, account, false);
#else
  return assoc_mgr_is_user_acct_coord(acct_db_conn, uid, account);
#endif
}

/// The QOS of a job that asks for several (from 24.11), or null.
inline SlurmList* qos_list([[maybe_unused]] const job_record_t& job) {
#if SLURM_SINCE(24, 11)
  return job.qos_list;
#else
  return nullptr;
#endif
}

/// The member of a job that leads to its priority in each row.
inline auto& row_priorities_member(job_record_t& job) {
#if SLURM_SINCE(25, 5)
  return job.prio_mult;
#elif SLURM_SINCE(24, 5)
  return job.part_prio;
#else
  return job.priority_array;
#endif
}

#if SLURM_SINCE(24, 5)
template <class Rows>
char*& partition_names(Rows& rows) {
#if SLURM_SINCE(24, 11)
  return rows.priority_array_names;
#else
  return rows.priority_array_parts;
#endif
}
#endif

/// Where the scheduler reads the priority of each of a job's rows; made or enlarged if need be.
/// `reordered`: the partitions are no longer in the order that it was filled in.
inline std::span<std::uint32_t> row_priorities(job_record_t& job, std::size_t count,
                                               [[maybe_unused]] bool reordered) {
  auto& member = row_priorities_member(job);
#if SLURM_SINCE(24, 5)
  if (member == nullptr) member = slurm_new<std::remove_reference_t<decltype(*member)>>();
  if (reordered || member->last_update < last_part_update) xfree(member->priority_array);
  const bool fresh = make_room(member->priority_array, count);
  if (fresh || member->last_update == last_part_update) {
    xfree(partition_names(*member));
    if (job.part_ptr_list != nullptr)
      partition_names(*member) = part_list_to_xstr(job.part_ptr_list);
    member->last_update = time(nullptr);
  }
  return {member->priority_array, count};
#else
  if (reordered) xfree(member);
  make_room(member, count);
  return {member, count};
#endif
}

/// For a job that is down to one row.
inline void drop_row_priorities(job_record_t& job) {
  auto& member = row_priorities_member(job);
  if (member == nullptr) [[likely]] {
    return;
  }
#if SLURM_SINCE(24, 5)
  xfree(member->priority_array);
  xfree(partition_names(*member));
#endif
  xfree(member);
}

/// Calls `visit(account or null, uid, jobs, run_seconds)` for each account and user that a QOS
/// counts run-minutes for (from 24.05).
template <class Visit>
void for_each_used_limit([[maybe_unused]] slurmdb_qos_rec_t& qos, [[maybe_unused]] Visit visit) {
#if SLURM_SINCE(24, 5)
  for (SlurmList* list : {qos.usage->acct_limit_list, qos.usage->user_limit_list}) {
    for_each<slurmdb_used_limits_t>(list, [&](slurmdb_used_limits_t& used) {
      visit(used.acct, used.uid, used.jobs, used.tres_run_secs);
    });
  }
#endif
}

/// The parameters of sprio's entry point, and a SprioFilter from them. From 24.05 sprio filters.
#if SLURM_SINCE(24, 5)
#define SPRIO_PARAMETERS uid_t uid
#define SPRIO_FILTER SprioFilter()
#else
#define SPRIO_PARAMETERS priority_factors_request_msg_t *request, uid_t uid
#define SPRIO_FILTER                                                                              \
  (request != nullptr ? SprioFilter{request->job_id_list, request->uid_list, request->partitions} \
                      : SprioFilter())
#endif

/// One row of sprio's reply. It borrows all that it points to.
struct SprioRow {
  priority_factors_object_t object{};
#if SLURM_SINCE(23, 2)
  Factors nested{};
#endif

  /// Returns the factors to fill in.
  Factors& describe(const job_record_t& job, const char* partition,
                    [[maybe_unused]] const char* qos) {
    object.user_id = job.user_id;
    object.partition = const_cast<char*>(partition);
    if (job.direct_set_prio != 0) object.direct_prio = job.priority;
#if SLURM_SINCE(26, 5)
    object.step_id = job.step_id;
#else
    object.job_id = job.job_id;
#endif
#if SLURM_SINCE(23, 2)
    object.account = job.account;
    object.qos = const_cast<char*>(qos);
    if (job.direct_set_prio == 0) object.prio_factors = &nested;
    return nested;
#else
    return object;
#endif
  }
};

}  // namespace priority::plugin
