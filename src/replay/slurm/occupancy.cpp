// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/occupancy.h"

#include <algorithm>

namespace priority::replay {

Occupancy::Occupancy(const SlurmModel& model)
    : model_(model), tenants_(model.nodes.size()), changed_(model.nodes.size()) {
  constexpr std::size_t kCachedTimes = 2'000'000;
  for (const SlurmModel::Node& node : model.nodes) {
    free_.push_back(node.room);
    ends_.push_back({kEndOfTime, 0, node.room.cpus(), node.room.cpus()});
  }
  cache_.resize(std::clamp<std::size_t>(kCachedTimes / free_.size(), 1, model.needs.size()));
}

void Occupancy::note_change(std::uint32_t node) {
  changed_[changes_++ % changed_.size()] = node;
  const auto& tenants = tenants_[node];
  ends_[node] = {tenants.empty() ? kEndOfTime : tenants.front().until,
                 tenants.empty() ? 0 : tenants.back().until, free_[node].cpus(), ends_[node].cpus};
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

const NodeOrder& Occupancy::by_readiness(std::uint32_t need) {
  const std::vector<Time>& at = readiness(need).at;
  NodeOrder& order = cache_[need % cache_.size()].order;
  order.update(changes_, at.size(), [&](std::uint32_t node) { return at[node]; });
  return order;
}

const NodeOrder& Occupancy::by_first_end() {
  by_first_end_.update(changes_, ends_.size(),
                       [&](std::uint32_t node) { return ends_[node].first; });
  return by_first_end_;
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
  if (cached.need != need) cached.order = {};
  cached.need = need;
  cached.seen = changes_;
}

}  // namespace priority::replay
