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

  /// `variable` is the input's.
  [[nodiscard]] double number(Variable variable) const;
  [[nodiscard]] std::string_view text_of(const Text& text) const;

  [[nodiscard]] double factor(Column column) const {
    return snapshot.default_factor(column, subject);
  }
  [[nodiscard]] double billing() const;

  // Usage and shares. `of` is a position.
  [[nodiscard]] const Tree& tree() const { return snapshot.tree(); }
  [[nodiscard]] std::uint32_t account() const { return tree().account_of(at); }
  [[nodiscard]] const FairShares& under(Algorithm algorithm) const {
    return snapshot.algorithms_[static_cast<std::size_t>(algorithm)];
  }
  [[nodiscard]] double usage(std::uint32_t of) const { return snapshot.totals_[of]; }
  [[nodiscard]] double part_of_usage(std::uint32_t of) const {
    return usage(0) > 0 ? usage(of) / usage(0) : 0;
  }
  [[nodiscard]] double part_of_shares(std::uint32_t of) const {
    return tree().node(of).cluster_shares;
  }
  /// From a list by Tree::Node::user.
  [[nodiscard]] double of_user(const std::vector<double>& values) const {
    return tree().node(at).is_user() ? values[tree().node(at).user] : 0;
  }

  // Names and tables.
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
  [[nodiscard]] double sides_are_equal() const;
  [[nodiscard]] double account_cell() const;
  [[nodiscard]] double user_cell() const;
};

}  // namespace priority
