// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What differs between Slurm releases, behind one face. A function is a template where only
// that lets it ask what a record has. The versions in comments are where a change was first seen.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "plugin/slurm/headers.h"

namespace priority::plugin {

using SlurmList = std::remove_pointer_t<decltype(job_list)>;

using Factors = std::remove_pointer_t<decltype(job_record_t::prio_factors)>;

/// From 23.02 the caller of sprio's entry point holds the locks.
inline constexpr bool kSprioHoldsLocks = SLURM_HAS_INTERFACES;
/// Up to 22.05 jobs are loaded before init(); later the worker waits for another entry point.
inline constexpr bool kStartsInInit = !SLURM_HAS_INTERFACES;
/// Up to 24.05 the plugin must keep a job's partitions in order of PriorityTier.
inline constexpr bool kSortsPartitions = !kHasPartitionSort;

template <class Used>
concept CountsRunSeconds = requires(Used used) {
  used.tres_run_secs;
};
/// From 24.05 a QOS also counts run-minutes for each account and user.
inline constexpr bool kCountsUsedLimits = CountsRunSeconds<slurmdb_used_limits_t>;

/// The name of a symbol that we need and this process does not export, or null.
inline const char* missing_symbol() {
#define REQUIRE(symbol) \
  if (&(::symbol) == nullptr) return #symbol;
  CONTROLLER_SYMBOLS(REQUIRE)
  if (kHasPartListToXstr) REQUIRE(part_list_to_xstr)
  if (kHasSiteFactorReconfig) REQUIRE(site_factor_g_reconfig)
#undef REQUIRE
  return nullptr;
}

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
/// `visit` may return false to stop. An exception waits until Slurm has unlocked the list.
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
      if constexpr (std::is_void_v<std::invoke_result_t<Visit, T&>>) {
        self.visit(*static_cast<T*>(item));
        return 0;
      } else {
        return self.visit(*static_cast<T*>(item)) ? 0 : -1;
      }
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
#if SLURM_HAS_INTERFACES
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
#ifdef PRIORITY_FLAGS_MAX_TRES_GRES
  return (flags & PRIORITY_FLAGS_MAX_TRES_GRES) != 0;
#else
  return false;
#endif
}

/// Whether this process replaced a running controller on `scontrol reconfigure` (from 23.11).
inline bool reexecuted() { return std::getenv("SLURMCTLD_RECONF") != nullptr; }

inline bool start_site_factor() {
#if SLURM_HAS_INTERFACES
  return site_factor_g_init() == SLURM_SUCCESS;
#else
  return site_factor_plugin_init() == SLURM_SUCCESS;
#endif
}

inline void stop_site_factor() {
#if SLURM_HAS_INTERFACES
  site_factor_g_fini();
#else
  site_factor_plugin_fini();
#endif
}

inline void reconfigure_site_factor() {
  if (kHasSiteFactorReconfig) ::site_factor_g_reconfig();
}

/// Takes the association manager's user lock.
bool is_coordinator(auto uid, char* account) {
  if constexpr (requires { assoc_mgr_is_user_acct_coord(acct_db_conn, uid, account); }) {
    return assoc_mgr_is_user_acct_coord(acct_db_conn, uid, account);
  } else {  // from 23.11.6
    return assoc_mgr_is_user_acct_coord(acct_db_conn, uid, account, /*is_locked=*/false);
  }
}

/// The QOS of a job that asks for several (from 24.11), or null.
SlurmList* qos_list([[maybe_unused]] const auto& job) {
  if constexpr (requires { job.qos_list; }) {
    return job.qos_list;
  } else {
    return nullptr;
  }
}

/// The member of a job that leads to its priority in each row: a plain array, or from 24.05 a
/// record with the array in it. It is `prio_mult` in 24.11.7 and from 25.05.1.
auto& row_priorities_member(auto& job) {
  if constexpr (requires { job.prio_mult; }) {
    return job.prio_mult;
  } else if constexpr (requires { job.part_prio; }) {
    return job.part_prio;
  } else {
    return job.priority_array;
  }
}

char*& partition_names(auto& rows) {
  if constexpr (requires { rows.priority_array_names; }) {
    return rows.priority_array_names;
  } else {
    return rows.priority_array_parts;
  }
}

/// Whether row_priorities() will start afresh because a partition has changed (from 24.05).
bool row_priorities_expired(auto& job) {
  [[maybe_unused]] const auto member = row_priorities_member(job);
  if constexpr (requires { member->last_update; }) {
    return member != nullptr && member->last_update < last_part_update;
  } else {
    return false;
  }
}

