// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/fit/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "priority/text.h"
#include "replay/slurm/fit/nodes.h"

namespace priority::replay {
namespace {

std::uint64_t divide_up(std::uint64_t count, std::uint64_t among) {
  return (count + among - 1) / among;
}

class DemandFitter {
 public:
  DemandFitter(const Trace& trace, const site::Site& site, Workload& workload, SlurmModel& model)
      : trace_(trace),
        conf_(site.conf),
        workload_(workload),
        model_(model),
        facts_(fit_nodes(site, workload.machine.total.memory > 0, trace.tres, model)) {}

  void run() {
    for (const Workload::Entry& kind : workload_.kinds) {
      const TraceJob& job = source_of(trace_, kind);
      const auto [found, added] = fitted_.try_emplace(
          {kind.placement, kind.requested, kind.allocated, job.constraints, job.exclusive});
      if (added) found->second = fit(kind, job);
      model_.demands.push_back(found->second);
    }
    for (const Tally::Entry& entry : oddities_.entries) {
      workload_.leave_out(fmt::format("{} (first: {})", entry.reason, entry.first));
    }
  }

 private:
  // What a job takes, over all its nodes.
  struct Total {
    Amount amount;
    std::vector<std::pair<const NodeFacts::Gres*, std::uint64_t>> gres;
  };

  void note(std::string_view what, const TraceJob& job) {
    oddities_.add(what, [&] { return "job " + quote(job.id); });
  }

  // An --exclusive in the script does not show in sacct, except that the job got far more CPUs
  // than it asked for, and enough to fill its nodes.
  [[nodiscard]] bool takes_whole_nodes(const Workload::Entry& kind, const TraceJob& job,
                                       std::uint32_t partition) const {
    if (job.exclusive || mentions(conf_.value("SelectType"), "linear") ||
        mentions(conf_.partitions[partition].value("OverSubscribe"), "exclusive") ||
        mentions(conf_.partitions[partition].value("Exclusive"), "node")) {
      return true;
    }
    const Workload::Shape& given = workload_.shapes[kind.allocated];
    const auto nodes = static_cast<std::int64_t>(given.tres[kNode]);
    const std::int64_t surplus = given.amount.cpus - workload_.shapes[kind.requested].amount.cpus;
    bool fills = false;
    if (surplus < nodes * facts_.most_threads) return false;
    model_.partitions[partition].nodes.for_each([&](std::uint32_t node) {
      fills = fills || model_.nodes[node].room.cpus() * nodes == given.amount.cpus;
    });
    return fills;
  }

  // Of GPUs, only a type that was asked for binds the job.
  Total total_of(const Workload::Entry& kind, const TraceJob& job, bool whole) {
    Total total{workload_.shapes[whole ? kind.requested : kind.allocated].amount, {}};
    for (std::size_t i = 0; i < trace_.tres.size(); ++i) {
      const std::uint64_t count = trace_.resources[kind.requested][i];
      const auto found = count > 0 ? facts_.gres.find(trace_.tres[i]) : facts_.gres.end();
      if (found == facts_.gres.end()) continue;
      total.gres.emplace_back(&found->second, count);
      if (found->second.needs_part && found->second.part == 0) {
        note("more than five kinds of GRES that share nodes", job);
      }
    }
    return total;
  }

  NodeSet allowed_nodes(const TraceJob& job, std::uint32_t partition, std::uint64_t nodes) {
    const NodeSet& all = model_.partitions[partition].nodes;
    const std::string& constraint = trace_.constraints[job.constraints];
    if (constraint.empty()) return all;
    if (constraint.find_first_of("[*") != std::string::npos) {
      note("constraints with brackets or counts", job);
    }
    auto meeting = site::nodes_meeting(constraint, facts_.features, model_.nodes.size());
    if (meeting && meeting->shares(all, static_cast<std::int64_t>(nodes))) return *meeting &= all;
    note("constraints that slurm.conf's nodes do not meet", job);
    return all;
  }

  // Spreads the job evenly over `nodes` of those in `usable`, and keeps only those that can serve.
  std::optional<Room> spread(const Total& total, std::uint64_t nodes, NodeSet& usable) const {
    const auto each = [&](auto count) {
      return as_room(divide_up(static_cast<std::uint64_t>(count), nodes));
    };
    Room room{
        {std::max(each(total.amount.cpus), 1), each(total.amount.memory), each(total.amount.gpus)}};
    for (const auto& [gres, count] : total.gres) {
      if (gres->part != 0) room.parts[gres->part] = each(count);
    }
    NodeSet serving = usable;
    usable.for_each([&](std::uint32_t node) {
      const auto has = [&](const auto& gres) {
        return gres.first->counts[node] >= each(gres.second);
      };
      serving.set(node, model_.nodes[node].room.holds(room) &&
                            std::all_of(total.gres.begin(), total.gres.end(), has));
    });
    if (!serving.holds(static_cast<std::int64_t>(nodes))) return std::nullopt;
    usable = std::move(serving);
    return room;
  }

