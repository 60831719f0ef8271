// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "priority/ledger.h"
#include "priority/snapshot.h"

namespace priority {

/// What a ledger's `charge` and `per` may read of a job, beyond the Rate of its run.
struct RunDetails {
  std::string partition;
  std::string user;  ///< these two count only where the association does not give them
  std::string account;
  std::string reservation;
  std::string wckey;
  double time_limit = 0;  ///< as in Job
  Time deadline = 0;
  std::uint32_t restarts = 0;
  std::int32_t site_factor = 0;
  bool interactive = false;
  bool in_array = false;
  /// For a run that is made up: what it costs in each of Parameters::ledgers, whatever their
  /// `charge`. A ledger whose price is missing leaves it out.
  std::vector<double> prices;
};

struct DetailedRun {
  Run run;
  RunDetails details;
};

/// One `[ledger]` of the policy file, or one that was dropped from it lately.
struct NamedLedger {
  /// By partition. The one named "" has what was charged without `per = partition`.
  using Books = std::map<std::string, Ledger>;

  std::string name;
  Time half_life = 0;
  Time window = 0;
  ResetPeriod reset = ResetPeriod::kNone;
  Time dropped = 0;         ///< when it left the policy; 0 if it is in it
  Time since = 0;           ///< when it was made or last reset; nothing earlier is in `books`
  Time last_reset = 0;      ///< periods count from here
  Time previous_since = 0;  ///< `previous` runs from then until `since`; 0 before any reset
  Books books{};
  Books previous{};
};

/// The book for a partition, of this period or the one before; made, as of `now`, if need be.
Ledger& open_book(NamedLedger& ledger, bool previous, const std::string& partition, Time now);

/// The named ledgers. Each is made of plain Ledgers with no TRES, in which a run's billing is its
/// `charge`, so they are exact in the same ways. Not thread-safe; copyable.
class NamedLedgers {
 public:
  static constexpr Time kDroppedKeptFor = 30 * kDay;

  NamedLedgers() = default;
  explicit NamedLedgers(std::vector<NamedLedger> ledgers) : ledgers_(std::move(ledgers)) {}

  /// Takes up the ledgers of the context's policy, decays and resets them as of `now`, and charges
  /// what is new in `runs`, in which each job's sightings are in order. As with Ledger::advance(),
  /// a run may be left out until later. `kind` says whose ids the context's tree has.
  void advance(const Context& context, Holder::Kind kind, std::span<const DetailedRun> runs,
               Time now);

  /// Decays and resets them, under the rules that they have, if `now` is later than they are.
  void catch_up(Time now);

  /// Notes who inherits each row that was made since the last advance().
  void find_heirs() {
    if (tree_) set_tree(*tree_);
  }

  /// As Ledger::forget_runs().
  void forget_runs(const std::function<bool(std::uint32_t job_id)>& gone);

  /// For Usage::named. A ledger that is not here yet has no usage.
  [[nodiscard]] std::vector<LedgerUsage> usage(const Policy& policy, const Tree& tree,
                                               Holder::Kind kind) const;

  /// Whether any of them has seen this run.
  [[nodiscard]] bool knows(const Run& run) const;

  [[nodiscard]] bool empty() const { return ledgers_.empty(); }
  [[nodiscard]] const std::vector<NamedLedger>& all() const { return ledgers_; }
  /// For saving: see Ledger::mark_saved().
  std::vector<NamedLedger>& all() { return ledgers_; }

 private:
  void take_rules(const Policy& policy, Time now);
  void set_tree(const Tree& tree);
  [[nodiscard]] std::size_t rows() const;
  [[nodiscard]] Holder heir_of(Holder holder, const Tree& tree) const;

  std::vector<NamedLedger> ledgers_;
  std::shared_ptr<const Tree> tree_;  // of the last advance()
};

/// The tree with the shares that count in a ledger. Positions stay as they are.
Tree tree_of_ledger(const LedgerRule& rule, const Tree& tree, const Tables& tables);

}  // namespace priority
