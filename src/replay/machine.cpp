// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/machine.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace priority::replay {

Machine::Machine(std::span<const Amount> nodes, std::span<const std::vector<std::size_t>> members) {
  using NodeList = std::vector<std::size_t>;
  std::map<NodeList, std::uint32_t> sets;
  const auto pool_for = [&](NodeList set) {
    std::sort(set.begin(), set.end());
    set.erase(std::unique(set.begin(), set.end()), set.end());
    return sets.try_emplace(std::move(set), sets.size()).first->second;
  };

  // Union-find: nodes that share a partition are on one island.
  NodeList leader(nodes.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto find = [&](std::size_t node) {
    while (leader[node] != node) node = leader[node] = leader[leader[node]];
    return node;
  };
  std::vector<bool> used(nodes.size());
  for (const NodeList& set : members) {
    pool_of.push_back(pool_for(set));
    for (const std::size_t node : set) {
      used[node] = true;
      const std::size_t first = find(set[0]);
      leader[find(node)] = first;
    }
  }
  std::map<std::size_t, NodeList> islands;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (!used[node]) continue;
    total += nodes[node];
    islands[find(node)].push_back(node);
  }
  std::map<std::size_t, std::uint32_t> island_pools;
  for (const auto& [first, set] : islands) island_pools[first] = pool_for(set);

  pools.resize(sets.size());
  for (const auto& [set, at] : sets) {
    Pool& pool = pools[at];
    for (const std::size_t node : set) pool.capacity += nodes[node];
    pool.island = set.empty() ? at : island_pools[find(set[0])];
    for (const auto& [other, other_at] : sets) {
      if (std::includes(other.begin(), other.end(), set.begin(), set.end())) {
        pool.draws_on.push_back(other_at);
      }
    }
  }
}

}  // namespace priority::replay
