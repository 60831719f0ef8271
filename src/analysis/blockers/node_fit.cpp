// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/node_fit.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace priority::inline analysis {
namespace {

// How many of the job's tasks the room holds.
double tasks_in(const LiveView& view, const LiveJob& job, const NodeRoom& room, const NodeRoom& all,
                double threads) {
  const JobLayout& layout = job.layout;
  double least_gpus = count_in(layout.gres_per_node, "gpu") + count_in(layout.gres_per_task, "gpu");
  if (const double gpus = count_in(layout.gres_per_job, "gpu"); gpus > 0) {
    least_gpus = std::max(least_gpus, std::ceil(gpus / job.most_nodes));
  }
  const double least_cpus = std::max<double>(job.cpus_per_node, least_gpus * layout.cpus_per_gpu);
  if (room.cpus < least_cpus || (job.whole_nodes && room.cpus < all.cpus)) return 0;
  double tasks = std::floor(room.cpus / layout.cpus_per_task);
  if (layout.tasks_per_node > 0) tasks = std::min<double>(tasks, layout.tasks_per_node);

  const auto [megabytes, per_cpu] = layout.memory;
  if (view.counts_memory && least_gpus * layout.memory_per_gpu > 0) {
    if (room.memory < least_gpus * layout.memory_per_gpu) return 0;
  } else if (view.counts_memory && per_cpu && megabytes > 0) {
    const double held = job.whole_nodes ? all.cpus : std::ceil(least_cpus / threads) * threads;
    if (room.memory < megabytes * held) return 0;
    tasks = std::min(tasks, std::floor(room.memory / megabytes / layout.cpus_per_task));
  } else if (view.counts_memory && room.memory < (megabytes > 0 ? megabytes : all.memory)) {
    return 0;
  }

  for (const auto& [name, count] : layout.gres_per_node) {
    if (count_in(room.gres, name) < count) return 0;
  }
  for (const auto& [name, count] : layout.gres_per_job) {
    if (count_in(room.gres, name) < 1) return 0;
  }
  for (const auto& [name, count] : layout.gres_per_task) {
    tasks = std::min(tasks, std::floor(count_in(room.gres, name) / count));
  }
  return tasks;
}

}  // namespace

std::vector<NodeOffer> offers_for(const LiveView& view, const LiveJob& job,
                                  std::span<const std::size_t> nodes, Occupied occupied) {
  std::vector<NodeOffer> offers;
  for (const std::size_t at : nodes) {
    if (at >= view.nodes.size() || std::ranges::binary_search(job.excluded_nodes, at)) continue;
    const LiveNode& node = view.nodes[at];
    const NodeRoom& room = occupied == Occupied::kAsNow ? node.free : node.all;
    if (occupied == Occupied::kAsNow) {
      const bool open = node.owner ? *node.owner == job.job.uid
                                   : !job.layout.shuns_others || room.cpus == node.all.cpus;
      if (!open || !node.responds) continue;
    }
    const bool all_threads = view.whole_cores && !job.job.growth.one_thread_per_core;
    const double tasks =
        tasks_in(view, job, room, node.all,
                 all_threads ? std::max<double>(view.conf.nodes[at].threads, 1) : 1);
    if (tasks > 0) offers.push_back({at, tasks, &room});
  }
  return offers;
}

bool are_alike(const LiveView& view, std::span<const NodeOffer> offers) {
  const auto size = [&](const NodeOffer& offer) {
    return std::tie(offer.room->cpus, offer.room->memory, offer.room->gres,
                    view.conf.nodes[offer.node].threads);
  };
  return std::ranges::adjacent_find(offers, std::not_equal_to(), size) == offers.end();
}

std::size_t nodes_needed(const LiveJob& job, std::vector<NodeOffer> offers) {
  const JobLayout& layout = job.layout;
  const auto is_required = [&](const NodeOffer& offer) {
    return std::ranges::binary_search(job.required_nodes, offer.node);
  };
  const auto required = static_cast<std::size_t>(std::ranges::count_if(offers, is_required));
  if (required < job.required_nodes.size()) return 0;
  std::ranges::sort(offers, std::greater(), [&](const NodeOffer& offer) {
    const auto& shared = layout.gres_per_job;
    return std::tuple(is_required(offer),
                      shared.empty() ? 0 : count_in(offer.room->gres, shared.back().first),
                      offer.tasks);
  });
  const std::size_t least = std::max<std::size_t>(job.job.size_nodes, required);
  const std::size_t most = std::min(offers.size(), std::max<std::size_t>(job.most_nodes, least));
  double tasks = 0;
  GresCounts lacking = layout.gres_per_job;
  for (std::size_t taken = 1; taken <= most; ++taken) {
    tasks += offers[taken - 1].tasks;
    for (auto& [name, count] : lacking) count -= count_in(offers[taken - 1].room->gres, name);
    if (taken >= least && tasks >= layout.tasks &&
        std::ranges::all_of(lacking, [](const auto& each) { return each.second <= 0; })) {
      return taken;
    }
  }
  return 0;
}

