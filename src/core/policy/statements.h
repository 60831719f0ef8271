// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "priority/formula.h"

namespace priority {

/// One `key = value`, `let name = value` `[ledger name]` or `[rule name]`. Its views point into a
/// PolicyLines.
struct Statement {
  enum class Kind : std::uint8_t { kKey, kLet, kHeader };
  Kind kind = Kind::kKey;
  std::string_view name;   ///< as written
  std::string_view value;  ///< trimmed; it may run over several lines
  /// `ledger.name` or `rule.name`, in lower case: the one whose header it is, or follows.
  std::string section;
};

/// The text of a policy file, cut into statements. It knows the syntax and none of the keys.
class PolicyLines {
 public:
  /// `text` is UTF-8.
  explicit PolicyLines(std::string_view text);
  PolicyLines(const PolicyLines&) = delete;
  PolicyLines& operator=(const PolicyLines&) = delete;

  /// Throws FormulaError, with an offset in the text.
  [[nodiscard]] std::vector<Statement> statements() const;

  /// The text with spaces in place of its comments.
  [[nodiscard]] const std::string& code() const { return text_; }

  /// Where a view of a Statement starts in the text.
  [[nodiscard]] std::size_t offset_of(std::string_view part) const {
    return static_cast<std::size_t>(part.data() - text_.data());
  }
  [[nodiscard]] FilePlace place(std::size_t offset) const;

 private:
  [[nodiscard]] std::string_view line(std::size_t at) const;
  [[nodiscard]] Statement header(std::string_view written) const;
  [[nodiscard]] Statement assignment(std::string_view written) const;

  std::string text_;                 // with spaces for comments, so that offsets stay the same
  std::vector<std::size_t> starts_;  // of the lines
};

/// Whether a let, a ledger or a rule can have this name.
bool is_identifier(std::string_view name);

}  // namespace priority
