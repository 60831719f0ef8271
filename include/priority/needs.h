// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>

namespace priority {

/// Data that a variable is worked out from. The plugin gathers only what a policy needs, and
/// spolicy shows no figure that needs what it cannot see.
enum class Need : std::uint32_t {
  kNothing = 0,

  // Of the job, beyond its request, association and restarts.
  kWait = 1U << 0U,    ///< its accrue time
  kRow = 1U << 1U,     ///< the row's partition and QOS; its size and site factor
  kNames = 1U << 2U,   ///< of its user and account
  kTimes = 1U << 3U,   ///< its time limit and deadline
  kOrigin = 1U << 4U,  ///< how it was submitted: interactively, or in an array
  kLabels = 1U << 5U,  ///< its reservation and WCKey
  kUid = 1U << 6U,
  kRank = 1U << 7U,  ///< its submit time

  // Of the cluster.
  kClock = 1U << 8U,
  kQueue = 1U << 9U,        ///< waiting jobs
  kRunning = 1U << 10U,     ///< running jobs
  kOthersJobs = 1U << 11U,  ///< with either of those: other users' too
  kClusterSize = 1U << 12U,
  kPartitions = 1U << 13U,  ///< every partition's settings
  kQos = 1U << 14U,         ///< every QOS's settings
  kTree = 1U << 15U,        ///< associations other than the job's own
  kShares = 1U << 16U,      ///< everyone's shares
  kUsage = 1U << 17U,       ///< everyone's shares and usage, if only as fractions
  kHistory = 1U << 18U,     ///< that usage in its own units
  kLedger = 1U << 19U,      ///< a named ledger's usage

  // An algorithm's results, whichever is in force.
  kFairTree = 1U << 20U,
  kClassic = 1U << 21U,
  kDepthOblivious = 1U << 22U,

  kAccountTable = 1U << 23U,
  kUserTable = 1U << 24U,
  kPartitionTable = 1U << 25U,
  kQosTable = 1U << 26U,

  kGrants = 1U << 27U,  ///< the balances of the job's holders
  kGrowth = 1U << 28U,  ///< how the job's request may grow, and the sizes of the nodes
};

/// A set of them, written `Need::kUsage | Need::kClock`.
class Needs {
 public:
  constexpr Needs() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): one need is a set of one
  constexpr Needs(Need need) : bits_(static_cast<std::uint32_t>(need)) {}

  /// Whether the two sets have anything in common.
  [[nodiscard]] constexpr bool any(Needs others) const { return (bits_ & others.bits_) != 0; }

  [[nodiscard]] constexpr Needs without(Needs others) const {
    Needs rest;
    rest.bits_ = bits_ & ~others.bits_;
    return rest;
  }

  constexpr Needs& operator|=(Needs others) {
    bits_ |= others.bits_;
    return *this;
  }
  constexpr bool operator==(const Needs&) const = default;

 private:
  std::uint32_t bits_ = 0;
};

constexpr Needs operator|(Needs a, Needs b) { return a |= b; }
constexpr Needs operator|(Need a, Need b) { return Needs(a) | Needs(b); }

}  // namespace priority
