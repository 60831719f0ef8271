// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/planner.h"

#include <algorithm>

namespace priority::replay {

Planner::Planner(const SlurmModel& model, Controller& controller)
    : model_(model),
      occupancy_(controller.occupancy()),
      chooser_(controller.chooser()),
      map_(model.nodes.size()) {}

void Planner::begin(Time now) {
  now_ = now;
  map_.reset(round_down(now), round_down(now + 60 * model_.settings.bf_window));
}

bool Planner::can_start(const SlurmModel::Demand& demand, Time plan, NodeSet& scope) {
  const NodeSet& usable = model_.node_sets[demand.usable];
  const NodeSet& ready = occupancy_.readiness(demand.need_by_force).now;
  if (!usable.shares(ready, demand.nodes)) return false;
  scope = usable;
  return map_.keep_free(scope &= ready, now_, now_ + plan, demand.nodes);
}

// Slurm takes running jobs away in order of their limits, and tests the waiting job only after each
// batch. The batches end ever further from the first job's end.
Time Planner::end_of_batch(Time first_end, Time needed) const {
  constexpr Time kFirstBatch = 30;
  const Time origin = first_end - first_end % kFirstBatch + kFirstBatch;
  const Time step = model_.settings.bf_window_linear;
  Time reach = kFirstBatch;
  if (step > 0 && origin + reach < needed)
    reach += (needed - origin - reach + step - 1) / step * step;
  while (origin + reach < needed) reach *= 2;
  return origin + reach;
}

std::optional<Time> Planner::earliest(const SlurmModel::Demand& demand, Time deadline) {
  for (const std::uint32_t need : {demand.need, demand.need_by_force}) {
    const NodeSet& ready = occupancy_.readiness(need).now;
    if (!scope_.shares(ready, demand.nodes)) continue;
    (scope_ &= ready).for_each([&](std::uint32_t node) {
      chooser_.offers.push_back({node, occupancy_.free(node).cpus()});
    });
    return now_;
  }
  const NodeOrder& by_readiness = occupancy_.by_readiness(demand.need_by_force);
  if (!scope_.shares(by_readiness.at_least_until(deadline), demand.nodes)) return std::nullopt;
  const Time needed = by_readiness.nth_of(scope_, demand.nodes);
  if (needed > deadline) return std::nullopt;
  const Time first_end = occupancy_.by_first_end().nth_of(scope_, 1);
  const Time batch = end_of_batch(first_end, needed);

  // The job starts when the last of the batch has ended.
  const Occupancy::Readiness& readiness = occupancy_.readiness(demand.need_by_force);
  touched_ = occupancy_.by_first_end().at_least_until(batch);
  (touched_ |= readiness.now) &= scope_;
  Time start = now_ + 1;
  const bool in_time = touched_.all_of([&](std::uint32_t node) {
    const Occupancy::Ends& ends = occupancy_.ends(node);
    std::int32_t cpus = ends.free_cpus;
    if (ends.last <= batch) {
      cpus = ends.cpus;
      start = std::max(start, ends.last);
    } else if (ends.first <= batch) {
      for (const auto* tenant = occupancy_.tenants(node).data(); tenant->until <= batch; ++tenant) {
        cpus += tenant->held.cpus();
        start = std::max(start, tenant->until);
      }
    }
    if (readiness.at[node] <= batch) chooser_.offers.push_back({node, cpus});
    return start <= deadline;
  });
  if (in_time) return start;
  chooser_.offers.clear();
  return std::nullopt;
}

bool Planner::reserve(const SlurmModel::Demand& demand, Time plan) {
  const NodeSet& partition = model_.partitions[demand.partition].nodes;
  for (Time from = now_; from != 0;) {
    const Time later = map_.next_opening(partition, from, from + plan);
    const Time deadline = later == 0 ? kEndOfTime : later;
    scope_ = model_.node_sets[demand.usable];
    const auto found = map_.keep_free(scope_, from, from + plan, demand.nodes)
                           ? earliest(demand, deadline)
                           : std::nullopt;
    if (!found) {
      from = later;
      continue;
    }
    const auto& nodes = chooser_.choose(demand);
    const Time start = std::max(from, *found);
    if (start > now_ + 60 * model_.settings.bf_window) return false;
    const Time begin = round_down(start);
    const Time end = round_down(start + plan);
    if (start > from && map_.overlaps(nodes, begin, end)) {
      from = start;
      continue;
    }
    map_.reserve(nodes, begin, std::max(end, begin + model_.settings.bf_resolution));
    return true;
  }
  return false;
}

}  // namespace priority::replay
