// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/suffixes.h"
#include "io/conf/values.h"
#include "priority/text.h"

namespace priority {
namespace {

// Far more than any cluster has; they keep a slip such as n[1-999999999] from filling the memory.
constexpr std::size_t kMaxNodes = 500000;
constexpr std::size_t kMaxMemberships = 5000000;
constexpr std::size_t kMaxGresKinds = 64;
constexpr std::size_t kMaxPartitions = 10000;

// A NodeName line, or the defaults for one. A count of 0 was not given.
struct NodeShape {
  std::uint64_t cpus = 0;
  std::uint64_t boards = 1;
  std::uint64_t sockets = 0;
  std::uint64_t sockets_per_board = 1;
  std::uint64_t cores = 1;
  std::uint64_t threads = 1;
  std::uint64_t memory = 1;
  std::string gres;
  std::string features;
};

// `gpu:a100:4` counts as gres/gpu and as gres/gpu:a100.
Result<void> add_gres(std::string_view list, ConfNode& node) {
  const auto items = split(list, ',');
  if (items.size() > kMaxGresKinds) return failure("Gres has too many items");
  for (const std::string_view item : items) {
    const std::string text = lower(item.substr(0, std::min<std::size_t>(item.find('('), 256)));
    auto fields = split(text, ':');
    if (fields.empty() || std::erase(fields, "no_consume") > 0) continue;
    double count = 1;
    if (fields.size() > 1) {
      if (const auto number = parse_amount(fields.back())) {
        count = std::clamp(*number, 0.0, 1e18);
        fields.pop_back();
      }
    }
    std::string name = "gres/" + std::string(fields[0]);
    node.gres.emplace_back(name, static_cast<std::uint64_t>(count));
    if (fields.size() > 1) node.gres.emplace_back(name.append(":").append(fields[1]), count);
  }
  return {};
}

Result<void> set_node_key(const ConfPair& pair, NodeShape& shape) {
  constexpr std::array<std::pair<std::string_view, std::uint64_t NodeShape::*>, 8> kCounts{{
      {"cpus", &NodeShape::cpus},
      {"procs", &NodeShape::cpus},
      {"boards", &NodeShape::boards},
      {"sockets", &NodeShape::sockets},
      {"socketsperboard", &NodeShape::sockets_per_board},
      {"corespersocket", &NodeShape::cores},
      {"threadspercore", &NodeShape::threads},
      {"realmemory", &NodeShape::memory},
  }};
  const std::string key = lower(pair.key);
  if (key == "gres") shape.gres = pair.value;
  if (key == "feature" || key == "features") shape.features = pair.value;
  for (const auto& [name, member] : kCounts) {
    if (key != name) continue;
    const auto count = parse_conf_integer(pair.value, key == "realmemory" ? 1ULL << 40U : 0xffff);
    if (!count) return failure(pair.key + ": " + count.error());
    shape.*member = *count;
  }
  return {};
}

Result<void> set_partition_key(const ConfPair& pair, ConfPartition& partition) {
  const std::string key = lower(pair.key);
  const auto refuse = [&](const std::string& why) { return failure(pair.key + ": " + why); };
  if (key == "nodes") partition.node_list = pair.value;
  if (key == "qos") partition.qos = pair.value;
  if (key == "tresbillingweights") partition.billing_weights = pair.value;
  if (key == "default") {
    const auto yes = parse_conf_boolean(pair.value);
    if (!yes) return refuse(yes.error());
    partition.is_default = *yes;
  } else if (key == "maxtime") {
    const auto time = parse_conf_time(pair.value);
    if (!time) return refuse(time.error());
    partition.max_time = *time == kUnlimitedTime ? kInfinity : static_cast<double>(*time);
  } else if (key == "priority" || key == "priorityjobfactor" || key == "prioritytier") {
    const auto number = parse_conf_integer(pair.value, 0xffff);
    if (!number) return refuse(number.error());
    if (key != "prioritytier") partition.job_factor = static_cast<std::uint32_t>(*number);
    if (key != "priorityjobfactor") partition.tier = static_cast<std::uint32_t>(*number);
  }
  return {};
}

class HardwareReader {
 public:
  explicit HardwareReader(SlurmConf& conf) : conf_(conf) {}

