// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "analysis/ranked_queue.h"

// The words and numbers of `spolicy explain`.
namespace priority::cli {

/// One of sprio's columns for one row.
struct Term {
  struct Value {
    std::string name;
    double value = kMissing;
    bool hidden = false;
    std::string shown;
    std::string for_people{};  ///< where that differs
  };
  std::string name;
  double points = 0;  ///< as it adds to the priority; missing if unknown
  double weight = kMissing;
  std::string formula;
  std::vector<Value> inputs;
};

/// The columns that have a weight, a formula or a value.
std::vector<Term> terms_of(const Setup& setup, const RankedQueue& queue, std::uint32_t row);

}  // namespace priority::cli
