// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "io/conf/keys.h"
#include "io/conf/node.h"
#include "io/conf/values.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

// Far more than any cluster has; they keep a slip such as n[1-999999999] from filling the memory.
constexpr std::size_t kMaxMemberships = 5000000;
constexpr std::size_t kMaxPartitions = 10000;

constexpr SlurmRelease kFirstWithSocketCpus{23, 2};
constexpr SlurmRelease kFirstWithHostlistFunctions{24, 11};

// Keys that Slurm lacks are left out: they would only make each copy of the defaults larger.
void add_values(const ConfLine& line, ConfValues& values) {
  const KeySet& keys = *KeySet::of_record(line.pairs[0].key);
  for (const ConfPair& pair : std::span(line.pairs).subspan(1)) {
    if (keys.find(pair.key) == nullptr) continue;
    const bool is_shared = equals_ignoring_case(pair.key, "Shared");
    values.set(is_shared ? "OverSubscribe" : pair.key, pair.value);
  }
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
    if (key == "nodeset") add_values(line, sets_[line.pairs[0].value]);
    return {};
  }

  // Partitions may come before their nodes, so this is last.
  Result<void> find_nodes(ConfPartition& partition) {
    if (nodes_.empty() || partition.node_list.empty()) return {};
    std::vector<std::size_t> members;
    if (auto added = add_members(partition.node_list, partition, true, members); !added) {
      return added;
    }
    std::sort(members.begin(), members.end());
    members.erase(std::unique(members.begin(), members.end()), members.end());
    partition.nodes.clear();
    partition.future_nodes.clear();
    for (const std::size_t member : members) {
      const Place& place = places_[member];
      (place.future ? partition.future_nodes : partition.nodes).push_back(place.position);
    }
    return {};
  }

  // Of a PartitionName=DEFAULT that comes after the last partition.
  [[nodiscard]] const std::optional<Origin>& late_default() const { return late_default_; }

 private:
  struct Place {
    std::size_t position = 0;
    bool future = false;
  };

  void warn(const Origin& origin, std::string setting, std::string message) {
    if (conf_.warnings.size() >= kMostFindings) return;
    conf_.warnings.push_back({origin, std::move(setting), std::move(message)});
  }

  void need(const Origin& origin, std::string what, SlurmRelease first) {
    if (conf_.needs.size() < kMostFindings) conf_.needs.push_back({origin, std::move(what), first});
  }

  // A value of DEFAULT is worked through again for each line below it.
  Result<void> spend_on(const ConfValues& defaults) { return spend(defaults.bytes() / 64); }

  Result<void> add_nodes(const ConfLine& line) {
    if (auto spent = spend_on(node_defaults_); !spent) return spent;
    ConfValues values = node_defaults_;
    const bool is_default = equals_ignoring_case(line.pairs[0].value, "DEFAULT");
    const auto names_features = [](const ConfPair& pair) {
      return equals_ignoring_case(pair.key, "Features");
    };
    if (!is_default && std::any_of(line.pairs.begin(), line.pairs.end(), names_features)) {
      values.erase("Feature");
    }
    add_values(line, values);
    auto described = describe_node(values);
    if (!described) return failure(described.error());
    if (is_default) {
      node_defaults_ = std::move(values);
      return {};
    }
    for (std::string& each : described->corrections) warn(line.origin, "NodeName", std::move(each));
    if (described->cpus_are_sockets && conf_.value("SelectType").starts_with("select/cons_")) {
      need(line.origin, "a node whose CPUs count its sockets, not its cores,",
           kFirstWithSocketCpus);
    }
    ConfNode& node = described->node;
    const auto names = expand_hostlist(line.pairs[0].value, kMaxNodes - places_.size());
    if (!names) return failure(names.error());
    const std::size_t size = 1 + node.features.size() + node.gres.size() + values.bytes() / 256;
    if (auto spent = spend(names->size() * size); !spent) return spent;
    const bool future = equals_ignoring_case(values.get("State"), "FUTURE");
    auto& list = future ? conf_.future_nodes : conf_.nodes;
    for (const std::string& name : *names) {
      if (!nodes_.emplace(name, places_.size()).second) {
        return failure("the node " + quote(name) + " is defined twice");
      }
      for (const std::string& feature : node.features) features_[feature].push_back(places_.size());
      places_.push_back({list.size(), future});
      node.name = name;
      list.push_back(node);
    }
    return {};
  }

  Result<ConfPartition*> partition_named(const std::string& name) {
    if (equals_ignoring_case(name, "DEFAULT")) return &default_partition_;
    auto& all = conf_.partitions;
    const auto found = std::find_if(all.begin(), all.end(),
                                    [&](const ConfPartition& each) { return each.name == name; });
    if (found != all.end()) {
      // This is a change on top of it, which an earlier Priority= should not undo.
      found->values.erase("Priority");
      return &*found;
    }
    if (all.size() >= kMaxPartitions) {
      return failure(fmt::format("there are too many partitions: the limit is {}", kMaxPartitions));
    }
    if (auto spent = spend_on(default_partition_.values); !spent) return failure(spent.error());
    ConfPartition& added = all.emplace_back(default_partition_);
    // Slurm does not pass these on from DEFAULT.
    for (const auto* key :
         {"DisableRootJobs", "ExclusiveUser", "SelectTypeParameters", "SuspendTime"}) {
      added.values.erase(key);
    }
    return &added;
  }

  Result<void> add_partition(const ConfLine& line) {
    const auto found = partition_named(line.pairs[0].value);
    if (!found) return failure(found.error());
    ConfPartition& partition = **found;
    partition.name = line.pairs[0].value;
    partition.origin = line.origin;
    add_values(line, partition.values);
    for (const ConfPair& pair : line.pairs) {
      if (auto set = set_partition_key(pair, partition); !set) return set;
    }
    if (&partition == &default_partition_) {
      conf_.partition_defaults = default_partition_;
      if (any_partition_) late_default_ = line.origin;
      return {};
    }
    any_partition_ = true;
    late_default_.reset();
    const std::string both(partition.value("Priority"));
    if (both.empty()) return {};
    for (const std::string key : {"PriorityJobFactor", "PriorityTier"}) {
      if (partition.value(key).empty() || partition.value(key) == both) continue;
      warn(line.origin, "PartitionName",
           fmt::format("Priority={} sets {} too, and outranks it; remove one of them", both, key));
    }
    return set_partition_key({"Priority", both}, partition);
  }

  Result<void> add_members(std::string_view list, const ConfPartition& partition, bool sets,
                           std::vector<std::size_t>& members) {
    if (equals_ignoring_case(list, "ALL")) {
      if (auto spent = spend(places_.size()); !spent) return spent;
      members.resize(places_.size());
      std::iota(members.begin(), members.end(), 0);
      return {};
    }
    const auto names = expand_hostlist(list, kMaxNodes);
    if (!names) return failure(names.error());
    if (auto spent = spend(names->size()); !spent) return spent;
    for (const std::string& name : *names) {
      Result<void> added;
      if (const auto node = nodes_.find(name); node != nodes_.end()) {
        members.push_back(node->second);
      } else if (const auto set = sets_.find(name); sets && set != sets_.end()) {
        added = add_members(set->second.get("Nodes"), partition, false, members);
        if (added) added = add_with_feature(std::string(set->second.get("Feature")), members);
      } else if (name.ends_with('}') && name.find('{') != std::string::npos) {
        added = add_by_function(name, partition, members);
      } else if (conf_.whole) {
        added = failure("no NodeName line defines " + quote(name));
      }
      if (!added) return added;
    }
    return {};
  }

  // `feature{gpu}` or `switch{s1}`.
  Result<void> add_by_function(const std::string& call, const ConfPartition& partition,
                               std::vector<std::size_t>& members) {
    const std::string function = call.substr(0, call.find('{'));
    need(partition.origin, "Nodes=" + quote(call), kFirstWithHostlistFunctions);
    if (function == "feature") {
      return add_with_feature(call.substr(function.size() + 1, call.size() - function.size() - 2),
                              members);
    }
    for (const std::string unit : {"block", "ring", "switch", "torus"}) {
      if (function != unit && function != unit + "with") continue;
      if (conf_.unread.size() >= kMostFindings) return {};
      conf_.unread.push_back({partition.origin, "PartitionName",
                              "the nodes of " + quote(call) + " depend on the topology"});
      return {};
    }
    return failure(quote(call) + " is not a function such as feature{NAME}");
  }

  Result<void> add_with_feature(const std::string& feature, std::vector<std::size_t>& members) {
    const auto& nodes = features_[feature];
    if (auto spent = spend(nodes.size()); !spent) return spent;
    members.insert(members.end(), nodes.begin(), nodes.end());
    return {};
  }

  Result<void> spend(std::size_t count) {
    if (count > budget_) {
      return failure(fmt::format(
          "there are too many nodes in partitions: the limit is {}, counting a node once for each "
          "of its partitions, features and Gres",
          kMaxMemberships));
    }
    budget_ -= count;
    return {};
  }

  SlurmConf& conf_;
  ConfValues node_defaults_;
  ConfPartition default_partition_;
  bool any_partition_ = false;
  std::optional<Origin> late_default_;
  std::vector<Place> places_;  // of each node, in the order read; the two maps point here
  std::unordered_map<std::string, std::size_t> nodes_;
  std::unordered_map<std::string, std::vector<std::size_t>> features_;
  std::unordered_map<std::string, ConfValues> sets_;
  std::size_t budget_ = kMaxMemberships;
};

