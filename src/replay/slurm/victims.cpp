// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/victims.h"

#include <algorithm>
#include <map>

namespace priority::replay {
namespace {

struct Suspect {
  std::uint32_t job = 0;
  std::uint64_t order = 0;
  std::vector<std::pair<std::uint32_t, Room>> holdings;  // by node
  std::size_t in_the_way = 0;                            // on how many of the chosen nodes
};

// Returns how many of the first suspects must go, and counts what each of those has in the way.
std::size_t clear_the_way(const SlurmModel& model, const Occupancy& occupancy,
                          const SlurmModel::Demand& demand, const NodeSet& scope,
                          std::vector<Suspect>& suspects, NodeChooser& chooser) {
  const SlurmModel::Need& need = model.needs[demand.need];
  std::vector<Room> free(model.nodes.size());
  NodeSet ready(free.size());
  const auto add = [&](std::uint32_t node, const Room& room) {
    ready.set(node, (free[node] += room).holds(occupancy.room_for(need, node)));
  };
  scope.for_each([&](std::uint32_t node) { add(node, occupancy.free(node)); });
  std::size_t gone = 0;
  for (; !ready.holds(demand.nodes); ++gone) {
    for (const auto& [node, room] : suspects.at(gone).holdings) add(node, room);
  }
  ready.for_each([&](std::uint32_t node) { chooser.offers.push_back({node, free[node].cpus()}); });
  ready.clear();
  for (const std::uint32_t node : chooser.choose(demand)) ready.set(node);
  for (std::size_t i = 0; i < gone; ++i) {
    const auto& holdings = suspects[i].holdings;
    suspects[i].in_the_way = std::count_if(holdings.begin(), holdings.end(),
                                           [&](const auto& each) { return ready.has(each.first); });
  }
  return gone;
}

}  // namespace

std::vector<std::uint32_t> choose_victims(const SlurmModel& model, const Occupancy& occupancy,
                                          const SlurmModel::Demand& demand, const NodeSet& scope,
                                          const VictimOrder& order, NodeChooser& chooser) {
  std::map<std::uint32_t, Suspect> by_job;
  scope.for_each([&](std::uint32_t node) {
    for (const Occupancy::Tenant& tenant : occupancy.tenants(node)) {
      if (!occupancy.can_displace(model.needs[demand.need_by_force], tenant)) continue;
      by_job[tenant.job].holdings.emplace_back(node, tenant.held);
    }
  });
  std::vector<Suspect> suspects;
  suspects.reserve(by_job.size());
  for (auto& [job, suspect] : by_job) {
    suspects.push_back({job, order(job), std::move(suspect.holdings)});
  }
  std::stable_sort(suspects.begin(), suspects.end(),
                   [](const Suspect& a, const Suspect& b) { return a.order < b.order; });

  constexpr int kReorderings = 2;
  std::size_t gone = clear_the_way(model, occupancy, demand, scope, suspects, chooser);
  for (int round = 0; round < kReorderings && gone > 1; ++round) {
    suspects[gone - 1].in_the_way = SIZE_MAX;
    std::stable_sort(
        suspects.begin(), suspects.begin() + static_cast<std::ptrdiff_t>(gone),
        [](const Suspect& a, const Suspect& b) { return a.in_the_way > b.in_the_way; });
    gone = clear_the_way(model, occupancy, demand, scope, suspects, chooser);
  }
  std::vector<std::uint32_t> victims;
  for (std::size_t i = 0; i < gone; ++i) {
    if (suspects[i].in_the_way > 0) victims.push_back(suspects[i].job);
  }
  return victims;
}

}  // namespace priority::replay