  Result<void> take(const ConfLine& line) {
    check_record_keys(line, conf_);
    const std::string key = lower(line.pairs[0].key);
    if (key == "nodename") return add_nodes(line);
    if (key == "partitionname") return add_partition(line);
    if (key == "nodeset") sets_[line.pairs[0].value] = line.pairs;
    return {};
  }

  // Partitions may come before their nodes, so this is last.
  Result<void> find_nodes(ConfPartition& partition) {
    if (nodes_.empty() || partition.node_list.empty()) return {};
    partition.nodes.clear();
    if (auto added = add_members(partition.node_list, true, partition.nodes); !added) return added;
    std::sort(partition.nodes.begin(), partition.nodes.end());
    partition.nodes.erase(std::unique(partition.nodes.begin(), partition.nodes.end()),
                          partition.nodes.end());
    return {};
  }

  // Of a PartitionName=DEFAULT that comes after the last partition.
  [[nodiscard]] const std::optional<Origin>& late_default() const { return late_default_; }

 private:
  Result<void> add_nodes(const ConfLine& line) {
    NodeShape shape = default_shape_;
    for (const ConfPair& pair : line.pairs) {
      if (auto set = set_node_key(pair, shape); !set) return set;
    }
    if (equals_ignoring_case(line.pairs[0].value, "DEFAULT")) {
      default_shape_ = shape;
      return {};
    }
    const auto sockets = shape.sockets > 0 ? shape.sockets : shape.boards * shape.sockets_per_board;
    ConfNode node{
        "", shape.cpus > 0 ? shape.cpus : sockets * shape.cores * shape.threads, shape.memory, {}};
    if (auto added = add_gres(shape.gres, node); !added) return added;
    const auto names = expand_hostlist(line.pairs[0].value, kMaxNodes - conf_.nodes.size());
    if (!names) return failure(names.error());
    const auto features = split(shape.features, ',');
    if (auto spent = spend(names->size() * (1 + features.size() + node.gres.size())); !spent) {
      return spent;
    }
    for (const std::string& name : *names) {
      if (!nodes_.emplace(name, conf_.nodes.size()).second) {
        return failure("the node " + quote(name) + " is defined twice");
      }
      for (const auto feature : features) {
        features_[std::string(feature)].push_back(conf_.nodes.size());
      }
      node.name = name;
      conf_.nodes.push_back(node);
    }
    return {};
  }

  Result<void> add_partition(const ConfLine& line) {
    const std::string& name = line.pairs[0].value;
    ConfPartition* partition = &default_partition_;
    if (!equals_ignoring_case(name, "DEFAULT")) {
      auto& all = conf_.partitions;
      if (all.size() >= kMaxPartitions) return failure("there are too many partitions");
      const auto found = std::find_if(all.begin(), all.end(),
                                      [&](const ConfPartition& each) { return each.name == name; });
      partition = found != all.end() ? &*found : &all.emplace_back(default_partition_);
    }
    partition->name = name;
    partition->origin = line.origin;
    for (const ConfPair& pair : line.pairs) {
      if (auto set = set_partition_key(pair, *partition); !set) return set;
    }
    if (partition != &default_partition_) {
      any_partition_ = true;
      late_default_.reset();
      return {};
    }
    conf_.partition_defaults = default_partition_;
    if (any_partition_) late_default_ = line.origin;
    return {};
  }

