// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "priority/allocation.h"
#include "priority/cluster.h"
#include "priority/settings.h"

namespace priority {

/// One row of a job in sprio. Either pointer may be null: that factor is then 0.
struct Placement {
  const Partition* partition = nullptr;
  const Qos* qos = nullptr;
};

/// What scoring reads of a job. It is a view: the caller keeps what it points to alive during
/// each call, and the core keeps none of it.
struct Job {
  std::uint32_t id = 0;
  std::uint32_t uid = 0;
  std::uint32_t association = 0;  ///< an Association's id; may be one that the tree lacks
  std::uint32_t size_cpus = 0;    ///< for the job size factor
  std::uint32_t size_nodes = 1;
  std::uint32_t restarts = 0;
  std::int32_t nice = 0;
  std::int32_t site_factor = 0;
  Time submit = 0;
  Time accrue = 0;        ///< when it began to earn age; 0 if it has not
  Time deadline = 0;      ///< 0 if none
  double time_limit = 0;  ///< seconds; 0 takes the partition's MaxTime
  bool eligible = true;   ///< pending, and not held, dependent or deferred: in the group totals
  std::span<const std::uint64_t> tres;    ///< as requested; may be short
  std::span<const Placement> placements;  ///< partitions times QOS, QOS varying fastest
  /// Leave these empty unless the association does not give them: there is none, or no database.
  std::string_view user;
  std::string_view account;
  std::string_view reservation{};  ///< empty if none
  std::string_view wckey{};        ///< see wckey_name()
  bool interactive = false;        ///< from srun or salloc
  bool in_array = false;
  Growth growth{};
};

/// Slurm puts a star before a WCKey that a job has only by default.
inline std::string_view wckey_name(std::string_view recorded) {
  return recorded.starts_with('*') ? recorded.substr(1) : recorded;
}

inline constexpr std::uint32_t kMaxPriority = 0xffffffff;

/// A row's weighted columns, and the priority that they add up to.
struct Score {
  std::array<double, kColumns> columns{};  ///< by Column
  double tres = 0;                         ///< all the TRES columns together
  std::uint32_t priority = 1;              ///< 1 to kMaxPriority
  std::uint8_t missing = 0;                ///< bit 1 << Column: that formula had no value
  bool capped = false;                     ///< the sum was over kMaxPriority
};

}  // namespace priority
