// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/formula/lexer.h"
#include "core/formula/names.h"
#include "core/formula/vocabulary.h"

namespace priority {

/// Recursive descent, writing steps as it goes. It throws FormulaError.
class FormulaParser {
 public:
  FormulaParser(std::string_view source, Vocabulary& vocabulary, const Locator& locate)
      : source_(source), vocabulary_(vocabulary), locate_(locate), token_(read_token(source, 0)) {}

  FormulaBody parse() &&;

 private:
  using Op = Formula::Op;

  // Text, or a table's column, which is text or a number by how it is used. Neither has steps yet.
  struct TextOperand {
    Text text;
    Token token;
    std::optional<Variable> as_number;
  };
  // What a piece of a formula stands for. Empty for a number that the steps so far leave on top.
  using Operand = std::optional<TextOperand>;

  // Defined in parser.cpp.
  Token take();
  bool accept(std::string_view symbol);
  void close(const Token& open);
  [[noreturn]] void unexpected(const std::string& wanted) const;

  void emit(Op op) { out_.steps.push_back({op}); }
  void emit(double number) { out_.steps.push_back({Op::kNumber, 0, number}); }
  void emit(Input input, const Token& first);
  void emit_equality(const Operand& left, const Operand& right);
  void require_number(const Operand& operand);
  void check_comparison(std::span<const Formula::Step> one, std::span<const Formula::Step> other,
                        const Token& sign) const;

  template <class Parse>
  Operand nested(Parse parse_inner);
  Operand argument();
  Operand binary(int rank);
  Operand unary();
  Operand primary();

  // Defined in parser_names.cpp. `name` is `first` in lower case.
  Operand word(const std::string& name, const Token& first);
  static TextOperand table_column(const std::string& name, const Token& first);
  void call(const std::string& name, const Token& first, const Token& open);
  void function_call(const Function& function, const Token& first, const Token& open);
  void call_with_tres(Variable variable, const Token& first, const Token& open);
  void call_with_ledger(Variable variable, const Token& first, const Token& open);
  void call_with_texts(Variable variable, const Token& first, const Token& open);
  void call_over_queue(const std::string& name, const Token& first, const Token& open);
  [[noreturn]] void unknown(const Token& name) const;
  [[nodiscard]] std::optional<std::uint32_t> find_let(const std::string& name) const;
  /// The input that the source from `first` to here spells.
  [[nodiscard]] Input spelt(Variable variable, const Token& first) const;

  std::string_view source_;
  Vocabulary& vocabulary_;
  const Locator& locate_;
  Token token_;
  std::size_t taken_end_ = 0;
  std::size_t depth_ = 0;
  bool in_total_ = false;
  FormulaBody out_;
};

}  // namespace priority
