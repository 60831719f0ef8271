// SPDX-License-Identifier: GPL-2.0-or-later
// The grammar of formulas. parser_names.cpp reads what names and calls mean.
#include "core/formula/parser.h"

#include <algorithm>
#include <utility>

#include "priority/text.h"

namespace priority {
namespace {

struct Operator {
  std::string_view symbol;
  Formula::Op op;
  int rank;
};
constexpr int kComparisonRank = 2;
constexpr int kTightestRank = 4;
constexpr auto kOperators = std::to_array<Operator>({
    {"||", Formula::Op::kOr, 0},
    {"&&", Formula::Op::kAnd, 1},
    {"==", Formula::Op::kEqual, 2},
    {"!=", Formula::Op::kNotEqual, 2},
    {"<", Formula::Op::kLess, 2},
    {"<=", Formula::Op::kLessEqual, 2},
    {">", Formula::Op::kGreater, 2},
    {">=", Formula::Op::kGreaterEqual, 2},
    {"+", Formula::Op::kAdd, 3},
    {"-", Formula::Op::kSubtract, 3},
    {"*", Formula::Op::kMultiply, 4},
    {"/", Formula::Op::kDivide, 4},
});

struct PartOfDate {
  Variable variable;
  int least;
  int most;
};
constexpr auto kPartsOfDate = std::to_array<PartOfDate>({{Variable::kHourOfDay, 0, 24},
                                                         {Variable::kWeekday, 1, 7},
                                                         {Variable::kDayOfMonth, 1, 31},
                                                         {Variable::kMonth, 1, 12},
                                                         {Variable::kYear, 1970, 9999}});

const Operator* operator_of(const Token& token, int rank) {
  for (const Operator& each : kOperators) {
    if (each.rank == rank && token.is(each.symbol)) return &each;
  }
  return nullptr;
}

}  // namespace

FormulaBody parse_body(std::string_view text, Vocabulary& vocabulary, const Locator& locate) {
  if (trim(text).empty()) throw FormulaError{"the formula is empty", kWholeFormula, ""};
  const std::string line = on_one_line(text);
  if (character_at(line, line.size()) - 1 > Formula::kMaxLength ||
      line.size() > 4 * Formula::kMaxLength) {
    throw FormulaError{"the formula is longer than the limit of 4096 characters", kWholeFormula,
                       ""};
  }
  return FormulaParser(text, vocabulary, locate).parse();
}

FormulaBody FormulaParser::parse() && {
  require_number(binary(0));
  if (token_.kind != Token::Kind::kEnd) unexpected("an operator");
  const bool reads_time = std::ranges::any_of(out_.inputs, [](const Input& input) {
    const Unit unit = describe(input.variable).unit;
    return unit == Unit::kSeconds || unit == Unit::kMoment;
  });
  // As in `min(wait,7-0)`, with the days as slurm.conf has them.
  const auto& steps = out_.steps;
  for (std::size_t at = 2; reads_time && at < steps.size(); ++at) {
    if (steps[at].op == Op::kSubtract && steps[at - 1].op == Op::kNumber &&
        steps[at - 1].number == 0 && steps[at - 2].op == Op::kNumber) {
      throw FormulaError{"0 is subtracted from a number", kWholeFormula,
                         "; write days as 14d, not as 14-0"};
    }
  }
  return std::move(out_);
}

Token FormulaParser::take() {
  taken_end_ = token_.end();
  return std::exchange(token_, read_token(source_, taken_end_));
}

bool FormulaParser::accept(std::string_view symbol) {
  if (!token_.is(symbol)) return false;
  take();
  return true;
}

void FormulaParser::unexpected(const std::string& wanted) const {
  if (token_.kind == Token::Kind::kEnd) {
    throw FormulaError{"the formula ends", token_.offset, "; expected " + wanted};
  }
  throw FormulaError{"unexpected " + quote(token_.text), token_.offset, "; expected " + wanted};
}

void FormulaParser::close(const Token& open) {
  if (token_.kind == Token::Kind::kEnd) throw FormulaError{"unclosed '('", open.offset, ""};
  if (!accept(")")) unexpected("')'");
}

template <class Parse>
FormulaParser::Operand FormulaParser::nested(Parse parse_inner) {
  if (++depth_ > Formula::kMaxDepth) {
    throw FormulaError{"nested more than 64 levels deep", token_.offset, ""};
  }
  Operand result = parse_inner();
  --depth_;
  return result;
}

FormulaParser::Operand FormulaParser::argument() {
  return nested([&] { return binary(0); });
}

void FormulaParser::require_number(const Operand& operand) {
  if (!operand) return;
  const Token& token = operand->token;
  if (operand->as_number) {
    Input input;
    input.variable = *operand->as_number;
    input.text = lower(token.text);
    input.name = operand->text.literal;
    return emit(std::move(input), token);
  }
  const bool literal = token.kind == Token::Kind::kText;
  throw FormulaError{(literal ? printable(token.text) : quote(token.text)) + " is text",
                     token.offset,
                     "; text can only be compared with other text, by ==, != or in(), or given to "
                     "under() or has()"};
}

void FormulaParser::emit(Input input, const Token& first) {
  input.position = character_at(source_, first.offset);
  if (locate_) input.place = locate_(first.offset);
  if (!out_.read(input)) throw FormulaError{"too many names", first.offset, ""};
}

// A column is text beside text, and otherwise a number. Equality does not care which side is first.
void FormulaParser::emit_equality(const Operand& left, const Operand& right) {
  if (!left || !right || (left->as_number && right->as_number)) {
    require_number(left);
    require_number(right);
    return emit(Op::kEqual);
  }
  Input input;
  input.sides = {left->text, right->text};
  input.variable = Variable::kNameIs;
  if (input.varies_by_job()) input.variable = Variable::kRowNameIs;
  input.text = lower(left->token.text) + "==" + lower(right->token.text);
  emit(std::move(input), left->token);
}

// `today>=20270331` and `today>=3/31/27` are valid arithmetic, and would always be true.
// `wait>14-2`, with the days and hours as slurm.conf has them, would be 12 seconds.
void FormulaParser::check_comparison(std::span<const Formula::Step> one,
                                     std::span<const Formula::Step> other,
                                     const Token& sign) const {
  constexpr double kEarliestMoment = 1e8;  // in 1973, and above any YYYYMMDD
  const auto varies = [](const Formula::Step& step) {
    return step.op == Op::kInput || step.op == Op::kLet;
  };
  if (one.size() != 1 || one[0].op != Op::kInput || std::ranges::any_of(other, varies)) return;
  const Input& input = out_.inputs[one[0].input];
  const Unit unit = describe(input.variable).unit;
  if (unit == Unit::kSeconds && other.size() == 3 && other[1].op == Op::kNumber &&
      other[1].number < 24 && other[0].number < 1000 && other[2].op == Op::kSubtract) {
    throw FormulaError{quote(input.text) + " is compared with a subtraction", sign.offset,
                       "; write 14d, not 14-0, and 1d+12h, not 1-12"};
  }
  const auto* part = std::ranges::find(kPartsOfDate, input.variable, &PartOfDate::variable);
  if (unit != Unit::kMoment && part == kPartsOfDate.end()) return;
  const double value = Formula("", {other.begin(), other.end()}, {}).evaluate({});
  if (part != kPartsOfDate.end()) {
    // One step outside is a fair bound, as in `month<13`.
    const double slack = sign.is("==") || sign.is("!=") ? 0 : 1;
    if (value >= part->least - slack && value <= part->most + slack) return;
    throw FormulaError{
        quote(input.text) + " is compared with a number that it never is", sign.offset,
        "; it is from " + std::to_string(part->least) + " to " + std::to_string(part->most)};
  }
  if (value == 0 || !(value < kEarliestMoment)) return;
  throw FormulaError{quote(input.text) + " is compared with a number that is no date", sign.offset,
                     "; write a date as YYYY-MM-DD, with no spaces"};
}

FormulaParser::Operand FormulaParser::binary(int rank) {
  if (rank > kTightestRank) return unary();
  const std::size_t first_step = out_.steps.size();
  Operand left = binary(rank + 1);
  while (const Operator* found = operator_of(token_, rank)) {
    const Token sign = take();
    const bool equality = found->op == Op::kEqual || found->op == Op::kNotEqual;
    if (!equality) require_number(left);
    const std::size_t left_steps = out_.steps.size() - first_step;
    const Operand right = binary(rank + 1);
    if (rank == kComparisonRank) {
      const auto both = std::span(out_.steps).subspan(first_step);
      check_comparison(both.first(left_steps), both.subspan(left_steps), sign);
      check_comparison(both.subspan(left_steps), both.first(left_steps), sign);
    }
    if (equality) {
      emit_equality(left, right);
      if (found->op == Op::kNotEqual) emit(Op::kNot);
    } else {
      require_number(right);
      emit(found->op);
    }
    left.reset();
    if (rank == kComparisonRank && operator_of(token_, rank) != nullptr) {
      throw FormulaError{"chained comparison", token_.offset, "; write a<b&&b<c"};
    }
  }
  return left;
}

FormulaParser::Operand FormulaParser::unary() {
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

FormulaParser::Operand FormulaParser::primary() {
  using Kind = Token::Kind;
  if (token_.kind == Kind::kEnd || (token_.kind == Kind::kSymbol && !token_.is("("))) {
    unexpected("a value");
  }
  const Token first = take();
  if (first.kind == Kind::kNumber) {
    emit(first.number);
    return {};
  }
  if (first.kind == Kind::kText) {
    return TextOperand{{TextVariable::kLiteral, first.unquoted()}, first, std::nullopt};
  }
  if (first.is("(")) {
    Operand inner = argument();
    close(first);
    return inner;
  }
  const std::string name = lower(first.text);
  if (!token_.is("(")) return word(name, first);
  call(name, first, take());
  return {};
}

}  // namespace priority
