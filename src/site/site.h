// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/conf/slurm_conf.h"
#include "io/conf/topology_conf.h"
#include "priority/id_index.h"
#include "priority/trace.h"
#include "site/limit.h"

namespace priority::site {

struct Reservation {
  std::string name;
  Time start = 0;
  Time end = 0;
  std::vector<std::size_t> nodes;  ///< positions in SlurmConf::nodes, ascending
  std::uint64_t cpus = 0;          ///< if it has only some cores of its nodes; otherwise 0
  bool maintenance = false;
  bool flex = false;      ///< its jobs may also run outside it
  bool magnetic = false;  ///< it takes in jobs that do not name it
  /// Who may use it, as Slurm lists them: empty for anyone, and `-name` for anyone else.
  std::string users{};
  std::string accounts{};
};

enum class Preemption : std::uint8_t { kNone, kByQos, kByPartition };

/// A cluster without its jobs. It is filled from files or from the running controller.
struct Site {
  SlurmConf conf;   ///< the settings, the nodes and the partitions
  Cluster cluster;  ///< the totals, the QOS, and the partitions in the order of `conf`'s
  Accounting accounting;
  /// In the order of the associations and of the QOS. Either may be shorter than its list.
  std::vector<AccountRules> association_rules;
  std::vector<AccountRules> qos_rules;
  TresNames tres = default_tres();   ///< those that limits name
  std::vector<double> sshare_usage;  ///< each user association's RawUsage, if a file gave any
  LeafSwitches leaves;
  std::vector<Reservation> reservations;  ///< by start

  bool enforces_limits = false;
  bool safe_limits = false;  ///< a job starts only if it can finish within every budget
  Preemption preemption = Preemption::kNone;
  std::string preempt_mode;  ///< the cluster's PreemptMode

  /// Takes `written` as `conf`, and works out what follows from it. The partitions and the QOS of
  /// `cluster` must be there already.
  void use(SlurmConf written);

  /// Gives each of `cluster`'s partitions the QOS that `conf` names for it.
  void link_partition_qos();

  void add_association(Association association, AccountRules rules);

  /// The position of an association that add_association() added, or kNoIndex.
  [[nodiscard]] std::uint32_t position_of(std::uint32_t id) const { return positions_.find(id); }

  /// By position. A QOS that is not described has no rules.
  [[nodiscard]] const AccountRules& rules_of_qos(std::size_t at) const;

 private:
  IdIndex positions_;
};

/// From the value of PreemptType.
Preemption preemption_in(std::string_view type);

}  // namespace priority::site
