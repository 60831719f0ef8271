// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "cli/standings.h"

// The words and numbers of `spolicy explain`.
namespace priority {

/// One of sprio's columns for one row.
struct Term {
  struct Value {
    std::string name;
    double value = kMissing;
    bool hidden = false;
    std::string shown;
  };
  std::string name;
  double points = 0;  ///< as it adds to the priority; missing if unknown
  double weight = kMissing;
  std::string formula;
  std::vector<Value> inputs;
};

/// The columns that have a weight, a formula or a value.
std::vector<Term> terms_of(const LiveComparison& situation, const RankedQueue& standings,
                           std::uint32_t row);

/// Sentences on the row's state and place, and on whatever outranks priority.
std::vector<std::string> remarks_on(const LiveComparison& situation, const RankedQueue& standings,
                                    std::uint32_t row);

/// Why the scheduler takes one row before another.
struct Separation {
  std::optional<std::uint32_t> first;  ///< the row; none if that cannot be told
  /// `state`, `reservation`, `tier`, `admin`, a column, `submit_time` or `job_id`
  std::string decided_by;
  std::vector<std::string> sentences;
  /// Where fair share differs: the account under which they part, and each one's branch of it.
  std::string parting_account;
  std::vector<std::string> branches;
};

Separation compare_rows(const LiveComparison& situation, const RankedQueue& standings,
                        std::uint32_t a, std::uint32_t b);

}  // namespace priority
