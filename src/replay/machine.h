// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace priority::replay {

/// What the scheduler hands out.
struct Amount {
  std::int64_t cpus = 0;
  std::int64_t gpus = 0;
  std::int64_t memory = 0;  ///< MB

  [[nodiscard]] bool holds(const Amount& need) const {
    return need.cpus <= cpus && need.gpus <= gpus && need.memory <= memory;
  }
  Amount& operator+=(const Amount& other) {
    cpus += other.cpus;
    gpus += other.gpus;
    memory += other.memory;
    return *this;
  }
  Amount& operator-=(const Amount& other) {
    return *this += {-other.cpus, -other.gpus, -other.memory};
  }
  friend Amount operator-(Amount a, const Amount& b) { return a -= b; }
};

/// The nodes of a partition, added up. Partitions with the same nodes have one pool.
struct Pool {
  Amount capacity;
  /// What a job here also takes from: this pool, and each that has all of its nodes.
  std::vector<std::uint32_t> draws_on;
  /// The pool of all the nodes that overlapping partitions link to these.
  std::uint32_t island = 0;
};

struct Machine {
  Amount total;
  std::vector<Pool> pools;
  std::vector<std::uint32_t> pool_of;  ///< by partition

  Machine() = default;
  /// `members` lists each partition's nodes.
  Machine(std::span<const Amount> nodes, std::span<const std::vector<std::size_t>> members);
};

}  // namespace priority::replay
