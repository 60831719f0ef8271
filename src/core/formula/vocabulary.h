// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "priority/formula.h"

namespace priority {

/// A formula as it was written: its Op::kLet steps name positions in Vocabulary::lets.
struct FormulaBody {
  std::vector<Formula::Step> steps;
  std::vector<Input> inputs;

  /// Adds a step that reads the input. `input.text` must tell different inputs apart.
  /// Returns false if there are too many.
  bool read(const Input& input);
};

/// The names that a policy adds to the language, and what its formulas have in common.
struct Vocabulary {
  struct LetName {
    std::string name;
    FormulaBody body;
  };
  struct LedgerName {
    std::string name;
    bool resets = false;
    Needs needs;  ///< of whatever reads it
  };

  std::vector<LetName> lets;
  std::vector<std::string> later_lets;  ///< those that may not be used yet
  std::vector<LedgerName> ledgers;
  /// The argument of each distinct total over the queue, by the total's text.
  std::map<std::string, std::shared_ptr<Formula>> totals;

  /// A formula that stands by itself: it works out each `let` that it needs, once, and then the
  /// body. Throws FormulaError if that is too long.
  [[nodiscard]] Formula link(std::string text, const FormulaBody& body) const;
};

/// Where a byte of a formula is in the policy file. Null for a formula from elsewhere.
using Locator = std::function<FilePlace(std::size_t offset)>;

/// These throw FormulaError.
FormulaBody parse_body(std::string_view text, Vocabulary& vocabulary, const Locator& locate);
Formula parse_formula(std::string_view text, Vocabulary& vocabulary, const Locator& locate);

/// The text on one line: a line break and the spaces round it become one space.
std::string on_one_line(std::string_view text);

}  // namespace priority
