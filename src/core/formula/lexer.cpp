// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/formula/lexer.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "priority/calendar.h"
#include "priority/settings.h"
#include "priority/text.h"

namespace priority {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xc0U) == 0x80; }

template <class Test>
std::size_t skip(std::string_view text, std::size_t at, Test test) {
  while (at < text.size() && test(text[at])) ++at;
  return at;
}

// Whole numbers with one kind of mark, and no space, between them: `2027-03-31` or `3/31/2027`.
struct JoinedNumbers {
  std::string_view text;
  char mark = 0;
  std::vector<int> numbers;
};

JoinedNumbers read_joined_numbers(std::string_view rest) {
  JoinedNumbers joined;
  for (std::size_t at = 0; joined.numbers.size() < 3;) {
    const std::size_t end = skip(rest, at, is_digit);
    if (end == at || end - at > 4 || rest.substr(end).starts_with('.')) break;
    joined.numbers.push_back(std::stoi(std::string(rest.substr(at, end - at))));
    joined.text = rest.substr(0, end);
    if (at == 0 && end < rest.size() && (rest[end] == '-' || rest[end] == '/')) {
      joined.mark = rest[end];
    }
    if (joined.mark == 0 || !rest.substr(end).starts_with(joined.mark)) break;
    at = end + 1;
  }
  return joined;
}

// Nothing if the text is plain arithmetic. A date in another spelling would be a valid sum with a
// wrong value, so it is refused.
std::optional<Token> read_date_token(std::string_view formula, std::size_t begin) {
  const auto [text, mark, numbers] = read_joined_numbers(formula.substr(begin));
  const std::string_view digits = formula.substr(begin, skip(formula, begin, is_digit) - begin);
  const std::size_t after = begin + digits.size();
  const bool alone =
      after == formula.size() || (formula[after] != '.' && !is_letter(formula[after]));
  if ((digits.size() == 8 || digits.size() == 12 || digits.size() == 14) && alone &&
      is_compact_date(digits.substr(0, 8))) {
    throw FormulaError{quote(digits) + " looks like a date", begin,
                       "; write a date as YYYY-MM-DD, or add .0 to a number"};
  }
  if (numbers.size() < 3) return std::nullopt;
  if (mark == '-' && numbers[0] >= 1900 && numbers[1] < 100 && numbers[2] < 100) {
    const auto start = midnight(numbers[0], numbers[1], numbers[2]);
    if (!start) {
      throw FormulaError{quote(text) + " is not a day of the calendar", begin,
                         "; a date is YYYY-MM-DD, and a subtraction needs spaces or parentheses"};
    }
    if (const std::size_t end = begin + text.size(); skip(formula, end, is_letter) > end) {
      throw FormulaError{"a date has no time of day", end,
                         "; add one as in " + std::string(text) + "+12h"};
    }
    return Token{Token::Kind::kNumber, text, begin, static_cast<double>(*start)};
  }
  const auto is_date = [](int year, int a, int b) {
    return ((year >= 1970 && year < 2200) || year == 9999) && std::min(a, b) >= 1 &&
           std::min(a, b) <= 12 && std::max(a, b) <= 31;
  };
  if (is_date(numbers[0], numbers[1], numbers[2]) || is_date(numbers[2], numbers[0], numbers[1])) {
    throw FormulaError{quote(text) + " looks like a date", begin,
                       "; write a date as YYYY-MM-DD, and arithmetic with spaces or parentheses"};
  }
  return std::nullopt;
}

