// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/occupancy.h"

#include <algorithm>

#include "replay/workload.h"

namespace priority {

Occupancy::Occupancy(const SlurmModel& model)
    : model_(model), tenants_(model.nodes.size()), changed_(model.nodes.size()) {
  constexpr std::size_t kCachedTimes = 4'000'000;
  for (const SlurmModel::Node& node : model.nodes) free_.push_back(node.room);
  cache_.resize(std::clamp<std::size_t>(kCachedTimes / free_.size(), 1, model.needs.size()));
}

void Occupancy::take(std::uint32_t job, const SlurmModel::Demand& demand,
                     std::span<const std::uint32_t> nodes, Time until) {
  const auto sooner = [](Time time, const Tenant& tenant) { return time < tenant.until; };
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    Room held = room_for(model_.needs[demand.need], nodes[i]);
    if (i + demand.short_nodes >= nodes.size()) --held.parts[Room::kCpus];
    free_[nodes[i]] -= held;
    auto& tenants = tenants_[nodes[i]];
    tenants.insert(std::upper_bound(tenants.begin(), tenants.end(), until, sooner),
                   {until, job, demand.placement, held});
    note_change(nodes[i]);
  }
}

void Occupancy::release(std::uint32_t job, std::span<const std::uint32_t> nodes) {
  for (const std::uint32_t node : nodes) {
    auto& tenants = tenants_[node];
    const auto found = std::find_if(tenants.begin(), tenants.end(),
                                    [&](const Tenant& tenant) { return tenant.job == job; });
    free_[node] += found->held;
    tenants.erase(found);
    note_change(node);
  }
}

Time Occupancy::ready_at(const SlurmModel::Need& need, std::uint32_t node) const {
  const Room& wanted = room_for(need, node);
  Room free = free_[node];
  if (need.preemptor != kNoIndex) {
    for (const Tenant& tenant : tenants_[node]) {
      if (can_displace(need, tenant)) free += tenant.held;
    }
  }
  if (free.holds(wanted)) return 0;
  for (const Tenant& tenant : tenants_[node]) {
    if (!can_displace(need, tenant) && (free += tenant.held).holds(wanted)) return tenant.until;
  }
  return kEndOfTime;
}

void Occupancy::refresh(Cached& cached, std::uint32_t need) {
  Readiness& readiness = cached.readiness;
  const auto update = [&](std::uint32_t node) {
    readiness.at[node] = ready_at(model_.needs[need], node);
    readiness.now.set(node, readiness.at[node] == 0);
  };
  if (readiness.at.empty()) readiness = {NodeSet(free_.size()), std::vector<Time>(free_.size())};
  if (cached.need == need && changes_ - cached.seen < changed_.size()) {
    for (std::uint64_t at = cached.seen; at < changes_; ++at)
      update(changed_[at % changed_.size()]);
  } else {
    for (std::uint32_t node = 0; node < free_.size(); ++node) update(node);
  }
  cached.need = need;
  cached.seen = changes_;
}

}  // namespace priority
