// SPDX-License-Identifier: GPL-2.0-or-later
// What the names and calls in a formula mean.
#include <algorithm>
#include <utility>

#include "core/formula/parser.h"
#include "priority/policy.h"
#include "priority/text.h"

namespace priority {

Input FormulaParser::spelt(Variable variable, const Token& first) const {
  Input input;
  input.variable = variable;
  input.text = lower(on_one_line(source_.substr(first.offset, taken_end_ - first.offset)));
  return input;
}

std::optional<std::uint32_t> FormulaParser::find_let(const std::string& name) const {
  for (std::uint32_t at = 0; at < vocabulary_.lets.size(); ++at) {
    if (vocabulary_.lets[at].name == name) return at;
  }
  return std::nullopt;
}

void FormulaParser::unknown(const Token& name) const {
  const std::string word = lower(name.text);
  std::vector<std::string> known;
  known.reserve(vocabulary_.lets.size() + formula_words().size());
  for (const auto& let : vocabulary_.lets) known.push_back(let.name);
  known.insert(known.end(), formula_words().begin(), formula_words().end());
  std::string advice = suggestion(word, known);
  if (std::count(vocabulary_.later_lets.begin(), vocabulary_.later_lets.end(), word) > 0) {
    advice = "; a let can use only the lets above it";
  }
  for (const auto& ledger : vocabulary_.ledgers) {
    if (ledger.name == word) advice = "; read that ledger with, say, fair_tree(" + word + ")";
  }
  throw FormulaError{"unknown name " + quote(name.text), name.offset, advice};
}

FormulaParser::Operand FormulaParser::word(const std::string& name, const Token& first) {
  // A let comes first, so that a variable of a later release cannot take its name.
  if (const auto let = find_let(name)) {
    if (in_total_ && vocabulary_.link("", vocabulary_.lets[*let].body).needs().any(Need::kQueue)) {
      throw FormulaError{quote(first.text) + " reads the queue, inside a group total", first.offset,
                         "; they do not nest"};
    }
    out_.steps.push_back({Op::kLet, *let});
  } else if (const auto kind = find_text_variable(name, Spelling::kWord)) {
    return TextOperand{{*kind, ""}, first, std::nullopt};
  } else if (name == "inf") {
    emit(kInfinity);
  } else if (name == "gpus") {
    Input input = spelt(Variable::kTres, first);
    input.name = "gres/gpu";
    emit(std::move(input), first);
  } else if (const auto found = find_word(name)) {
    emit(spelt(*found, first), first);
  } else if (name.find('.') != std::string::npos) {
    return table_column(name, first);
  } else if (needs_arguments(name)) {
    const bool cut =
        token_.kind == Token::Kind::kEnd && !locate_ && !find_variable(name, Spelling::kCall);
    throw FormulaError{
        quote(first.text) + " needs parentheses", first.offset,
        cut ? "; note that `scontrol write config` cuts PriorityParameters at '('" : ""};
  } else {
    unknown(first);
  }
  return {};
}

FormulaParser::TextOperand FormulaParser::table_column(const std::string& name,
                                                       const Token& first) {
  const std::string table = name.substr(0, name.find('.'));
  const std::string column = name.substr(table.size() + 1);
  const auto as_text = find_text_variable(table, Spelling::kColumn);
  if (!as_text) {
    throw FormulaError{"unknown table " + quote(table), first.offset,
                       "; write account.COLUMN, user.COLUMN, partition.COLUMN or qos.COLUMN"};
  }
  if (column.empty()) throw FormulaError{"no column after " + quote(first.text), first.offset, ""};
  return {{*as_text, column}, first, find_variable(table, Spelling::kColumn)};
}

void FormulaParser::call(const std::string& name, const Token& first, const Token& open) {
  const auto of_tres = find_variable(name, Spelling::kOfTres);
  const auto alone = find_word(name);
  if (const Function* function = find_function(name)) {
    function_call(*function, first, open);
  } else if (of_tres && (!alone || token_.kind == Token::Kind::kText)) {
    call_with_tres(*of_tres, first, open);
  } else if (alone && describe(*alone).spelling != Spelling::kWord) {
    call_with_ledger(*alone, first, open);
  } else if (const auto of_named = find_variable(name, Spelling::kOfNamed)) {
    call_with_ledger(*of_named, first, open);
  } else if (const auto of_text = find_variable(name, Spelling::kOfText)) {
    call_with_texts(*of_text, first, open);
  } else if (const auto of_texts = find_variable(name, Spelling::kOfTwoTexts)) {
    call_with_texts(*of_texts, first, open);
  } else if (find_variable(name, Spelling::kCall) || find_group_total(name)) {
    call_over_queue(name, first, open);
  } else if (alone || find_let(name) || find_text_variable(name, Spelling::kWord) ||
             name == "gpus" || name == "inf") {
    throw FormulaError{quote(first.text) + " is not a function", first.offset, ""};
  } else {
    unknown(first);
  }
}

void FormulaParser::function_call(const Function& function, const Token& first, const Token& open) {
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
    } else if (sought) {
      emit_equality(sought, operand);
      emit(Op::kMax);
    } else {
      require_number(operand);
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

void FormulaParser::call_with_tres(Variable variable, const Token& first, const Token& open) {
  if (token_.kind != Token::Kind::kText) unexpected("a TRES in single quotes, such as 'gres/gpu'");
  const std::string tres = take().unquoted();
  close(open);
  // Slurm's own count of this is only an estimate, for one partition.
  if (variable == Variable::kTres && lower(tres) == "billing") variable = Variable::kBilling;
  Input input = spelt(variable, first);
  input.name = tres;
  emit(std::move(input), first);
}

void FormulaParser::call_with_ledger(Variable variable, const Token& first, const Token& open) {
  const bool or_tres = find_variable(describe(variable).name, Spelling::kOfTres).has_value();
  const std::string tres_advice = or_tres ? ", or a TRES in single quotes, such as 'gres/gpu'" : "";
  if (token_.kind != Token::Kind::kName) unexpected("a ledger's name without quotes" + tres_advice);
  const Token name = take();
  std::vector<std::string> names;
  names.reserve(vocabulary_.ledgers.size());
  for (const auto& ledger : vocabulary_.ledgers) names.push_back(ledger.name);
  const auto at = static_cast<std::uint32_t>(
      std::find(names.begin(), names.end(), lower(name.text)) - names.begin());
  if (at == names.size()) {
    const std::string near = suggestion(name.text, names);
    throw FormulaError{"unknown ledger " + quote(name.text), name.offset,
                       near.empty() ? "; name a [ledger] of the policy file" + tres_advice : near};
  }
  const Vocabulary::LedgerName& ledger = vocabulary_.ledgers[at];
  bool previous = false;
  if (describe(variable).spelling == Spelling::kOfPeriod && accept(",")) {
    const std::size_t offset = token_.offset;
    previous = accept("-");
    if (token_.kind != Token::Kind::kNumber || take().number != (previous ? 1 : 0)) {
      throw FormulaError{"only one earlier period is kept", offset, "; write -1"};
    }
    if (previous && !ledger.resets) {
      throw FormulaError{"the ledger " + quote(ledger.name) + " has no periods", offset,
                         "; give it a reset"};
    }
  }
  close(open);
  const VariableRow& row = describe(variable);
  if (row.needs.any(Need::kGrants) && !ledger.needs.any(Need::kGrants)) {
    throw FormulaError{"the ledger " + quote(ledger.name) + " keeps no grants", name.offset,
                       "; name their table there with grants = FILE"};
  }
  Input input = spelt(variable, first);
  input.ledger = {at, previous, row.spelling == Spelling::kOfNamed ? row.needs : ledger.needs};
  emit(std::move(input), first);
}

void FormulaParser::call_with_texts(Variable variable, const Token& first, const Token& open) {
  const std::size_t count = describe(variable).spelling == Spelling::kOfText ? 1 : 2;
  std::array<Text, 2> sides;
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0 && !accept(",")) unexpected("',' and a second text");
    const std::size_t offset = token_.offset;
    const Operand operand = argument();
    if (!operand) {
      throw FormulaError{quote(first.text) + " takes text", offset,
                         "; write it in single quotes, or name a text variable or a column"};
    }
    sides[i] = operand->text;
  }
  close(open);
  Input input = spelt(variable, first);
  input.sides = std::move(sides);
  emit(std::move(input), first);
}

