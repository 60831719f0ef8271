// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "plugin/slurm/compat.h"
#include "priority/ledger.h"
#include "priority/snapshot.h"

namespace priority::plugin {

/// Carries the account tree and usage between Slurm's association records and the ledger.
///
/// Slurm's counters stay the record, and the ledger is a copy that is worked on without a lock.
/// Whatever else changes a counter, such as `sacctmgr ... set RawUsage=0`, shows as a difference
/// between the two. Only the worker uses this class.
class Associations {
 public:
  /// Whose usage is right where Slurm's and the ledger's differ.
  enum class Authority : std::uint8_t { kSlurm, kLedger };

  /// Reads the tree and brings the ledger's rows in line. Takes the association locks.
  /// Returns false if Slurm has no associations, as when slurmdbd has not answered yet.
  bool read(Ledger& ledger, const Cluster& cluster, ShareSource source, Authority authority);

  [[nodiscard]] const std::shared_ptr<const Tree>& tree() const { return tree_; }

  /// Adds up the ledger for write(), with no lock held.
  void total(const Ledger& ledger);

  enum class Written : std::uint8_t {
    kAll,
    kSome,  ///< an association changed since read(), and was left as it is
    kNone,  ///< the TRES changed
  };
  /// Stores usage and sshare's columns. Needs the association and QOS write locks, and TRES read.
  Written write(const Ledger& ledger, const Snapshot& snapshot);

 private:
  // What read() saw of one association or QOS, in the order of Slurm's lists.
  struct Seen {
    Holder holder;
    double raw = 0;
    double wall = 0;
    const void* usage = nullptr;  // these two are only ever prefetched
    const void* tres = nullptr;
  };
  struct Difference {
    Holder holder;
    std::vector<double> counters;
    double subtree = 0;  // for an account that has no usage of its own
  };

  void list_records();
  [[nodiscard]] bool is_in_tree(const slurmdb_assoc_rec_t& record) const;
  void note(Holder holder, const Ledger& ledger, double raw, double wall,
            std::span<const long double> tres, double subtree);

  std::shared_ptr<const Tree> tree_ = std::make_shared<Tree>();
  std::vector<slurmdb_assoc_rec_t*> records_;  // good only under the lock
  std::vector<Seen> seen_;
  std::vector<Difference> differences_;
  std::vector<std::uint32_t> account_slot_;  // by position
  std::vector<double> account_totals_;
  bool compare_all_ = true;  // at first, TRES usage may differ where the totals agree
};

/// Adds what Ledger::post() charged to Slurm's counters. Needs the association and QOS write
/// locks, and the TRES and user read locks.
void add_to_counters(const Ledger::Charge& charge);

/// Whether add_to_counters() can find the holder. Needs the same locks.
bool has_counters(Holder holder);

}  // namespace priority::plugin
