// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <dlfcn.h>

#include <memory>
#include <string>
#include <string_view>

#include "live/view.h"

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

// libslurm's public interface, and how it differs between releases. As in the plugin, templates
// ask what the headers have.
namespace priority::inline live {

/// Also partitions that are hidden from plain squeue, and nothing of other clusters.
inline constexpr std::uint16_t kShowFlags = SHOW_ALL | SHOW_LOCAL;

template <class T>
using Reply = std::unique_ptr<T, void (*)(T*)>;

inline std::string_view text(const char* maybe) { return maybe != nullptr ? maybe : ""; }

inline tl::unexpected<std::string> refused(std::string_view what) {
  return failure("the controller did not send " + std::string(what) + ": " + slurm_strerror(errno));
}

template <class T, class SlurmList, class Visit>
void for_each(SlurmList* list, Visit visit) {
  if (list == nullptr) return;
  const std::unique_ptr<std::remove_pointer_t<decltype(slurm_list_iterator_create(list))>,
                        decltype(&slurm_list_iterator_destroy)>
      iterator(slurm_list_iterator_create(list), slurm_list_iterator_destroy);
  while (const void* item = slurm_list_next(iterator.get())) visit(*static_cast<const T*>(item));
}

int load_priorities(auto** reply) {
  if constexpr (requires { slurm_load_job_prio(reply, kShowFlags); }) {
    return slurm_load_job_prio(reply, kShowFlags);
  } else {  // 22.05 takes filters
    return slurm_load_job_prio(reply, nullptr, nullptr, nullptr, kShowFlags);
  }
}

/// From 23.02 the factors are a struct of their own, which an admin's priority leaves null.
const auto* factors_of(const auto& row) {
  if constexpr (requires { row.prio_factors; }) {
    return row.prio_factors;
  } else {
    return &row;
  }
}

/// Empty in 22.05, where a job has one QOS anyway.
std::string_view qos_of([[maybe_unused]] const auto& row) {
  if constexpr (requires { row.qos; }) {
    return text(row.qos);
  } else {
    return {};
  }
}

std::uint32_t job_id_of(const auto& record) {
  if constexpr (requires { record.job_id; }) {
    return record.job_id;
  } else {  // from 26.05
    return record.step_id.job_id;
  }
}

/// In 22.05, whose rows of sprio are flat, the job size factor divides by every slot of the node
/// table, up to MaxNodeCount.
template <class Row>
inline constexpr bool kCountsBlankNodes = !requires(Row row) {
  row.prio_factors;
};

/// A QOS's MaxTRESRunMinsPerUser and PerAccount count for nothing before 24.05.
template <class Used>
inline constexpr bool kCountsRunSeconds = requires(Used used) {
  used.tres_run_secs;
};

template <class Used>
const std::uint64_t* run_seconds_of([[maybe_unused]] const Used& used) {
  if constexpr (kCountsRunSeconds<Used>) {
    return used.tres_run_secs;
  } else {
    return nullptr;
  }
}

// The bits of AccountingStorageEnforce, which no public header names.
inline constexpr std::uint16_t kEnforceAssociations = 1U << 0U;
inline constexpr std::uint16_t kEnforceLimits = 1U << 1U;
inline constexpr std::uint16_t kEnforceQos = 1U << 3U;
inline constexpr std::uint16_t kEnforceSafe = 1U << 4U;

// The bits of SelectTypeParameters, whose names differ between releases.
inline constexpr std::uint16_t kSelectCoreOrSocket = 3U << 1U;
inline constexpr std::uint16_t kSelectMemory = 1U << 4U;

/// Slurm marks an amount for each CPU with the top bit.
inline MemoryAmount memory_amount(std::uint64_t coded) {
  if (coded >= NO_VAL64) return {};
  return {static_cast<double>(coded & ~MEM_PER_CPU), (coded & MEM_PER_CPU) != 0};
}

/// The CPUs and the memory that jobs hold on a node.
inline std::pair<double, double> allocated_on(const node_info_t& node) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
  return {node.alloc_cpus, static_cast<double>(node.alloc_memory)};
#else
  std::uint16_t cpus = 0;
  std::uint64_t memory = 0;
  auto* const told = node.select_nodeinfo;
  slurm_get_select_nodeinfo(told, SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED, &cpus);
  slurm_get_select_nodeinfo(told, SELECT_NODEDATA_MEM_ALLOC, NODE_STATE_ALLOCATED, &memory);
  return {cpus, static_cast<double>(memory)};
#endif
}