Token read_number(std::string_view formula, std::size_t begin) {
  if (const auto date = read_date_token(formula, begin)) return *date;
  std::size_t digits = skip(formula, begin, [](char c) { return is_digit(c) || c == '.'; });
  if (digits + 1 < formula.size() && (formula[digits] == 'e' || formula[digits] == 'E')) {
    const bool sign = formula[digits + 1] == '-' || formula[digits + 1] == '+';
    const std::size_t exponent = digits + (sign ? 2 : 1);
    if (const std::size_t end = skip(formula, exponent, is_digit); end > exponent) digits = end;
  }
  const std::size_t end = skip(formula, digits, [](char c) { return is_letter(c) || is_digit(c); });
  const std::string_view text = formula.substr(begin, end - begin);
  const auto number = parse_number(formula.substr(begin, digits - begin));
  if (!number) {
    const bool dotted = std::count(text.begin(), text.end(), '.') == 2;
    throw FormulaError{"bad number " + quote(text), begin,
                       dotted ? "; write a date as YYYY-MM-DD" : ""};
  }

  const std::string unit = lower(formula.substr(digits, end - digits));
  double seconds = 1;
  if (unit == "d") {
    seconds = kDay;
  } else if (unit == "h") {
    seconds = 3600;
  } else if (unit == "m") {
    seconds = 60;
  } else if (!unit.empty() && unit != "s") {
    throw FormulaError{"unknown unit in " + quote(text), begin,
                       "; a duration ends in s, m, h or d, and a product needs '*'"};
  }
  return {Token::Kind::kNumber, text, begin, *number * seconds};
}

Token read_name(std::string_view formula, std::size_t begin) {
  std::size_t end = skip(formula, begin, [](char c) { return is_letter(c) || is_digit(c); });
  if (end < formula.size() && formula[end] == '.') {
    // A table's column may be named in any language.
    end =
        skip(formula, end + 1, [](char c) { return is_letter(c) || is_digit(c) || !is_ascii(c); });
  }
  return {Token::Kind::kName, formula.substr(begin, end - begin), begin};
}

std::string advice_for(std::string_view character) {
  if (character == "=") return "; to compare, write '=='";
  if (character == "&") return "; did you mean '&&'?";
  if (character == "|") return "; did you mean '||'?";
  if (character == "%") return "; write mod(a,b) for a remainder";
  if (character == "\\") return "; to continue a line of the policy file, indent the next";
  if (character == "?" || character == ":") return "; write if(condition,then,else)";
  if (character == "\"" || character == "‘" || character == "’" || character == "“") {
    return "; text goes in plain single quotes";
  }
  return "";
}

}  // namespace

std::string FormulaError::message_in(std::string_view formula) const {
  if (offset == kWholeFormula) return cause + advice;
  return cause + " at character " + std::to_string(character_at(formula, offset)) + advice;
}

Token read_token(std::string_view formula, std::size_t offset) {
  const std::size_t begin =
      skip(formula, offset, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
  if (begin == formula.size()) return {Token::Kind::kEnd, {}, begin};
  const char first = formula[begin];
  if (is_digit(first) || first == '.') return read_number(formula, begin);
  if (is_letter(first)) return read_name(formula, begin);
  if (first == '\'') {
    const std::size_t close = formula.find_first_of("'\n", begin + 1);
    if (close == std::string_view::npos || formula[close] == '\n')
      throw FormulaError{"unclosed quote", begin, ""};
    return {Token::Kind::kText, formula.substr(begin, close + 1 - begin), begin};
  }
  constexpr std::array<std::string_view, 17> kSymbols{
      "||", "&&", "==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "^", "!", "(", ")", ","};
  for (const std::string_view symbol : kSymbols) {
    if (formula.substr(begin).starts_with(symbol)) return {Token::Kind::kSymbol, symbol, begin};
  }
  const auto character =
      formula.substr(begin, skip(formula, begin + 1, continues_character) - begin);
  throw FormulaError{"unexpected " + quote(character), begin, advice_for(character)};
}

std::size_t character_at(std::string_view formula, std::size_t offset) {
  const std::string_view before = formula.substr(0, offset);
  return 1 + before.size() -
         static_cast<std::size_t>(std::count_if(before.begin(), before.end(), continues_character));
}

}  // namespace priority
