// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "io/conf/syntax.h"
#include "live/libslurm.h"
#include "priority/text.h"

namespace priority::inline live {
namespace {

constexpr std::size_t kMostNodes = 1U << 20U;
// Asking for a node by name takes one request to the controller, so only this many are asked for.
constexpr std::size_t kMostSingleNodes = 256;

std::optional<std::uint32_t> cpus_of_node(std::string name) {
  node_info_msg_t* info = nullptr;
  if (slurm_load_node_single(&info, name.data(), kShowFlags) != SLURM_SUCCESS) return std::nullopt;
  const Reply<node_info_msg_t> reply(info, slurm_free_node_info_msg);
  return info->record_count > 0 ? std::optional(info->node_array[0].cpus_efctv) : std::nullopt;
}

// Slurm 22.05 lists a powered-down cloud node as a blank, yet counts its CPUs. A partition's total
// gives those of all its blanks at once; the nodes that this leaves over are asked for by name.
std::optional<std::uint64_t> cpus_of_blank_nodes(const LiveView& view) {
  std::unordered_map<std::string_view, std::uint64_t> listed;
  for (const ConfNode& node : view.conf.nodes) listed.emplace(node.name, node.cpus);
  std::vector<std::size_t> by_size(view.conf.partitions.size());
  for (std::size_t i = 0; i < by_size.size(); ++i) by_size[i] = i;
  std::sort(by_size.begin(), by_size.end(), [&](std::size_t a, std::size_t b) {
    return view.conf.partitions[a].nodes.size() > view.conf.partitions[b].nodes.size();
  });

  std::uint64_t cpus = 0;
  std::unordered_set<std::string> counted;
  std::unordered_set<std::string> left_over;
  for (const std::size_t at : by_size) {
    std::uint64_t rest = view.cluster.partitions[at].tres[kCpu];
    std::vector<std::string> blanks;
    for (std::string& name : expand_hostlist(view.conf.partitions[at].node_list, kMostNodes)
                                 .value_or(std::vector<std::string>())) {
      const auto found = listed.find(name);
      if (found == listed.end()) blanks.push_back(std::move(name));
      if (found != listed.end()) rest -= std::min<std::uint64_t>(rest, found->second);
    }
    const bool overlaps = std::any_of(blanks.begin(), blanks.end(), [&](const std::string& name) {
      return counted.contains(name);
    });
    (overlaps ? left_over : counted).insert(blanks.begin(), blanks.end());
    if (!overlaps && !blanks.empty()) cpus += rest;
  }
  // Nodes that are in no partition are known only from slurm.conf.
  if (const auto path = find_slurm_conf()) {
    for (const ConfNode& node : read_slurm_conf(*path).nodes) {
      if (!listed.contains(node.name)) left_over.insert(node.name);
    }
  }
  std::erase_if(left_over, [&](const std::string& name) { return counted.contains(name); });
  if (left_over.size() > kMostSingleNodes) return std::nullopt;
  for (const std::string& name : left_over) cpus += cpus_of_node(name).value_or(0);
  return cpus;
}

ConfNode copy_node(const node_info_t& record, const TresNames& tres) {
  ConfNode node{
      std::string(text(record.name)), record.name != nullptr ? record.cpus_efctv : 0U, 0, {}};
  if (record.name == nullptr) return node;
  const std::uint32_t base = record.node_state & NODE_STATE_BASE;
  const bool drained = (record.node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL)) != 0;
  node.out_of_service = drained || base == NODE_STATE_DOWN || base == NODE_STATE_FUTURE;
  node.reason = text(record.reason);
  node.memory = record.real_memory - record.mem_spec_limit;
  node.system_memory = record.mem_spec_limit;
  node.threads = record.threads;
  node.weight = record.weight;
  for (const auto feature : split(text(record.features), ',')) node.features.emplace_back(feature);
  if (record.gres == nullptr) return node;
  const auto counts = parse_tres_counts(text(record.tres_fmt_str), tres);
  for (std::size_t at = 0; at < counts.size(); ++at) {
    if (counts[at] > 0 && tres[at].starts_with("gres/"))
      node.gres.emplace_back(tres[at], counts[at]);
  }
  return node;
}

LiveNode use_of(const node_info_t& record, const ConfNode& written) {
  if (record.name == nullptr) return {};
  LiveNode node;
  node.all = {static_cast<double>(written.cpus), static_cast<double>(written.memory),
              parse_gres(text(record.gres)).value_or(GresCounts())};
  const auto [cpus, memory] = allocated_on(record);
  node.free = {node.all.cpus - cpus, node.all.memory - memory, node.all.gres};
  const GresCounts used = parse_gres(text(record.gres_used)).value_or(GresCounts());
  for (auto& [name, count] : node.free.gres) count -= count_in(used, name);
  node.responds = (record.node_state & NODE_STATE_NO_RESPOND) == 0;
  if (record.owner != NO_VAL) node.owner = record.owner;
  return node;
}

void add_to_ranges(std::span<const node_info_t> records, LiveView& view) {
  std::unordered_map<std::string_view, std::vector<std::uint64_t>> counts;  // few nodes differ
  for (const ConfPartition& partition : view.conf.partitions) {
    NodeRange& range = view.node_ranges[partition.name];
    for (const std::size_t at : partition.nodes) {
      if (at >= records.size() || records[at].name == nullptr) continue;
      const node_info_t& node = records[at];
      const auto [tres, added] = counts.try_emplace(text(node.tres_fmt_str));
      if (added) {
        tres->second = parse_tres_counts(tres->first, view.tres);
        tres->second[kNode] = 1;
      }
      const std::uint32_t cores = std::max(node.sockets * node.cores, 1);
      range.add_node(tres->second, node.cores, std::max(node.cpus / cores, 1U));
    }
  }
}

}  // namespace

