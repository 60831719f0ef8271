// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace priority {

inline constexpr std::size_t kWholeFormula = std::string_view::npos;

/// Thrown inside the parsers, and turned into a message before it leaves the core.
struct FormulaError {
  std::string cause;
  std::size_t offset = 0;  ///< in bytes from 0, or kWholeFormula
  std::string advice;      ///< empty, or starts with "; "

  [[nodiscard]] std::string message_in(std::string_view formula) const;
};

struct Token {
  enum class Kind : std::uint8_t { kEnd, kNumber, kName, kText, kSymbol };
  Kind kind = Kind::kEnd;
  std::string_view text;  ///< as written, with any quotes
  std::size_t offset = 0;
  double number = 0;

  [[nodiscard]] bool is(std::string_view symbol) const {
    return kind == Kind::kSymbol && text == symbol;
  }
  [[nodiscard]] std::size_t end() const { return offset + text.size(); }
  [[nodiscard]] std::string unquoted() const {
    return std::string(text.substr(1, text.size() - 2));
  }
};

/// The token at or after `offset`. Throws FormulaError.
Token read_token(std::string_view formula, std::size_t offset);

/// The character that a byte offset falls on, counting from 1.
std::size_t character_at(std::string_view formula, std::size_t offset);

}  // namespace priority
