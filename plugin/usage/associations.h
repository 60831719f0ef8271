// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "control/run_minutes.h"
#include "control/usage/bookkeeper.h"
#include "plugin/usage/counters.h"
#include "priority/snapshot.h"

namespace priority::plugin {

/// Carries the account tree and usage between Slurm's association records and the books, a slice of
/// the records for each hold of their lock.
///
/// Slurm's counters stay the record, and the books are a copy that is worked on without a lock.
/// Whatever else changes a counter, such as `sacctmgr ... set RawUsage=0`, shows as a difference
/// between the two. Only the worker uses this class.
class Associations {
 public:
  using Found = Bookkeeper::FoundCounters;

  /// Reads the tree, and returns the counters that differ from the books'; the first time, all.
  /// Nothing if Slurm has no associations, as when slurmdbd has not answered yet.
  std::optional<std::vector<Found>> read(const Books& books, const Cluster& cluster,
                                         ShareSource source);

  [[nodiscard]] const std::shared_ptr<const Tree>& tree() const { return tree_; }

  enum class Written : std::uint8_t {
    kAll,
    kSome,  ///< an association changed since read(), and was left as it is
    kNone,  ///< the TRES changed
  };
  /// Stores usage and, where given, sshare's columns and the run-minutes. `sums` become what it
  /// leaves.
  Written write(const Books& books, const Snapshot* snapshot, RunMinutes* run_minutes,
                CounterSums& sums);

 private:
  // What one association or QOS was last known to hold, in the order of Slurm's lists.
  struct Seen {
    Holder holder;
    double raw = 0;
    double wall = 0;
    const void* usage = nullptr;  // these two are only ever prefetched
    const void* tres = nullptr;
  };

  bool list_records(std::size_t count, std::size_t visited, std::size_t end);
  template <class Visit>
  bool in_slices(AssociationLock::Levels levels, Visit visit);
  [[nodiscard]] bool is_in_tree(const slurmdb_assoc_rec_t& record) const;
  void compare(const Book& main, const slurmdb_assoc_rec_t& record);
  void note(const Book& book, const Seen& seen, std::span<const long double> tres, double subtree);
  void total(const Book& main);
  std::span<const double> counters_for(const Book& book, Holder holder, double raw, double wall);
  void write_record(const Book& main, const Snapshot* snapshot, slurmdb_assoc_rec_t& record);

  std::shared_ptr<const Tree> tree_ = std::make_shared<Tree>();
  std::vector<slurmdb_assoc_rec_t*> records_;  // good only under the lock
  std::vector<Seen> seen_;
  std::vector<Found> found_;
  std::vector<std::uint32_t> account_slot_;  // by position
  std::vector<double> account_totals_;
  std::size_t next_seen_ = 0;
  bool wrote_all_ = true;
  bool compare_all_ = true;  // at first, TRES usage may differ where the totals agree
};

}  // namespace priority::plugin
