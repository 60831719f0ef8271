// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/policy/statements.h"

#include <algorithm>
#include <optional>

#include "core/formula/lexer.h"
#include "priority/text.h"

namespace priority {
namespace {

constexpr std::string_view kBlanks = " \t\r\f\v";
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

// As trim(), but even an empty result still points into the text.
std::string_view trim_in_place(std::string_view text) {
  const std::string_view trimmed = trim(text);
  return trimmed.empty() ? text.substr(0, 0) : trimmed;
}

std::string_view first_line(std::string_view text) {
  return trim_in_place(text.substr(0, text.find('\n')));
}

// What follows `word` and a space at the start of the text; nothing if it does not start so.
std::optional<std::string_view> after_word(std::string_view text, std::string_view word) {
  const std::size_t end = std::min(text.find_first_of(kBlanks), text.size());
  if (!equals_ignoring_case(text.substr(0, end), word)) return std::nullopt;
  return trim_in_place(text.substr(end));
}

// No line of a formula can look like one of these.
bool begins_statement(std::string_view line) {
  if (line.starts_with('[')) return true;
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos || line.substr(equals).starts_with("==")) return false;
  const std::string_view name = trim(line.substr(0, equals));
  return is_identifier(after_word(name, "let").value_or(name));
}

int parentheses_opened(std::string_view line) {
  int depth = 0;
  bool quoted = false;
  for (const char c : line) {
    if (c == '\'') quoted = !quoted;
    if (!quoted) depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
  }
  return depth;
}

}  // namespace

bool is_identifier(std::string_view name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto fits = [&](char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  return !name.empty() && !is_digit(name[0]) && std::all_of(name.begin(), name.end(), fits);
}

PolicyLines::PolicyLines(std::string_view text) : text_(text), starts_{0} {
  bool quoted = false;
  bool comment = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char& c = text_[at];
    if (c == '\r' && !text.substr(at).starts_with("\r\n")) c = '\n';
    if (c == '\n') {
      starts_.push_back(at + 1);
      quoted = comment = false;
    }
    if (c == '\'' && !comment) quoted = !quoted;
    comment |= c == '#' && !quoted;
    if (comment) c = ' ';
    // Text that was copied from a web page is often indented with these.
    if (!quoted && text.substr(at).starts_with(kNoBreakSpace)) c = text_[at + 1] = ' ';
  }
}

std::string_view PolicyLines::line(std::size_t at) const {
  const std::size_t end = at + 1 < starts_.size() ? starts_[at + 1] - 1 : text_.size();
  return std::string_view(text_).substr(starts_[at], end - starts_[at]);
}

FilePlace PolicyLines::place(std::size_t offset) const {
  const auto number = static_cast<std::size_t>(
      std::upper_bound(starts_.begin(), starts_.end(), offset) - starts_.begin());
  return {number, character_at(line(number - 1), offset - starts_[number - 1])};
}

Statement PolicyLines::header(std::string_view written) const {
  const std::size_t close = written.find(']');
  if (close == std::string_view::npos) throw FormulaError{"unclosed '['", offset_of(written), ""};
  const std::string_view inside = trim_in_place(written.substr(1, close - 1));
  const std::string kind = after_word(inside, "rule") ? "rule" : "ledger";
  const auto name = after_word(inside, kind);
  if (!name) {
    throw FormulaError{"unknown section " + quote(inside), offset_of(inside),
                       "; write [ledger NAME] or [rule NAME]"};
  }
  if (!is_identifier(*name)) {
    throw FormulaError{quote(*name) + " cannot be a " + kind + "'s name", offset_of(*name),
                       "; use letters, digits and '_', and start with a letter"};
  }
  if (const std::string_view rest = trim(written.substr(close + 1)); !rest.empty()) {
    throw FormulaError{"unexpected " + quote(first_line(rest)), offset_of(rest),
                       "; each of a " + kind + "'s keys takes a line: key = value"};
  }
  return {Statement::Kind::kHeader, *name, written.substr(written.size()),
          kind + "." + lower(*name)};
}

Statement PolicyLines::assignment(std::string_view written) const {
  const std::size_t equals = first_line(written).find('=');
  if (equals == std::string_view::npos || written.substr(equals).starts_with("==")) {
    throw FormulaError{"unexpected " + quote(first_line(written)), offset_of(written),
                       "; write key = value, or indent a line to continue the one above"};
  }
  const std::string_view left = trim_in_place(written.substr(0, equals));
  const std::string_view value = trim_in_place(written.substr(equals + 1));
  const auto let = after_word(left, "let");
  if (let && !is_identifier(*let)) {
    throw FormulaError{quote(*let) + " cannot be a let's name", offset_of(*let),
                       "; use letters, digits and '_', and start with a letter"};
  }
  return {let ? Statement::Kind::kLet : Statement::Kind::kKey, let.value_or(left), value, ""};
}

std::vector<Statement> PolicyLines::statements() const {
  std::vector<std::string_view> pieces;
  int open = 0;
  for (std::size_t at = 0; at < starts_.size(); ++at) {
    const std::string_view content = trim(line(at));
    if (content.empty()) continue;
    const bool indented = content.data() != line(at).data();
    if (!pieces.empty() && (open > 0 || indented) && !begins_statement(content)) {
      pieces.back() = {pieces.back().data(), content.data() + content.size()};
    } else {
      pieces.push_back(content);
      open = 0;
    }
    open += parentheses_opened(content);
  }

  std::vector<Statement> result;
  std::string section;
  for (const std::string_view piece : pieces) {
    Statement& added = result.emplace_back(piece[0] == '[' ? header(piece) : assignment(piece));
    if (added.kind == Statement::Kind::kHeader) section = added.section;
    added.section = section;
  }
  return result;
}

}  // namespace priority