/// Where the scheduler reads the priority of each of a job's rows; made or enlarged if need be.
/// `reordered`: the partitions are no longer in the order that it was filled in.
std::span<std::uint32_t> row_priorities(auto& job, std::size_t count, bool reordered) {
  auto& member = row_priorities_member(job);
  if constexpr (requires { member->priority_array; }) {
    static_assert(kHasPartListToXstr || sizeof job == 0);
    if (member == nullptr) member = slurm_new<std::remove_reference_t<decltype(*member)>>();
    if (reordered || row_priorities_expired(job)) xfree(member->priority_array);
    const bool fresh = make_room(member->priority_array, count);
    if (fresh || member->last_update == last_part_update) {
      xfree(partition_names(*member));
      if (job.part_ptr_list != nullptr)
        partition_names(*member) = ::part_list_to_xstr(job.part_ptr_list);
      member->last_update = time(nullptr);
    }
    return {member->priority_array, count};
  } else {
    if (reordered) xfree(member);
    make_room(member, count);
    return {member, count};
  }
}

/// The rows' priorities as they stand; there may be more than the job has rows, or none.
std::span<std::uint32_t> stored_row_priorities(auto& job) {
  const auto member = row_priorities_member(job);
  std::uint32_t* array = nullptr;
  if constexpr (requires { member->priority_array; }) {
    if (member != nullptr) array = member->priority_array;
  } else {
    array = member;
  }
  return {array, array != nullptr ? xsize(array) / sizeof(*array) : 0};
}

/// For a job that is down to one row.
void drop_row_priorities(auto& job) {
  auto& member = row_priorities_member(job);
  if (member == nullptr) [[likely]] {
    return;
  }
  if constexpr (requires { member->priority_array; }) {
    xfree(member->priority_array);
    xfree(partition_names(*member));
  }
  xfree(member);
}

/// Calls `visit(account or null, uid, jobs, run_seconds)` for each account and user that a QOS
/// counts run-minutes for (from 24.05).
template <class Visit, class Used = slurmdb_used_limits_t>
void for_each_used_limit([[maybe_unused]] slurmdb_qos_rec_t& qos, [[maybe_unused]] Visit visit) {
  if constexpr (CountsRunSeconds<Used>) {
    for (SlurmList* list : {qos.usage->acct_limit_list, qos.usage->user_limit_list}) {
      for_each<Used>(
          list, [&](Used& used) { visit(used.acct, used.uid, used.jobs, used.tres_run_secs); });
    }
  }
}

/// The parameters of sprio's entry point: a request and the uid, or from 24.05, when sprio
/// filters by itself, the uid alone. An empty last parameter takes no place in a call.
template <class Function>
struct SprioParameters;
template <class Request>
struct SprioParameters<SlurmList*(Request*, uid_t)> {
  using First = const Request*;
  using Second = uid_t;

  template <class Filter>
  static std::pair<Filter, uid_t> read(First request, Second uid) {
    if (request == nullptr) return {Filter(), uid};
    return {Filter{request->job_id_list, request->uid_list, request->partitions}, uid};
  }
};
template <>
struct SprioParameters<SlurmList*(uid_t)> {
  using First = uid_t;
  using Second = std::monostate;

  template <class Filter>
  static std::pair<Filter, uid_t> read(First uid, Second /*none*/) {
    return {Filter(), uid};
  }
};
using SprioCall = SprioParameters<decltype(priority_g_get_priority_factors_list)>;

/// One row of sprio's reply. It borrows all that it points to.
template <class Object>
struct SprioRowOf {
  /// From 23.02 the factors are a record of their own.
  static constexpr bool kNested = !std::is_same_v<Object, Factors>;

  Object object{};
  [[no_unique_address]] std::conditional_t<kNested, Factors, std::monostate> nested{};

  /// Returns the factors to fill in.
  Factors& describe(const auto& job, const char* partition, [[maybe_unused]] const char* qos) {
    object.user_id = job.user_id;
    object.partition = const_cast<char*>(partition);
    if (job.direct_set_prio != 0) object.direct_prio = job.priority;
    if constexpr (requires { object.job_id; }) {
      object.job_id = job.job_id;
    } else {  // from 26.05
      object.step_id = job.step_id;
    }
    if constexpr (kNested) {
      object.account = job.account;
      object.qos = const_cast<char*>(qos);
      if (job.direct_set_prio == 0) object.prio_factors = &nested;
      return nested;
    } else {
      return object;
    }
  }
};
using SprioRow = SprioRowOf<priority_factors_object_t>;

}  // namespace priority::plugin
