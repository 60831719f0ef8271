// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <optional>
#include <utility>

#include "core/formula/lexer.h"
#include "core/formula/names.h"
#include "core/formula/stack_limit.h"
#include "priority/cluster.h"
#include "priority/formula.h"
#include "priority/text.h"

namespace priority {
namespace {

using Op = Formula::Op;
using Kind = Token::Kind;

// What a piece of a formula stands for: text, or else a number that the steps so far leave on top.
struct TextOperand {
  Text text;
  Token token;
};
using Operand = std::optional<TextOperand>;

struct Operator {
  std::string_view symbol;
  Op op;
  int rank;
};
constexpr int kComparisonRank = 2;
constexpr int kTightestRank = 4;
constexpr auto kOperators = std::to_array<Operator>({
    {"||", Op::kOr, 0},
    {"&&", Op::kAnd, 1},
    {"==", Op::kEqual, 2},
    {"!=", Op::kNotEqual, 2},
    {"<", Op::kLess, 2},
    {"<=", Op::kLessEqual, 2},
    {">", Op::kGreater, 2},
    {">=", Op::kGreaterEqual, 2},
    {"+", Op::kAdd, 3},
    {"-", Op::kSubtract, 3},
    {"*", Op::kMultiply, 4},
    {"/", Op::kDivide, 4},
});

// Recursive descent, writing steps as it goes.
class Parser {
 public:
  explicit Parser(std::string_view source) : source_(source), token_(read_token(source, 0)) {}

  Formula parse() {
    require_number(binary(0));
    if (token_.kind != Kind::kEnd) unexpected("an operator");
    return {std::string(source_), std::move(out_.steps), std::move(out_.inputs)};
  }

 private:
  struct Output {
    std::vector<Formula::Step> steps;
    std::vector<Input> inputs;
  };

  Token take() {
    taken_end_ = token_.end();
    return std::exchange(token_, read_token(source_, taken_end_));
  }

  bool accept(std::string_view symbol) {
    if (!token_.is(symbol)) return false;
    take();
    return true;
  }

  [[noreturn]] void unexpected(const std::string& wanted) const {
    if (token_.kind == Kind::kEnd) {
      throw FormulaError{"the formula ends", token_.offset, "; expected " + wanted};
    }
    throw FormulaError{"unexpected " + quote(token_.text), token_.offset, "; expected " + wanted};
  }

  void close(const Token& open) {
    if (token_.kind == Kind::kEnd) throw FormulaError{"unclosed '('", open.offset, ""};
    if (!accept(")")) unexpected("')'");
  }

  static void require_number(const Operand& operand) {
    if (!operand) return;
    const bool literal = operand->token.kind == Kind::kText;
    const std::string name = literal ? printable(operand->token.text) : quote(operand->token.text);
    throw FormulaError{name + " is text", operand->token.offset,
                       "; text can only be compared with other text, by ==, != or in()"};
  }

  template <class Parse>
  Operand nested(Parse parse_inner) {
    if (++depth_ > Formula::kMaxDepth) {
      throw FormulaError{"nested more than 64 levels deep", token_.offset, ""};
    }
    Operand result = parse_inner();
    --depth_;
    return result;
  }

  Operand argument() {
    return nested([&] { return binary(0); });
  }

  void emit(Op op) { out_.steps.push_back({op}); }
  void emit(double number) { out_.steps.push_back({Op::kNumber, 0, number}); }

  // `input.text` must tell different inputs apart.
  void emit(Input input, const Token& first) {
    auto found = std::find_if(out_.inputs.begin(), out_.inputs.end(),
                              [&](const Input& each) { return each.text == input.text; });
    if (found == out_.inputs.end()) {
      if (out_.inputs.size() == kMaxInputs) throw FormulaError{"too many names", first.offset, ""};
      input.position = character_at(source_, first.offset);
      found = out_.inputs.insert(found, std::move(input));
    }
    out_.steps.push_back({Op::kInput, static_cast<std::uint32_t>(found - out_.inputs.begin())});
  }

  // The input that the source from `first` to here spells.
  [[nodiscard]] Input spelt(Variable variable, const Token& first, std::string name = "") const {
    Input input;
    input.variable = variable;
    input.text = lower(source_.substr(first.offset, taken_end_ - first.offset));
    input.name = std::move(name);
    return input;
  }