/// From Slurm's pairs of first and last, which end with -1.
inline std::vector<std::size_t> node_positions(const std::int32_t* ranges) {
  std::vector<std::size_t> positions;
  for (; ranges != nullptr && ranges[0] >= 0; ranges += 2) {
    for (auto node = ranges[0]; node <= ranges[1]; ++node) positions.push_back(node);
  }
  return positions;
}

#ifdef PRIORITY_FLAGS_MAX_TRES_GRES
inline constexpr std::uint32_t kMaxTresGresFlag = PRIORITY_FLAGS_MAX_TRES_GRES;
#else
inline constexpr std::uint32_t kMaxTresGresFlag = 0;
#endif

/// The library has these under one name or another, but not every release declares them.
inline std::string_view name_of_code(const char* function, const char* older, std::uint32_t code) {
  void* found = dlsym(RTLD_DEFAULT, function);
  if (found == nullptr && older != nullptr) found = dlsym(RTLD_DEFAULT, older);
  if (found == nullptr) return {};
  return text(reinterpret_cast<const char* (*)(std::uint32_t)>(found)(code));
}

/// What `print` writes to the stream that it is given.
template <class Print>
std::string printed(const Print& print) {
  char* bytes = nullptr;
  std::size_t size = 0;
  std::FILE* stream = open_memstream(&bytes, &size);
  if (stream == nullptr) throw std::bad_alloc();
  print(stream);
  std::fclose(stream);
  const std::unique_ptr<char, decltype(&std::free)> owned(bytes, std::free);
  return {bytes, size};
}

/// slurmdbd's settings, as a list for slurm_print_key_pairs().
inline auto* load_database_settings(void* connection) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
  // It is asked for once, and never freed; see slurmdbd_free_conf() in read_slurmdbd.cpp.
  slurmdbd_conf_t* conf = nullptr;
  const bool sent = slurmdb_config_get(connection, &conf) == SLURM_SUCCESS;
  return sent ? slurmdb_config_get_keypairs(conf) : nullptr;
#else
  return slurmdb_config_get(connection);
#endif
}

void include_deleted(auto& condition) {
  if constexpr (requires { condition.with_deleted; }) {
    condition.with_deleted = 1;
  } else {
    condition.flags = 1;  // QOS_COND_FLAG_WITH_DELETED
  }
}

Result<void> read_jobs(LiveView& view, std::optional<std::uint32_t> uid = {});
Result<void> read_nodes(LiveView& view);
Result<void> read_priorities(LiveView& view);
Result<void> read_reservations(LiveView& view);

/// Adds the associations and the QOS, with their limits and counters.
void copy_accounts(const assoc_mgr_info_msg_t& info, LiveView& view);

/// As slurm.conf has it, in lower case.
std::string preempt_mode_text(std::uint16_t bits);

#ifdef JOB_EXPEDITING
inline constexpr std::uint32_t kExpeditingFlag = JOB_EXPEDITING;
#else
inline constexpr std::uint32_t kExpeditingFlag = 0;
#endif

#ifdef PREEMPT_MODE_PRIORITY
inline constexpr std::uint16_t kPreemptPriorityFlag = PREEMPT_MODE_PRIORITY;
#else
inline constexpr std::uint16_t kPreemptPriorityFlag = 0;
#endif

inline bool takes_whole_nodes(const slurm_job_info_t& record) {
#ifdef JOB_EXCLUSIVE_NODE  // from 26.05
  return record.exclusive == JOB_EXCLUSIVE_NODE;
#else
  return record.shared == JOB_SHARED_NONE;
#endif
}

/// Whether the job shares its nodes only with its own user's jobs, or those of its MCS label.
inline bool shuns_others(const slurm_job_info_t& record) {
#ifdef JOB_EXCLUSIVE_NODE
  return record.exclusive > JOB_EXCLUSIVE_NODE && record.exclusive < NO_VAL16;
#else
  return record.shared >= JOB_SHARED_USER && record.shared < NO_VAL16;
#endif
}

/// Whether one of Slurm's bitmaps has a bit. No public header declares the two functions.
inline bool has_bit(bitstr_t* bits, std::int64_t at) {
  static void* const size = dlsym(RTLD_DEFAULT, "slurm_bit_size");
  static void* const test = dlsym(RTLD_DEFAULT, "slurm_bit_test");
  return bits != nullptr && size != nullptr && test != nullptr &&
         at < reinterpret_cast<std::int64_t (*)(bitstr_t*)>(size)(bits) &&
         reinterpret_cast<int (*)(bitstr_t*, std::int64_t)>(test)(bits, at) != 0;
}

template <class Conf>
void free_conf(Conf* conf) {
  if constexpr (requires { slurm_free_conf(conf); }) {  // from 26.05
    slurm_free_conf(conf);
  } else {
    slurm_free_ctl_conf(conf);
  }
}

}  // namespace priority::inline live
