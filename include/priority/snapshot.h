// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "priority/calendar.h"
#include "priority/cluster.h"
#include "priority/fairshare.h"
#include "priority/job.h"
#include "priority/policy.h"
#include "priority/queue_totals.h"
#include "priority/table.h"
#include "priority/tree.h"
#include "priority/usage.h"

namespace priority {

/// What seldom changes between recalculations. Only the tables and the nodes may be null.
struct Context {
  std::shared_ptr<const Policy> policy;
  std::shared_ptr<const Cluster> cluster;
  std::shared_ptr<const Tree> tree;  ///< built with the policy's ShareSource
  Tables tables;
  /// Where it is null or lacks a partition, a job's cost goes by its request.
  std::shared_ptr<const NodeRanges> nodes{};
};

/// An association's row in sshare.
struct Standing {
  double usage = 0;  ///< with its children's; inside the window, if any
  double norm_usage = 0;
  double norm_shares = 0;  ///< of its level under Fair Tree, otherwise of the cluster
  double effective_usage = 0;
  double level_fs = kMissing;  ///< missing unless Fair Tree is in force or a formula reads it
  /// The `fairshare` formula's value if that reads nothing of the job, otherwise the algorithm's.
  double fairshare = 0;
};

/// How one column of one row came about.
struct Explanation {
  struct Value {
    std::string name;
    double value = 0;  ///< may be missing or infinite
  };
  std::string formula;  ///< `age_factor` and so on where the policy has none
  double result = 0;    ///< before bounds and weight; may be missing
  std::vector<Value> inputs;
  std::vector<Value> lets{};  ///< those that the formula uses, in the order of the policy file
};

/// Shares and group totals at one moment, ready to score jobs.
///
/// Any number of threads may call the const members. admit(), withdraw() and seal() change only
/// the group totals: they do nothing unless Policy::reads_queue(), and then need the object alone.
class Snapshot {
 public:
  class Batch;

  /// Starts with an empty queue: admit() each job, then seal(). prepare() does all three.
  Snapshot(Context context, const Usage& usage, Time now);

  void reserve(std::size_t jobs) { queue_.reserve(jobs); }

  /// Counts a job in the group totals, in place of what it counted for before.
  /// One that is not eligible is withdrawn.
  void admit(const Job& job, Time now);
  void withdraw(std::uint32_t job_id);

  /// Ends the first filling of the queue. Until then ranks are not valid.
  void seal();

  /// The columns of one row. A job that was not admitted counts in its own totals all the same.
  [[nodiscard]] Score score(const Job& job, const Placement& row, Time now) const;
  [[nodiscard]] Score score(const Job& job, const Placement& row) const {
    return score(job, row, now_);
  }

  /// The weighted column of one TRES. Score::tres is the sum of these.
  [[nodiscard]] double tres_column(const Job& job, const Placement& row,
                                   const Policy::TresWeight& weight) const;

  [[nodiscard]] Explanation explain(const Job& job, const Placement& row, Column column) const;

  /// The most that the job can cost in one of Parameters::ledgers, in units times seconds. It is
  /// missing if the job has no price, and infinite if it has one but no time limit.
  [[nodiscard]] double cost(std::size_t ledger, const Job& job, const Placement& row) const;
  [[nodiscard]] bool applies(const SiteRule& rule, const Job& job, const Placement& row) const;
  /// Null if that ledger keeps no grants, or they were not given.
  [[nodiscard]] const GrantBalances* grants(std::size_t ledger) const {
    return named_[ledger].grants.get();
  }

  /// `at` is a position in the tree.
  [[nodiscard]] Standing standing(std::uint32_t at) const;

  /// A table's value for an association, with an account inheriting from its ancestors.
  [[nodiscard]] double account_value(std::uint32_t at, std::string_view column) const;

  /// What score() reads for the jobs of the association at `at`, to prefetch.
  [[nodiscard]] const void* factors_of(std::uint32_t at) const {
    return at == kNoIndex ? nullptr : shared_.data() + at * shared_count_;
  }

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const Policy& policy() const { return *context_.policy; }
  [[nodiscard]] const Tree& tree() const { return *context_.tree; }
  [[nodiscard]] Time time() const { return now_; }