  void emit_comparison(const Operand& left, const Operand& right) {
    if (!left || !right) {
      require_number(left ? left : right);
      return;
    }
    const auto of_row = [](const Text& text) { return varies_by_job(describe(text.kind).scope); };
    Input input;
    input.variable =
        of_row(left->text) || of_row(right->text) ? Variable::kRowNameIs : Variable::kNameIs;
    input.text = lower(left->token.text) + "==" + lower(right->token.text);
    input.sides = {left->text, right->text};
    emit(std::move(input), left->token);
  }

  [[nodiscard]] const Operator* operator_of(int rank) const {
    for (const Operator& each : kOperators) {
      if (each.rank == rank && token_.is(each.symbol)) return &each;
    }
    return nullptr;
  }

  Operand binary(int rank) {
    if (rank > kTightestRank) return unary();
    Operand left = binary(rank + 1);
    while (const Operator* found = operator_of(rank)) {
      take();
      const Operand right = binary(rank + 1);
      if ((left || right) && (found->op == Op::kEqual || found->op == Op::kNotEqual)) {
        emit_comparison(left, right);
        if (found->op == Op::kNotEqual) emit(Op::kNot);
      } else {
        require_number(left);
        require_number(right);
        emit(found->op);
      }
      left.reset();
      if (rank == kComparisonRank && operator_of(rank) != nullptr) {
        throw FormulaError{"chained comparison", token_.offset, "; write a<b&&b<c"};
      }
    }
    return left;
  }

  Operand unary() {
    if (token_.is("-") || token_.is("!")) {
      const Op op = take().is("-") ? Op::kNegate : Op::kNot;
      require_number(nested([&] { return unary(); }));
      emit(op);
      return {};
    }
    Operand base = primary();
    if (!accept("^")) return base;
    require_number(base);
    require_number(nested([&] { return unary(); }));
    emit(Op::kPower);
    return {};
  }

  Operand primary() {
    if (token_.kind == Kind::kEnd || (token_.kind == Kind::kSymbol && !token_.is("("))) {
      unexpected("a value");
    }
    const Token first = take();
    if (first.kind == Kind::kNumber) {
      emit(first.number);
      return {};
    }
    if (first.kind == Kind::kText) {
      return TextOperand{{Text::Kind::kLiteral, unquoted(first)}, first};
    }
    if (first.is("(")) {
      Operand inner = argument();
      close(first);
      return inner;
    }
    const std::string name = lower(first.text);
    if (!token_.is("(")) return variable(name, first);
    call(name, first, take());
    return {};
  }

  static std::string unquoted(const Token& text) {
    return std::string(text.text.substr(1, text.text.size() - 2));
  }

  [[noreturn]] static void unknown(const Token& name) {
    throw FormulaError{"unknown name " + quote(name.text), name.offset,
                       suggestion(name.text, formula_words())};
  }

  Operand variable(const std::string& name, const Token& first) {
    if (const auto kind = find_text_variable(name, Spelling::kWord))
      return TextOperand{{*kind, ""}, first};
    if (name == "inf") {
      emit(kInfinity);
    } else if (name == "gpus") {
      emit(spelt(Variable::kTres, first, "gres/gpu"), first);
    } else if (const auto found = find_variable(name, Spelling::kWord)) {
      emit(spelt(*found, first), first);
    } else if (const auto dot = name.find('.'); dot != std::string::npos) {
      table_column(name.substr(0, dot), name.substr(dot + 1), first);
    } else if (needs_arguments(name)) {
      throw FormulaError{quote(first.text) + " needs parentheses", first.offset,
                         token_.kind == Kind::kEnd && !find_variable(name, Spelling::kCall)
                             ? "; note that `scontrol write config` cuts PriorityParameters at '('"
                             : ""};
    } else {
      unknown(first);
    }
    return {};
  }

  void table_column(const std::string& table, const std::string& column, const Token& first) {
    const auto variable = find_variable(table, Spelling::kColumn);
    if (!variable) {
      throw FormulaError{"unknown table " + quote(table), first.offset,
                         "; write account.COLUMN or user.COLUMN"};
    }
    if (column.empty())
      throw FormulaError{"no column after " + quote(first.text), first.offset, ""};
    emit(spelt(*variable, first, column), first);
  }