  Result<void> add_members(std::string_view list, bool sets, std::vector<std::size_t>& members) {
    if (equals_ignoring_case(list, "ALL")) {
      if (auto spent = spend(conf_.nodes.size()); !spent) return spent;
      members.resize(conf_.nodes.size());
      std::iota(members.begin(), members.end(), 0);
      return {};
    }
    const auto names = expand_hostlist(list, std::min(kMaxNodes, budget_));
    if (!names) return failure(names.error());
    budget_ -= names->size();
    for (const std::string& name : *names) {
      if (const auto node = nodes_.find(name); node != nodes_.end()) {
        members.push_back(node->second);
      } else if (const auto set = sets_.find(name); sets && set != sets_.end()) {
        if (auto added = add_set(set->second, members); !added) return added;
      } else if (conf_.whole) {
        return failure("no NodeName line defines " + quote(name));
      }
    }
    return {};
  }

  Result<void> add_set(const std::vector<ConfPair>& set, std::vector<std::size_t>& members) {
    for (const ConfPair& pair : set) {
      if (equals_ignoring_case(pair.key, "Nodes")) {
        if (auto added = add_members(pair.value, false, members); !added) return added;
      } else if (equals_ignoring_case(pair.key, "Feature")) {
        const auto& nodes = features_[pair.value];
        if (auto spent = spend(nodes.size()); !spent) return spent;
        members.insert(members.end(), nodes.begin(), nodes.end());
      }
    }
    return {};
  }

  Result<void> spend(std::size_t count) {
    if (count > budget_) return failure("there are too many nodes");
    budget_ -= count;
    return {};
  }

  SlurmConf& conf_;
  NodeShape default_shape_;
  ConfPartition default_partition_;
  bool any_partition_ = false;
  std::optional<Origin> late_default_;
  std::unordered_map<std::string, std::size_t> nodes_;
  std::unordered_map<std::string, std::vector<std::size_t>> features_;
  std::unordered_map<std::string, std::vector<ConfPair>> sets_;
  std::size_t budget_ = kMaxMemberships;
};

}  // namespace

void apply_hardware(const std::vector<ConfLine>& lines, SlurmConf& conf) {
  HardwareReader reader(conf);
  for (const ConfLine& line : lines) {
    if (const auto taken = reader.take(line); !taken) {
      conf.errors.push_back({line.origin, line.pairs[0].key, taken.error()});
      return;
    }
  }
  if (const auto& origin = reader.late_default()) {
    conf.warnings.push_back({*origin, "PartitionName",
                             "DEFAULT counts only for the partitions below it, and there are none; "
                             "move it, or its Include, above them"});
  }
  for (ConfPartition& partition : conf.partitions) {
    if (const auto found = reader.find_nodes(partition); !found) {
      conf.errors.push_back({partition.origin, "PartitionName", found.error()});
      return;
    }
  }
}

Cluster SlurmConf::cluster() const {
  Cluster result;
  result.tres = tres;
  result.nodes = static_cast<std::uint32_t>(nodes.size());
  for (const ConfNode& node : nodes) result.cpus += static_cast<std::uint32_t>(node.cpus);
  for (const ConfPartition& written : partitions) {
    Partition& partition = result.partitions.emplace_back();
    partition.name = written.name;
    partition.job_factor = written.job_factor;
    partition.tier = written.tier;
    partition.max_time = written.max_time;
    if (auto weights = parse_tres_weights(written.billing_weights, tres)) {
      partition.billing_weights = std::move(*weights);
    }
    partition.tres.resize(tres.size());
    for (const std::size_t at : written.nodes) {
      partition.tres[kCpu] += nodes[at].cpus;
      partition.tres[kMemory] += nodes[at].memory;
      ++partition.tres[kNode];
      for (const auto& [name, count] : nodes[at].gres) {
        if (const auto found = find_tres(tres, name)) partition.tres[*found] += count;
      }
    }
    partition.tres[kBilling] = static_cast<std::uint64_t>(std::clamp(
        billing(partition.tres, partition.billing_weights, tres, settings.flags), 0.0, 1e18));
  }
  result.normalize();
  return result;
}

}  // namespace priority
