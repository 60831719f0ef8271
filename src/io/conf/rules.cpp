// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/rules.h"

#include <algorithm>
#include <map>

#include "io/conf/keys.h"
#include "io/conf/values.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

// `words` are in lower case, with spaces between. One that ends in `*` takes any ending.
bool is_one_of(std::string_view value, std::string_view words) {
  const std::string text = lower(value);
  const auto choices = split(words, ' ');
  return std::any_of(choices.begin(), choices.end(), [&](std::string_view word) {
    return word.ends_with('*') ? text.starts_with(word.substr(0, word.size() - 1)) : text == word;
  });
}

std::size_t count_among(std::string_view list, std::string_view words) {
  const auto items = split(list, ',');
  return std::count_if(items.begin(), items.end(),
                       [&](std::string_view item) { return is_one_of(item, words); });
}

bool is_preempt_mode(std::string_view list) {
  const std::size_t modes = count_among(list, "off cluster cancel requeue on suspend");
  return modes <= 1 && modes + count_among(list, "gang within priority") == split(list, ',').size();
}

class Rules {
 public:
  Rules(const SlurmConf& conf, std::optional<SlurmRelease> release)
      : conf_(conf), release_(release) {}

  std::vector<Finding> broken() && {
    for (const ConfLine& line : conf_.text->lines) {
      const std::string key = lower(line.pairs[0].key);
      last_[key] = line.origin;
      if (key == "nodename") check_node_line(line);
      if (key == "partitionname") check_partition_line(line);
    }
    for (const ConfPartition& partition : conf_.partitions) check_partition(partition);
    check_selection();
    check_tres();
    if (conf_.whole) check_preemption();
    if (conf_.whole) check_whole();
    return std::move(found_);
  }

 private:
  void refuse(const Origin& origin, std::string setting, std::string message) {
    if (found_.size() < kMostFindings) {
      found_.push_back({origin, std::move(setting), std::move(message)});
    }
  }
  void refuse(const std::string& key, std::string message) {
    if (const auto line = last_.find(lower(key)); line != last_.end()) {
      refuse(line->second, key, std::move(message));
    }
  }

  void check_node_line(const ConfLine& line) {
    const std::string& names = line.pairs[0].value;
    if (equals_ignoring_case(names, "ALL"))
      refuse(line.origin, "NodeName", "ALL is no name for a node");
    for (const ConfPair& pair : line.pairs) {
      if (equals_ignoring_case(pair.key, "State") &&
          !is_one_of(pair.value,
                     "unknown down idle allocated error mixed future cloud* drain* "
                     "fail* external*")) {
        refuse(line.origin, "State",
               quote(pair.value) + " is not CLOUD, DOWN, DRAIN, FAIL, FUTURE or UNKNOWN");
      }
      if (is_one_of(pair.key, "nodeaddr nodehostname bcastaddr")) check_addresses(line, pair);
    }
  }

  void check_addresses(const ConfLine& line, const ConfPair& pair) {
    if (equals_ignoring_case(line.pairs[0].value, "DEFAULT")) {
      return refuse(line.origin, pair.key, "NodeName=DEFAULT cannot set it");
    }
    // After an error in the nodes, the lists could be of any length.
    if (!conf_.errors.empty()) return;
    const auto names = expand_hostlist(line.pairs[0].value, kMaxNodes);
    const auto addresses = expand_hostlist(pair.value, names ? names->size() : 0);
    // A Slurm that is built for several slurmd on a host takes one address for them all.
    if (addresses && names && addresses->size() > 1 && addresses->size() < names->size()) {
      refuse(line.origin, pair.key,
             "it has " + std::to_string(addresses->size()) + " entries for " +
                 std::to_string(names->size()) + " nodes");
    }
  }

  void check_partition_line(const ConfLine& line) {
    const std::string& name = line.pairs[0].value;
    if (equals_ignoring_case(name, "DEFAULT")) return;
    const auto [earlier, added] = partitions_.try_emplace(name, line.origin);
    if (added) return;
    refuse(line.origin, "PartitionName",
           "the partition " + quote(name) + " is defined twice, first in " +
               printable(earlier->second.file) + " line " + std::to_string(earlier->second.line) +
               "; join the two lines");
  }

  void check_partition(const ConfPartition& partition) {
    const auto check = [&](const std::string& key, bool sound, const std::string& choices) {
      const std::string_view value = partition.value(key);
      if (!value.empty() && !sound)
        refuse(partition.origin, key, quote(value) + " is not " + choices);
    };
    check("State", is_one_of(partition.value("State"), "up* down* drain* inactive*"),
          "UP, DOWN, DRAIN or INACTIVE");
    check("OverSubscribe",
          is_one_of(partition.value("OverSubscribe"), "no exclusive yes yes:* force force:*"),
          "NO, EXCLUSIVE, YES or FORCE");
    check("SelectTypeParameters",
          is_one_of(partition.value("SelectTypeParameters"), "cr_core* cr_socket*"),
          "CR_Core or CR_Socket, with or without _Memory");
    check("PreemptMode", is_preempt_mode(partition.value("PreemptMode")),
          "OFF, CANCEL, REQUEUE or SUSPEND");
    check("DefaultTime", parse_conf_time(partition.value("DefaultTime")).has_value(),
          "a time such as 60, 12:00:00 or 2-0");
    check_weights(partition.billing_weights, partition.origin, "TRESBillingWeights");
    if (conf_.whole && conf_.nodes.empty() && conf_.future_nodes.empty() && conf_.errors.empty() &&
        !last_.contains("nodeset") && !partition.node_list.empty() &&
        !is_one_of(trim(partition.node_list), "all feature{*") &&
        !trim(partition.node_list).empty()) {
      refuse(partition.origin, "PartitionName",
             "no NodeName line defines " + quote(partition.node_list));
    }
  }