  void call(const std::string& name, const Token& first, const Token& open) {
    if (const Function* function = find_function(name)) {
      arguments(*function, first, open);
    } else if (auto of_tres = find_variable(name, Spelling::kOfTres)) {
      if (token_.kind != Kind::kText) unexpected("a TRES in single quotes, such as 'gres/gpu'");
      const std::string tres = unquoted(take());
      close(open);
      // Slurm's own count of this is only an estimate, for one partition.
      if (of_tres == Variable::kTres && lower(tres) == "billing") of_tres = Variable::kBilling;
      emit(spelt(*of_tres, first, tres), first);
    } else if (find_variable(name, Spelling::kCall) || find_group_total(name)) {
      over_queue(name, first, open);
    } else if (find_variable(name, Spelling::kWord) || find_text_variable(name, Spelling::kWord) ||
               name == "gpus" || name == "inf") {
      throw FormulaError{quote(first.text) + " is not a function", first.offset, ""};
    } else {
      unknown(first);
    }
  }

  void arguments(const Function& function, const Token& first, const Token& open) {
    const bool is_in = function.op == Op::kMatch;
    Operand sought;
    std::size_t count = 0;
    for (bool more = !token_.is(")"); more && count < function.most + 1; more = accept(",")) {
      const Operand operand = argument();
      ++count;
      if (!is_in) {
        require_number(operand);
        if (function.name == "clamp" && count == 2) {
          emit(Op::kMax);
        } else if (count > 1 && function.op != Op::kIf) {
          emit(function.op);
        }
      } else if (count == 1) {
        sought = operand;
        emit(0.0);
      } else if (sought || operand) {
        emit_comparison(sought, operand);
        emit(Op::kMax);
      } else {
        emit(Op::kMatch);
      }
    }
    if (count <= function.most) close(open);
    if (count < function.least || count > function.most) {
      throw FormulaError{"wrong number of arguments for " + quote(function.name), first.offset,
                         "; write " + std::string(function.usage)};
    }
    if (function.most == 1 || function.op == Op::kIf) emit(function.op);
    if (is_in && !sought) emit(Op::kKeepSecond);
  }

  void over_queue(const std::string& name, const Token& first, const Token& open) {
    if (in_total_) {
      throw FormulaError{quote(first.text) + " inside a group total", first.offset,
                         "; they do not nest"};
    }
    const auto kind = find_group_total(name);
    std::shared_ptr<Formula> inner;
    if (kind && kind->second != Total::kCount) {
      Output outer = std::exchange(out_, {});
      const std::size_t begin = token_.offset;
      in_total_ = true;
      require_number(argument());
      in_total_ = false;
      inner = std::make_shared<Formula>(std::string(source_.substr(begin, taken_end_ - begin)),
                                        std::move(out_.steps), std::move(out_.inputs));
      out_ = std::move(outer);
    } else if (token_.kind != Kind::kEnd && !token_.is(")")) {
      throw FormulaError{quote(first.text) + " takes no argument", first.offset, ""};
    }
    close(open);
    Input input =
        spelt(find_variable(name, Spelling::kCall).value_or(Variable::kGroupTotal), first);
    if (kind) std::tie(input.group, input.total) = *kind;
    input.argument = std::move(inner);
    emit(std::move(input), first);
  }

  std::string_view source_;
  Token token_;
  std::size_t taken_end_ = 0;
  std::size_t depth_ = 0;
  bool in_total_ = false;
  Output out_;
};

}  // namespace

Result<Formula> Formula::parse(std::string_view text) {
  if (trim(text).empty()) return failure("the formula is empty");
  if (const std::size_t length = character_at(text, text.size()) - 1;
      length > kMaxLength || text.size() > 4 * kMaxLength) {
    return failure("the formula is longer than the limit of 4096 characters");
  }
  try {
    return Parser(text).parse();
  } catch (const FormulaError& error) {
    return failure(error.cause + " at character " +
                   std::to_string(character_at(text, error.offset)) + error.advice);
  }
}

}  // namespace priority
