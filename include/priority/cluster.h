// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "priority/result.h"
#include "priority/settings.h"

namespace priority {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Every list of TRES counts or weights is in the order of one list of names (`cpu`, `gres/gpu`),
/// which starts as Slurm's does. Memory is in MB.
enum TresIndex : std::uint8_t { kCpu, kMemory, kEnergy, kNode, kBilling };
using TresNames = std::vector<std::string>;

/// A count as a number. Slurm marks an unknown energy, and a GRES that is not consumed, with counts
/// near 2^64: those are none.
inline double tres_amount(std::uint64_t count) {
  const auto real = static_cast<std::int64_t>(count);
  return static_cast<double>(real > 0 ? real : 0);
}

/// The TRES that Slurm always tracks.
TresNames default_tres();

/// Where `name` stands, ignoring case.
std::optional<std::size_t> find_tres(const TresNames& tres, std::string_view name);

/// As find_tres(), with a message that names AccountingStorageTRES.
Result<std::size_t> require_tres(const TresNames& tres, std::string_view name);

/// Reads PriorityWeightTRES or TRESBillingWeights: `CPU=1,Mem=0.25G,GRES/gpu=2`.
/// Returns a weight for each TRES, or none for an empty text.
Result<std::vector<double>> parse_tres_weights(std::string_view text, const TresNames& tres);

/// What `counts` cost each second under a partition's TRESBillingWeights; with none, its CPUs.
double billing(std::span<const std::uint64_t> counts, std::span<const double> weights,
               const TresNames& tres, const Flags& flags);

struct Partition {
  std::string name;
  std::uint32_t job_factor = 1;  ///< PriorityJobFactor
  std::uint32_t tier = 1;        ///< PriorityTier; no part of the priority
  double max_time = kInfinity;   ///< seconds
  std::vector<std::uint64_t> tres;
  std::vector<double> billing_weights;  ///< empty if the partition has none
  std::uint32_t qos = 0;                ///< id of the partition's QOS, or 0
  double normalized = 0;                ///< set by Cluster::normalize()

  bool operator==(const Partition&) const = default;
};

struct Qos {
  std::uint32_t id = 0;
  std::string name;
  std::uint32_t priority = 0;
  double usage_factor = 1;
  bool no_decay = false;
  double normalized = 0;  ///< set by Cluster::normalize()

  bool operator==(const Qos&) const = default;
};

struct Cluster {
  TresNames tres = default_tres();
  std::uint32_t cpus = 0;
  std::uint32_t nodes = 0;
  std::vector<Partition> partitions;
  std::vector<Qos> qos;

  /// Scales partition factors and QOS priorities by the largest. Call it once they are all in.
  void normalize();

  bool operator==(const Cluster&) const = default;
};

}  // namespace priority
