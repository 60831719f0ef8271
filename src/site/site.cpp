// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/site.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "priority/text.h"

namespace priority::site {
namespace {

double total_of(const std::string& tres, const std::vector<ConfNode>& nodes,
                const std::vector<std::size_t>& members) {
  std::uint64_t total = 0;
  for (const std::size_t at : members) {
    const ConfNode& node = nodes[at];
    if (tres == "cpu" || tres == "billing") total += node.cpus;
    if (tres == "mem") total += node.memory + node.system_memory;
    if (tres == "node") ++total;
    for (const auto& [name, count] : node.gres) total += name == tres ? count : 0;
  }
  return static_cast<double>(total);
}

// Flags=Relative means percentages of the QOS's partition, or with none of the whole cluster.
void make_absolute(const Site& site, const Qos& qos, AccountRules& rules) {
  std::vector<std::size_t> members(site.conf.nodes.size());
  std::iota(members.begin(), members.end(), 0);
  double billing = 0;
  for (const Partition& partition : site.cluster.partitions) {
    if (partition.qos != qos.id) continue;
    members = site.conf.partitions[&partition - site.cluster.partitions.data()].nodes;
    if (partition.tres.size() > kBilling) billing = tres_amount(partition.tres[kBilling]);
  }
  std::vector<Limit> absolute;
  for (Limit limit : rules.limits) {
    if (limit.counts_tres()) {
      const std::string& name = site.tres[limit.tres];
      const bool billed = limit.tres == kBilling && billing > 0;
      const double total = billed ? billing : total_of(name, site.conf.nodes, members);
      if (total == 0) {
        rules.unread["relative " + limit.name(true)] = name;
        continue;
      }
      limit.value = std::floor(limit.value * total / 100);
    }
    absolute.push_back(limit);
  }
  rules.limits = std::move(absolute);
  rules.relative = false;
}

}  // namespace

Preemption preemption_in(std::string_view type) {
  if (mentions(type, "qos")) return Preemption::kByQos;
  return mentions(type, "partition_prio") ? Preemption::kByPartition : Preemption::kNone;
}

void Site::use(SlurmConf written) {
  conf = std::move(written);
  const std::string_view enforce = conf.value("AccountingStorageEnforce");
  safe_limits = mentions(enforce, "safe") || mentions(enforce, "all");
  // A fragment that does not say is taken to enforce them.
  enforces_limits = safe_limits || mentions(enforce, "limits") ||
                    (enforce.empty() && conf.value("SlurmctldHost").empty() && !conf.whole);
  preemption = preemption_in(conf.value("PreemptType"));
  preempt_mode = conf.value("PreemptMode");
  link_partition_qos();
  for (std::size_t at = 0; at < qos_rules.size(); ++at) {
    if (qos_rules[at].relative) make_absolute(*this, cluster.qos[at], qos_rules[at]);
  }
}

void Site::link_partition_qos() {
  for (std::size_t at = 0; at < conf.partitions.size(); ++at) {
    for (const Qos& qos : cluster.qos) {
      if (equals_ignoring_case(qos.name, conf.partitions[at].qos))
        cluster.partitions[at].qos = qos.id;
    }
  }
}

void Site::add_association(Association association, AccountRules rules) {
  positions_.insert(association.id, static_cast<std::uint32_t>(association_rules.size()));
  accounting.associations.push_back(std::move(association));
  association_rules.push_back(std::move(rules));
}

const AccountRules& Site::rules_of_qos(std::size_t at) const {
  static const AccountRules none;
  return at < qos_rules.size() ? qos_rules[at] : none;
}

}  // namespace priority::site
