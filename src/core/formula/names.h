// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "priority/formula.h"

// The words of the formula language. Every lookup takes a name in lower case.
namespace priority {

struct Function {
  std::string_view name;
  Formula::Op op;
  std::size_t least;  ///< arguments
  std::size_t most;
  std::string_view usage;
};

/// The variable that is written that way.
std::optional<Variable> find_variable(std::string_view name, Spelling spelling);
/// The one that may be written as this word alone.
std::optional<Variable> find_word(std::string_view name);
std::optional<TextVariable> find_text_variable(std::string_view name, Spelling spelling);
std::optional<std::pair<Group, Total>> find_group_total(std::string_view name);

/// Functions of numbers; null for any other name.
const Function* find_function(std::string_view name);

/// Whether the name must be followed by parentheses.
bool needs_arguments(std::string_view name);

/// Whether a let is forbidden this name.
bool is_reserved(std::string_view name);

/// Every word, for suggestions.
const std::vector<std::string>& formula_words();

}  // namespace priority