  // For a job that no even spread fits, as on unlike nodes: the fewest of the largest nodes, at
  // least `nodes`, that hold it between them.
  std::uint64_t keep_largest(const Amount& need, std::uint64_t nodes, NodeSet& usable) const {
    std::vector<std::pair<std::array<std::int32_t, 3>, std::uint32_t>> sizes;
    usable.for_each([&](std::uint32_t node) {
      const auto& parts = model_.nodes[node].room.parts;
      sizes.push_back(
          {{need.gpus > 0 ? parts[Room::kGpus] : 0, parts[Room::kCpus], parts[Room::kMegabytes]},
           node});
    });
    std::sort(sizes.rbegin(), sizes.rend());
    Amount held;
    std::size_t taken = 0;
    for (; taken < sizes.size() && (taken < nodes || !held.holds(need)); ++taken) {
      const auto& [gpus, cpus, memory] = sizes[taken].first;
      held += {cpus, gpus, memory};
    }
    for (std::size_t i = taken; i < sizes.size(); ++i) {
      usable.set(sizes[i].second, sizes[i].first == sizes[taken - 1].first);
    }
    return taken;
  }

  std::uint32_t number_of(const SlurmModel::Need& need) {
    const auto [found, added] =
        needs_.try_emplace({need.room.parts, need.whole, need.preemptor}, model_.needs.size());
    if (added) model_.needs.push_back(need);
    return found->second;
  }

  SlurmModel::Demand fit(const Workload::Entry& kind, const TraceJob& job) {
    SlurmModel::Demand demand;
    demand.placement = kind.placement;
    demand.partition = static_cast<std::uint32_t>(workload_.placements[kind.placement].partition -
                                                  workload_.context.cluster->partitions.data());
    SlurmModel::Need need{{}, takes_whole_nodes(kind, job, demand.partition)};
    const Total total = total_of(kind, job, need.whole);
    std::uint64_t nodes = std::max<std::uint64_t>(workload_.shapes[kind.allocated].tres[kNode], 1);
    const bool knows_nodes = trace_.resources[kind.allocated][kNode] > 0;
    NodeSet usable = allowed_nodes(job, demand.partition, knows_nodes ? nodes : 1);
    auto room = spread(total, nodes, usable);
    if (!room) {
      if (knows_nodes) note("jobs that do not divide evenly over nodes that could hold them", job);
      NodeSet largest = usable;
      nodes = keep_largest(total.amount, knows_nodes ? nodes : 1, largest);
      if (room = spread(total, nodes, usable); !room) usable = std::move(largest);
    }
    need.whole = need.whole || !room;
    if (room && !need.whole) {
      need.room = *room;
      const std::int64_t over = room->cpus() * static_cast<std::int64_t>(nodes) - total.amount.cpus;
      demand.short_nodes =
          room->cpus() > 1 ? static_cast<std::uint32_t>(std::max<Time>(over, 0)) : 0;
    }
    demand.nodes = static_cast<std::uint32_t>(nodes);
    const auto [found, added] = sets_.try_emplace(usable, model_.node_sets.size());
    if (added) model_.node_sets.push_back(std::move(usable));
    demand.usable = found->second;
    demand.need = number_of(need);
    if (!model_.standings[kind.placement].preempts.empty()) need.preemptor = kind.placement;
    demand.need_by_force = number_of(need);
    return demand;
  }

  const Trace& trace_;
  const SlurmConf& conf_;
  Workload& workload_;
  SlurmModel& model_;
  NodeFacts facts_;
  Tally oddities_;
  std::map<std::array<std::uint32_t, 5>, SlurmModel::Demand> fitted_;
  std::map<std::tuple<std::array<std::int32_t, Room::kParts>, bool, std::uint32_t>, std::uint32_t>
      needs_;
  std::map<NodeSet, std::uint32_t> sets_;
};

}  // namespace

void fit_demands(const Trace& trace, const site::Site& site, Workload& workload,
                 SlurmModel& model) {
  DemandFitter(trace, site, workload, model).run();
}

}  // namespace priority::replay