double longest_fit(const LiveJob& job, std::vector<NodeOffer> offers) {
  if (nodes_needed(job, offers) == 0) return 0;
  std::ranges::sort(offers, std::greater(), &NodeOffer::seconds);
  auto too_few = offers.begin();
  auto enough = offers.end();
  while (enough - too_few > 1) {
    const auto middle = too_few + (enough - too_few) / 2;
    (nodes_needed(job, {offers.begin(), middle}) > 0 ? enough : too_few) = middle;
  }
  return std::max(std::prev(enough)->seconds, 0.0);
}

GresCounts gres_in_all(const JobLayout& layout, double nodes) {
  GresCounts all = layout.gres_per_job;
  const auto raise = [&](const GresCounts& each, double times) {
    for (const auto& [name, count] : each) {
      add_to(all, name, std::max(count * times - count_in(all, name), 0.0));
    }
  };
  raise(layout.gres_per_node, nodes);
  raise(layout.gres_per_task, std::max<double>(layout.tasks, nodes));
  return all;
}

std::vector<std::uint64_t> allocation_of(const LiveView& view, std::uint32_t row,
                                         std::span<const std::size_t> nodes) {
  const LiveJob& job = view.job_of(row);
  const JobLayout& layout = job.layout;
  std::vector<std::uint64_t> tres(job.job.tres.begin(), job.job.tres.end());
  tres.resize(std::max(tres.size(), view.tres.size()));
  const std::vector<NodeOffer> offers = offers_for(view, job, nodes, Occupied::kNotAtAll);
  const auto count = static_cast<double>(nodes_needed(job, offers));
  if (count == 0) return tres;

  NodeRoom largest;
  double threads = 1;
  for (const NodeOffer& offer : offers) {
    largest.cpus = std::max(largest.cpus, offer.room->cpus);
    largest.memory = std::max(largest.memory, offer.room->memory);
    for (const auto& [name, has] : offer.room->gres) {
      add_to(largest.gres, name, std::max(has - count_in(largest.gres, name), 0.0));
    }
    if (view.whole_cores) threads = std::max<double>(threads, view.conf.nodes[offer.node].threads);
  }

  GresCounts gres = job.whole_nodes ? largest.gres : gres_in_all(layout, count);
  for (auto& [name, amount] : gres) {
    if (job.whole_nodes) amount *= count;
    if (const auto at = find_tres(view.tres, "gres/" + name)) {
      tres[*at] = static_cast<std::uint64_t>(amount);
    }
  }
  const double gpus = count_in(gres, "gpu");
  double cpus = std::max({static_cast<double>(layout.tasks) * layout.cpus_per_task,
                          count * job.cpus_per_node, gpus * layout.cpus_per_gpu});
  // Each node may have a core that the job uses only in part.
  const auto whole_cores = [&](double some) { return std::ceil(some / threads) * threads; };
  if (layout.tasks == count * std::max(layout.tasks_per_node, 1U) &&
      gpus * layout.cpus_per_gpu == 0) {
    cpus = count * whole_cores(cpus / count);
  } else {
    cpus = whole_cores(cpus);
  }
  cpus = job.whole_nodes ? count * largest.cpus : std::min(cpus, count * largest.cpus);
  const auto [megabytes, per_cpu] = layout.memory;
  double memory = megabytes > 0 ? megabytes * (per_cpu ? cpus : count) : count * largest.memory;
  if (gpus * layout.memory_per_gpu > 0) memory = gpus * layout.memory_per_gpu;
  tres[kCpu] = static_cast<std::uint64_t>(cpus);
  tres[kMemory] = static_cast<std::uint64_t>(memory);
  tres[kNode] = static_cast<std::uint64_t>(count);
  tres[kBilling] = static_cast<std::uint64_t>(
      billing(tres, view.cluster.partitions[view.rows[row].partition].billing_weights, view.tres,
              view.conf.settings.flags));
  return tres;
}

}  // namespace priority::inline analysis