void FormulaParser::call_over_queue(const std::string& name, const Token& first,
                                    const Token& open) {
  if (in_total_) {
    throw FormulaError{quote(first.text) + " inside a group total", first.offset,
                       "; they do not nest"};
  }
  const auto kind = find_group_total(name);
  const bool has_argument = kind && kind->second != Total::kCount;
  const std::size_t begin = token_.offset;
  FormulaBody inner;
  if (has_argument) {
    std::swap(out_, inner);
    in_total_ = true;
    require_number(argument());
    in_total_ = false;
    std::swap(out_, inner);
  } else if (token_.kind != Token::Kind::kEnd && !token_.is(")")) {
    throw FormulaError{quote(first.text) + " takes no argument", first.offset, ""};
  }
  const std::size_t end = taken_end_;
  close(open);
  Input input = spelt(find_variable(name, Spelling::kCall).value_or(Variable::kGroupTotal), first);
  if (kind) {
    std::tie(input.group, input.total) = *kind;
    const auto [total, added] = vocabulary_.totals.try_emplace(input.text);
    if (vocabulary_.totals.size() > Policy::kMaxTotals) {
      throw FormulaError{"one total too many", first.offset,
                         "; a policy may have at most " + std::to_string(Policy::kMaxTotals) +
                             " different totals over the queue"};
    }
    if (added && has_argument) {
      total->second = std::make_shared<Formula>(
          vocabulary_.link(on_one_line(source_.substr(begin, end - begin)), inner));
    }
    input.argument = total->second;
  }
  emit(std::move(input), first);
}

}  // namespace priority
