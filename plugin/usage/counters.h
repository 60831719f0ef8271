// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <span>

#include "plugin/slurm/compat.h"
#include "plugin/slurm/locks.h"
#include "priority/books.h"

// Slurm's usage counters. Associations and QOS keep them in different structs with the same three
// members.
namespace priority::plugin {

/// What changing them needs.
inline constexpr AssociationLock::Levels kChargingLocks{
    .assoc = WRITE_LOCK, .qos = WRITE_LOCK, .tres = READ_LOCK, .user = READ_LOCK};

/// Slurm does not lengthen the array in an account's leaf_usage when a TRES is added.
template <class Counters>
std::span<long double> tres_of(const Counters& usage) {
  if (usage.usage_tres_raw == nullptr) return {};
  const std::size_t allocated = xsize(usage.usage_tres_raw) / sizeof(long double);
  return {usage.usage_tres_raw, std::min<std::size_t>(allocated, g_tres_count)};
}

bool is_zero(const auto& counters) {
  return std::all_of(counters.begin(), counters.end(), [](auto each) { return each == 0; });
}

template <class Counters>
void store(Counters& usage, std::span<const double> values) {
  const bool stays_empty = usage.usage_raw == 0 && usage.grp_used_wall == 0 && is_zero(values) &&
                           is_zero(tres_of(usage));
  if (stays_empty) return;
  usage.usage_raw = values[kRawCounter];
  usage.grp_used_wall = values[kWallCounter];
  std::copy_n(values.begin() + kFirstTresCounter, tres_of(usage).size(), usage.usage_tres_raw);
}

/// An account's own usage is that of the users who were removed from it. It may be null.
inline slurmdb_assoc_usage_t* own_usage(const slurmdb_assoc_rec_t& record) {
  return record.user != nullptr ? record.usage : record.leaf_usage;
}
slurmdb_assoc_usage_t& make_own_usage(slurmdb_assoc_rec_t& record);

/// Adds what a job was charged, to its association and all above it, or to its QOS.
void add_to_counters(const Books::Counters& charge);

/// Whether add_to_counters() can find the holder.
bool has_counters(Holder holder);

/// A few figures that change whenever an admin clears usage, or adds or removes an association.
/// They need the association, QOS and TRES read locks, but no walk of the associations.
struct CounterSums {
  long double root = 0;
  long double qos = 0;
  int associations = 0;

  static CounterSums read();
  bool operator==(const CounterSums&) const = default;
};

}  // namespace priority::plugin
