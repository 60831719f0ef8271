// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/formula/vocabulary.h"

#include <algorithm>
#include <utility>

#include "core/formula/lexer.h"
#include "core/formula/stack_limit.h"
#include "priority/text.h"

namespace priority {
namespace {

void mark_lets(const FormulaBody& body, std::vector<bool>& used) {
  for (const Formula::Step& step : body.steps) {
    if (step.op == Formula::Op::kLet) used[step.input] = true;
  }
}

}  // namespace

bool FormulaBody::read(const Input& input) {
  auto found = std::find_if(inputs.begin(), inputs.end(),
                            [&](const Input& each) { return each.text == input.text; });
  if (found == inputs.end()) {
    if (inputs.size() == kMaxInputs) return false;
    found = inputs.insert(found, input);
  }
  steps.push_back({Formula::Op::kInput, static_cast<std::uint32_t>(found - inputs.begin())});
  return true;
}

Formula Vocabulary::link(std::string text, const FormulaBody& body) const {
  std::vector<bool> used(lets.size());
  mark_lets(body, used);
  for (std::size_t at = lets.size(); at-- > 0;) {
    if (used[at]) mark_lets(lets[at].body, used);
  }

  // The value of each let stays at the bottom of the stack until the end.
  FormulaBody whole;
  std::vector<std::uint32_t> place_on_stack(lets.size());
  const auto append = [&](const FormulaBody& part) {
    for (Formula::Step step : part.steps) {
      if (step.op == Formula::Op::kLet) step.input = place_on_stack[step.input];
      if (step.op != Formula::Op::kInput) whole.steps.push_back(step);
      if (whole.steps.size() > kMaxSteps ||
          (step.op == Formula::Op::kInput && !whole.read(part.inputs[step.input]))) {
        throw FormulaError{"the formula is too long with the lets that it uses", 0,
                           "; the limits are 8192 operations and 1024 different variables"};
      }
    }
  };
  std::vector<std::uint32_t> linked;
  for (std::uint32_t at = 0; at < lets.size(); ++at) {
    if (!used[at]) continue;
    append(lets[at].body);
    place_on_stack[at] = static_cast<std::uint32_t>(linked.size());
    linked.push_back(at);
  }
  append(body);
  whole.steps.resize(whole.steps.size() + linked.size(), {Formula::Op::kKeepSecond});
  return {std::move(text), std::move(whole.steps), std::move(whole.inputs), std::move(linked)};
}

Formula parse_formula(std::string_view text, Vocabulary& vocabulary, const Locator& locate) {
  const FormulaBody body = parse_body(text, vocabulary, locate);
  return vocabulary.link(on_one_line(text), body);
}

std::string on_one_line(std::string_view text) {
  if (text.find('\n') == std::string_view::npos) return std::string(text);
  std::string line;
  for (const std::string_view piece : split(text, '\n')) {
    line.append(line.empty() ? "" : " ").append(piece);
  }
  return line;
}

Result<Formula> Formula::parse(std::string_view text) {
  try {
    Vocabulary vocabulary;
    return parse_formula(text, vocabulary, nullptr);
  } catch (const FormulaError& error) {
    return failure(error.message_in(text));
  }
}

}  // namespace priority