void add_node_tres(const ConfNode& node, const TresNames& tres, Partition& partition) {
  partition.tres[kCpu] += node.cpus;
  partition.tres[kMemory] += node.memory + node.system_memory;
  ++partition.tres[kNode];
  for (const auto& [name, count] : node.gres) {
    if (const auto found = find_tres(tres, name)) partition.tres[*found] += count;
  }
}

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

// No job runs on a FUTURE node, but Slurm counts it in the totals that priorities are parts of.
Cluster SlurmConf::cluster() const {
  Cluster result;
  result.tres = tres;
  for (const auto* list : {&nodes, &future_nodes}) {
    result.nodes += static_cast<std::uint32_t>(list->size());
    for (const ConfNode& node : *list) result.cpus += static_cast<std::uint32_t>(node.cpus);
  }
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
    for (const std::size_t at : written.nodes) add_node_tres(nodes[at], tres, partition);
    for (const std::size_t at : written.future_nodes) {
      if (at < future_nodes.size()) add_node_tres(future_nodes[at], tres, partition);
    }
    partition.tres[kBilling] = static_cast<std::uint64_t>(std::clamp(
        billing(partition.tres, partition.billing_weights, tres, settings.flags), 0.0, 1e18));
  }
  result.normalize();
  return result;
}

}  // namespace priority::inline io