 private:
  struct ScoredRow;
  struct Reader;
  friend class Pricer;
  friend class Admission;

  // What one account of usage means for each position.
  struct Balance {
    std::vector<double> totals;
    std::vector<double> previous;
    // The same two by Tree::Node::user, if a formula reads them.
    std::vector<double> by_user;
    std::vector<double> previous_by_user;
    std::array<FairShares, 3> algorithms;  // by Algorithm; only those that are needed are filled

    Balance() = default;
    Balance(const Tree& tree, std::span<const double> own, Needs needs, double dampening);
  };
  struct NamedBalances {
    std::unordered_map<std::string, Balance> by_partition;  // as in LedgerUsage
    std::vector<Tree::Node> nodes;                          // empty if the tree's shares count
    std::shared_ptr<const GrantBalances> grants;
  };
  struct Running {
    struct Sums {
      std::vector<double> by_user;
      std::vector<double> by_subtree;
    };
    Sums billing;
    Sums jobs;
  };
  // What a start is judged by that cannot wait for the next snapshot.
  struct Present {
    LocalTime clock;
    Running running;
  };
  // The columns that formulas read, each by position.
  template <class Cell>
  struct Cells {
    std::vector<std::vector<Cell>> accounts;
    std::vector<std::vector<Cell>> users;
  };

  // For a ledger's `charge`, which reads no usage.
  struct TablesOnly {};
  Snapshot(Context context, TablesOnly);

  void compute_shares(const Usage& usage);
  void compute_named(const Usage& usage);
  void compute_running(const Usage& usage);
  void look_up_tables();
  void compute_shared_factors();
  [[nodiscard]] const FairShares& in_force() const;

  [[nodiscard]] QueueTotals::Key group_of(Group group, const ScoredRow& subject) const;
  static bool counts_in_totals(const Job& job) { return job.eligible && !job.placements.empty(); }
  void enter(const ScoredRow& subject);
  void add_to_total(std::size_t slot, const ScoredRow& subject);
  void add_further_partitions(const ScoredRow& first);

  [[nodiscard]] bool shares_factors(const ScoredRow& subject) const;
  [[nodiscard]] double shared_factor(Column column, std::uint32_t at) const {
    return shared_[at * shared_count_ + static_cast<std::size_t>(shared_slot_[column])];
  }
  [[nodiscard]] double default_factor(Column column, const ScoredRow& subject) const;
  void set_columns(ScoredRow& subject, Score& score) const;

  // Defined in grants/cost.cpp.
  [[nodiscard]] double rate(const LedgerRule& ledger, const ScoredRow& subject) const;
  [[nodiscard]] double cost(std::size_t ledger, const ScoredRow& subject) const;
  [[nodiscard]] bool applies(const SiteRule& rule, const ScoredRow& subject) const;

  // Defined in variables.cpp.
  [[nodiscard]] double evaluate(const Formula& formula, const ScoredRow& subject) const;
  [[nodiscard]] double read(const Input& input, const ScoredRow& subject) const;
  void read(const Input& input, std::span<const ScoredRow> subjects,
            std::span<double> values) const;
  void read_fair_tree(const Input& input, std::span<const ScoredRow> subjects,
                      std::span<double> values) const;
  [[nodiscard]] double read_total(const Input& input, const ScoredRow& subject) const;

  // What scoring reads comes first, and close together.
  Context context_;
  Time now_;
  // Factors that all jobs of an association share: `shared_count_` of them for each position.
  std::vector<double> shared_;
  std::size_t shared_count_ = 0;
  std::array<std::int8_t, kColumns> shared_slot_{};
  bool has_formulas_ = false;

  LocalTime clock_;
  Balance main_;
  std::vector<NamedBalances> named_;
  std::vector<std::vector<double>> ledger_factors_;
  Running running_;
  std::tuple<Cells<double>, Cells<std::string_view>> cells_;
  QueueTotals queue_;
};

/// The tree with the shares that count in a ledger. Positions stay as they are.
Tree tree_of_ledger(const LedgerRule& rule, const Tree& tree, const Tables& tables,
                    const GrantBalances* grants);

/// A sealed snapshot of `queue` at `now`.
Snapshot prepare(Context context, const Usage& usage, std::span<const Job> queue, Time now);

}  // namespace priority
