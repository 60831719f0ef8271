// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "core/scoring/scored_row.h"
#include "priority/snapshot.h"

namespace priority {

/// Reads one input for one row of a job. The expressions in variables.inc are written in its terms.
struct Snapshot::Reader {
  const Snapshot& snapshot;
  const Input& input;
  const ScoredRow& subject;
  const Job& job = subject.job;
  const Placement& row = subject.row;
  /// The association's position. It is in the tree for a variable of Scope::kAssociation.
  const std::uint32_t at = subject.at;
  /// For such a variable: the main ledger's, or that of the one that the input names.
  const Balance* balance = nullptr;

  /// `variable` is the input's.
  [[nodiscard]] double number(Variable variable);
  [[nodiscard]] std::string_view text_of(const Text& text) const;

  [[nodiscard]] double factor(Column column) const {
    return snapshot.default_factor(column, subject);
  }
  [[nodiscard]] double billing() const;
  [[nodiscard]] double usage_factor() const {
    if (subject.rate != nullptr) return subject.rate->usage_factor;
    return row.qos != nullptr ? row.qos->usage_factor : 1;
  }
  [[nodiscard]] LocalTime clock() const {
    if (subject.present != nullptr) return subject.present->clock;
    return subject.rate != nullptr ? local_time(subject.now) : snapshot.clock_;
  }
  [[nodiscard]] const Running& running() const {
    return subject.present != nullptr ? subject.present->running : snapshot.running_;
  }
  [[nodiscard]] double rank_in(Group group) const {
    return snapshot.queue_.rank(group, snapshot.group_of(group, subject), job.submit, job.id);
  }

  // Usage and shares. `of` is a position.
  [[nodiscard]] const Tree& tree() const { return snapshot.tree(); }
  [[nodiscard]] std::uint32_t account() const { return tree().account_of(at); }
  [[nodiscard]] const FairShares& under(Algorithm algorithm) const {
    return balance->algorithms[static_cast<std::size_t>(algorithm)];
  }
  [[nodiscard]] double usage(std::uint32_t of) const {
    return (input.ledger.previous ? balance->previous : balance->totals)[of];
  }
  [[nodiscard]] double part_of_usage(std::uint32_t of) const {
    return usage(0) > 0 ? usage(of) / usage(0) : 0;
  }
  /// With the shares that count in the ledger.
  [[nodiscard]] const Tree::Node& node(std::uint32_t of) const;
  [[nodiscard]] double account_level_fs() const;
  /// From a list by Tree::Node::user.
  [[nodiscard]] double of_user(const std::vector<double>& values) const {
    return tree().node(at).is_user() ? values[tree().node(at).user] : 0;
  }

  // Grants: a value of the holder that has least left.
  template <class Value>
  [[nodiscard]] double of_grants(const Value& value) const {
    const GrantBalances* grants = snapshot.grants(input.ledger.index);
    const GrantBalance* least =
        grants != nullptr && at != kNoIndex ? grants->tightest(tree()[at].id) : nullptr;
    return least != nullptr ? value(*least) : kMissing;
  }
  [[nodiscard]] double grant_day(Day GrantBalance::*day) const {
    return of_grants([&](const GrantBalance& least) {
      return least.in_force() ? start_of(least.*day) : kMissing;
    });
  }

  // Names.
  [[nodiscard]] std::string_view user_name() const {
    return job.user.empty() && at != kNoIndex ? tree()[at].user : job.user;
  }
  [[nodiscard]] std::string_view account_name() const {
    return job.account.empty() && at != kNoIndex ? tree()[at].account : job.account;
  }
  template <class Named>
  static std::string_view name_of(const Named* named) {
    return named != nullptr ? named->name : std::string_view();
  }

  // Tests of the input's sides: 1, 0, or missing if either is an empty cell.
  [[nodiscard]] double sides_are_equal() const;
  [[nodiscard]] double account_is_under() const;
  [[nodiscard]] double list_has() const;

  // Tables. `Cell` is double or std::string_view, and `slot` is the column's among those of its
  // type.
  template <class Cell>
  [[nodiscard]] Cell account_cell(const std::string& column, std::uint32_t slot) const;
  template <class Cell>
  [[nodiscard]] Cell user_cell(const std::string& column, std::uint32_t slot) const;
  template <class Cell>
  [[nodiscard]] Cell partition_cell(const std::string& column) const;
  template <class Cell>
  [[nodiscard]] Cell qos_cell(const std::string& column) const;

  /// False if the job has no association, or the ledger's usage was not given.
  [[nodiscard]] bool find_balance() {
    balance = input.ledger.index == kNoIndex ? &snapshot.main_ : named_balance();
    return at != kNoIndex && balance != nullptr;
  }
  [[nodiscard]] const Balance* named_balance() const;
  template <class Test>
  [[nodiscard]] double test_sides(const Test& test) const;
};

}  // namespace priority
