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

// libslurm's public interface, and how it differs between releases.
#define PRIORITY_API_SINCE(major, minor) \
  (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

namespace priority::live {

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

inline int load_priorities(priority_factors_response_msg_t** reply) {
#if PRIORITY_API_SINCE(23, 2)
  return slurm_load_job_prio(reply, kShowFlags);
#else
  return slurm_load_job_prio(reply, nullptr, nullptr, nullptr, kShowFlags);
#endif
}

/// From 23.02 the factors are a struct of their own, which an admin's priority leaves null.
inline const auto* factors_of(const priority_factors_object_t& row) {
#if PRIORITY_API_SINCE(23, 2)
  return row.prio_factors;
#else
  return &row;
#endif
}

/// Empty before 24.11, when a job has one QOS.
inline std::string_view qos_of([[maybe_unused]] const priority_factors_object_t& row) {
#if PRIORITY_API_SINCE(24, 11)
  return text(row.qos);
#else
  return {};
#endif
}

template <class Record>
std::uint32_t job_id_of(const Record& record) {
#if PRIORITY_API_SINCE(26, 5)
  return record.step_id.job_id;
#else
  return record.job_id;
#endif
}

#if PRIORITY_API_SINCE(25, 5)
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

/// Fails unless libslurm can be used and a controller answers within `patience` seconds.
Result<void> connect(unsigned patience);

Result<void> read_jobs(LiveView& view);
Result<void> read_priorities(LiveView& view);

inline void free_conf(slurm_conf_t* conf) {
#if PRIORITY_API_SINCE(26, 5)
  slurm_free_conf(conf);
#else
  slurm_free_ctl_conf(conf);
#endif
}

}  // namespace priority::live
