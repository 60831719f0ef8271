// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "control/balance_copies.h"
#include "io/state/published.h"
#include "plugin/slurm/compat.h"
#include "priority/cluster.h"
#include "priority/id_index.h"
#include "priority/settings.h"

// Copies of slurm.conf, and of the partitions, nodes and QOS as they are now.
namespace priority::plugin {

struct Configuration {
  Settings settings;
  TresNames tres;
  std::string state_folder;
  std::string conf_folder;  ///< where a policy's relative paths start
  std::string cluster_name;
  Withheld withheld;  ///< by PrivateData
  Time min_job_age = 0;
  bool with_database = false;
  bool enforces_limits = false;  ///< only then does Slurm report a job's end
  bool enforces_associations = false;
};

/// Needs the configuration read lock, and the TRES read lock.
Configuration read_configuration();

/// Needs the partition and QOS read locks. An entry point may lack the lock to count the `nodes`,
/// so it passes the snapshot's.
std::shared_ptr<const Cluster> read_cluster(const TresNames& tres, std::uint32_t nodes);

/// Who may see which balances under PrivateData. With no slurmdbd they are the `tree`'s users. It
/// takes the user lock itself.
std::shared_ptr<const BalanceReaders> read_balance_readers(const Tree& tree, bool with_database);

/// Finds a job's partitions and QOS in a Cluster without touching Slurm's records of them.
class ClusterIndex {
 public:
  explicit ClusterIndex(std::shared_ptr<const Cluster> cluster);

  /// Slurm may reallocate its partitions, so call this each time that their lock is taken.
  void refresh();

  /// Null for what the Cluster lacks.
  [[nodiscard]] const Partition* partition(const part_record_t* record) const {
    if (partitions_.empty()) return nullptr;
    // A binary search with no branch to mispredict: jobs come in no order of partition.
    const auto* at = partitions_.data();
    for (std::size_t left = partitions_.size(); left > 1; left -= left / 2) {
      at += static_cast<std::size_t>(at[left / 2].first <= record) * (left / 2);
    }
    return at->first == record ? at->second : nullptr;
  }
  [[nodiscard]] const Qos* qos(std::uint32_t id) const {
    const std::uint32_t at = qos_.find(id);
    return at == kNoIndex ? nullptr : &cluster_->qos[at];
  }

  [[nodiscard]] const std::shared_ptr<const Cluster>& cluster() const { return cluster_; }

  /// Where the lookups read, to prefetch.
  [[nodiscard]] std::array<const void*, 3> tables() const {
    return {partitions_.data(), qos_.table(), &cluster_->qos};
  }

 private:
  std::shared_ptr<const Cluster> cluster_;
  std::vector<std::pair<const part_record_t*, const Partition*>> partitions_;  // sorted
  IdIndex qos_;
};

}  // namespace priority::plugin