Result<void> read_nodes(LiveView& view) {
  if (view.hidden.nodes) return {};
  node_info_msg_t* info = nullptr;
  if (slurm_load_node(0, &info, kShowFlags | SHOW_FUTURE | SHOW_DETAIL) != SLURM_SUCCESS) {
    return refused("its nodes");
  }
  const Reply<node_info_msg_t> reply(info, slurm_free_node_info_msg);
  Cluster& cluster = view.cluster;
  for (const node_info_t& record : std::span(info->node_array, info->record_count)) {
    view.conf.nodes.push_back(copy_node(record, view.tres));
    view.nodes.push_back(use_of(record, view.conf.nodes.back()));
    cluster.nodes += record.name != nullptr ? 1 : 0;
    cluster.cpus += static_cast<std::uint32_t>(view.conf.nodes.back().cpus);
  }
  add_to_ranges({info->node_array, info->record_count}, view);
  if (!kCountsBlankNodes<priority_factors_object_t> || cluster.nodes == info->record_count) {
    return {};
  }
  cluster.nodes = info->record_count;
  const auto cpus = view.hidden.partitions ? std::nullopt : cpus_of_blank_nodes(view);
  cluster.cpus += static_cast<std::uint32_t>(cpus.value_or(0));
  view.hidden.cloud_nodes = !cpus;
  if (!cpus) cluster.nodes = cluster.cpus = 0;
  return {};
}

Result<void> read_reservations(LiveView& view) {
  reserve_info_msg_t* info = nullptr;
  if (slurm_load_reservations(0, &info) != SLURM_SUCCESS) {
    return view.hidden.reservations ? Result<void>() : refused("its reservations");
  }
  const Reply<reserve_info_msg_t> reply(info, slurm_free_reservation_info_msg);
  for (const reserve_info_t& record : std::span(info->reservation_array, info->record_count)) {
    const bool by_cores = record.core_spec_cnt > 0;
    view.reservations.push_back(
        {std::string(text(record.name)), record.start_time, record.end_time,
         node_positions(record.node_inx),
         by_cores ? parse_tres_counts(text(record.tres_str), view.tres)[kCpu] : 0,
         (record.flags & RESERVE_FLAG_MAINT) != 0, (record.flags & RESERVE_FLAG_FLEX) != 0,
         (record.flags & RESERVE_FLAG_MAGNETIC) != 0, std::string(text(record.users)),
         std::string(text(record.accounts))});
  }
  std::ranges::sort(view.reservations, {}, &site::Reservation::start);
  return {};
}

}  // namespace priority::inline live