  // Slurm takes a space for part of the name beside it, or for a number's unit.
  void check_weights(std::string_view weights, const Origin& origin, const std::string& key) {
    for (std::string_view rest = weights; !rest.empty();) {
      const std::string_view item = rest.substr(0, rest.find(','));
      rest.remove_prefix(std::min(item.size() + 1, rest.size()));
      const std::string_view name = item.substr(0, item.find('='));
      const std::string_view last_word = trim(item.substr(name.size() + (name == item ? 0 : 1)));
      const auto space = last_word.find_first_of(" \t");
      const std::string_view number = last_word.substr(0, space);
      const bool space_follows = space != std::string_view::npos || item != trim(item);
      if (name == trim(name) && !(space_follows && parse_number(number))) continue;
      return refuse(origin, key, "Slurm cannot read " + quote(item) + "; remove the space");
    }
  }

  void check_selection() {
    const std::string& list = conf_.select_parameters;
    const std::size_t units =
        count_among(list, "cr_cpu cr_cpu_memory cr_core cr_core_memory cr_socket cr_socket_memory");
    for (const std::string_view word : split(list, ',')) {
      if (is_one_of(word,
                    "cr_cpu cr_cpu_memory cr_core cr_core_memory cr_socket cr_socket_memory "
                    "cr_memory cr_one_task_per_core cr_core_default_dist_block cr_lln "
                    "cr_pack_nodes cr_no_dist_topo_block other_cons_res other_cons_tres "
                    "ll_shared_gres multiple_sharing_gres_pj enforce_binding_gres "
                    "one_task_per_sharing_gres")) {
        continue;
      }
      return refuse("SelectTypeParameters", quote(word) + " is not one of its words");
    }
    if (units + count_among(list, "cr_memory") > 1) {
      refuse("SelectTypeParameters",
             "it names more than one resource, such as CR_Core and CR_Memory; "
             "for both, write CR_Core_Memory");
    } else if (units == 0 && !list.empty() &&
               is_one_of(conf_.value("SelectType"), "select/cons_*")) {
      refuse("SelectTypeParameters",
             std::string(conf_.value("SelectType")) +
                 " needs CR_CPU, CR_Core or CR_Socket, with or without _Memory");
    }
  }

  void check_preemption() {
    const std::string_view mode = conf_.value("PreemptMode");
    const std::string_view type = conf_.value("PreemptType");
    const bool preempts = count_among(mode, "cancel requeue on suspend") > 0;
    if (!is_preempt_mode(mode)) {
      refuse("PreemptMode", quote(mode) + " is not OFF, CANCEL, REQUEUE or SUSPEND,GANG");
    } else if (is_one_of(mode, "suspend on")) {
      refuse("PreemptMode", "SUSPEND needs GANG too");
    } else if (preempts && (type.empty() || type == "preempt/none")) {
      refuse("PreemptMode", quote(mode) + " needs a PreemptType");
    } else if (!preempts && count_among(mode, "within priority") == 0 &&
               (type == "preempt/qos" || type == "preempt/partition_prio")) {
      refuse("PreemptType", quote(type) + " needs a PreemptMode other than OFF");
    }
  }

  void check_tres() {
    for (const std::string_view name : split(conf_.value("AccountingStorageTRES"), ',')) {
      if (is_one_of(name,
                    "cpu mem energy node billing vmem pages bb/* gres/* license/* fs/* ic/*")) {
        continue;
      }
      return refuse("AccountingStorageTRES",
                    quote(name) + " is not a kind of TRES; a GPU, for one, is gres/gpu");
    }
    // Our plugin reads this one itself, and takes spaces.
    if (conf_.priority_type == "priority/multifactor" && last_.contains("priorityweighttres")) {
      check_weights(conf_.settings.tres_weights, last_["priorityweighttres"], "PriorityWeightTRES");
    }
  }

  void check_whole() {
    // A line that could not be read may hold what seems to be missing.
    if (!conf_.errors.empty()) return;
    const Origin file{conf_.text->path, 0};
    if (conf_.cluster_name.empty()) refuse(file, "ClusterName", "Slurm needs one");
    if (conf_.partitions.empty() && release_ == kOldestRelease) {
      refuse(file, "PartitionName", "Slurm " + release_->text() + " needs at least one");
    }
  }

  const SlurmConf& conf_;
  std::optional<SlurmRelease> release_;
  std::map<std::string, Origin> last_;  // where each key in lower case last starts a line
  std::map<std::string, Origin> partitions_;
  std::vector<Finding> found_;
};

}  // namespace

std::vector<Finding> broken_rules(const SlurmConf& conf, std::optional<SlurmRelease> release) {
  return Rules(conf, release).broken();
}

std::optional<Finding> tres_without_database(const SlurmConf& conf) {
  const std::size_t own = default_tres().size();
  if (!conf.whole || conf.has_database() || conf.tres.size() <= own) return std::nullopt;
  return conf.about("AccountingStorageTRES",
                    "slurmctld does not start with " + quote(conf.tres[own]) +
                        " unless AccountingStorageType is accounting_storage/slurmdbd");
}

}  // namespace priority::inline io
