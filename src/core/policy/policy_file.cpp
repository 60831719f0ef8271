// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/policy_file.h"

#include <algorithm>
#include <vector>

#include "core/formula/lexer.h"
#include "core/formula/vocabulary.h"
#include "core/policy/keys.h"
#include "core/policy/statements.h"
#include "priority/text.h"

namespace priority {
namespace {

// The statement that `KEY`, `let.NAME`, `ledger.NAME.KEY` or `rule.NAME.KEY` means, with no value.
Result<Statement> addressed_by(std::string_view key) {
  const auto parts = split(key, '.');
  if (std::all_of(parts.begin(), parts.end(), is_identifier)) {
    if (parts.size() == 1) return Statement{Statement::Kind::kKey, parts[0], {}, ""};
    if (parts.size() == 2 && equals_ignoring_case(parts[0], "let")) {
      return Statement{Statement::Kind::kLet, parts[1], {}, ""};
    }
    if (parts.size() == 3 && (lower(parts[0]) == "ledger" || lower(parts[0]) == "rule")) {
      return Statement{
          Statement::Kind::kKey, parts[2], {}, lower(parts[0]) + "." + lower(parts[1])};
    }
  }
  return failure(quote(key) + " is none of KEY, let.NAME, ledger.NAME.KEY and rule.NAME.KEY");
}

bool same_statement(const Statement& a, const Statement& b) {
  return a.kind == b.kind && equals_ignoring_case(a.name, b.name) &&
         (a.kind == Statement::Kind::kLet || a.section == b.section);
}

}  // namespace

std::string policy_file_named(std::string_view parameters) {
  return parameter_value(parameters, "file");
}

std::string with_policy_file(std::string_view parameters, std::string_view file) {
  std::string result;
  for (const std::string_view item : parameter_items(parameters)) {
    if (!value_for("file", item)) result.append(item).append(",");
  }
  const std::string_view mark = file.find_first_of(",() ") == std::string_view::npos ? "" : "'";
  return result.append("file=").append(mark).append(file).append(mark);
}

std::string without_comments(std::string_view text) {
  std::string result;
  const auto trim_end = [&] { result.erase(result.find_last_not_of(" \t\r") + 1); };
  for (const PolicyLines lines(text); const char c : lines.code()) {
    if (c == '\n') trim_end();
    result += c;
  }
  trim_end();
  return result;
}

std::optional<std::map<std::string, std::string>> policy_keys_in(std::string_view text) {
  const PolicyLines lines(text);
  std::map<std::string, std::string> values;
  try {
    for (const Statement& each : lines.statements()) {
      const std::string name = lower(each.name);
      if (each.kind == Statement::Kind::kHeader) {
        values[each.section] = "defined";
      } else if (each.kind == Statement::Kind::kLet) {
        values["let." + name] = on_one_line(each.value);
      } else {
        values[each.section.empty() ? name : each.section + "." + name] = on_one_line(each.value);
      }
    }
  } catch (const FormulaError&) {
    return std::nullopt;
  }
  return values;
}

Result<std::string> with_policy_key(std::string_view text, std::string_view key,
                                    std::string_view value) {
  const auto wanted = addressed_by(key);
  if (!wanted) return failure(wanted.error());
  if (value.find_first_of("\r\n") != std::string_view::npos) {
    return failure("the value must be on one line");
  }
  std::string result(text);
  const PolicyLines lines(text);
  std::vector<Statement> statements;
  try {
    statements = lines.statements();
  } catch (const FormulaError&) {
    return result;  // compiling it will say what is wrong
  }
  const auto line_start = [&](const Statement& statement) {
    return text.find_last_of("\r\n", lines.offset_of(statement.name)) + 1;
  };
  const std::string line = trim(value).empty()
                               ? ""
                               : (wanted->kind == Statement::Kind::kLet ? "let " : "") +
                                     std::string(wanted->name) + " = " + std::string(value);

  for (const Statement& old : statements) {
    if (!same_statement(old, *wanted)) continue;
    // The lines below keep their numbers.
    const std::size_t start = line_start(old);
    const auto breaks = std::count(old.value.begin(), old.value.end(), '\n');
    return result.replace(start, lines.offset_of(old.value) + old.value.size() - start,
                          line + std::string(static_cast<std::size_t>(breaks), '\n'));
  }
  if (line.empty()) return result;

  // A new key goes at the end of its section, and a new let at the end of the file.
  bool inside = wanted->section.empty();
  for (const Statement& header : statements) {
    if (header.kind != Statement::Kind::kHeader || wanted->kind == Statement::Kind::kLet) continue;
    if (inside) return result.insert(line_start(header), line + "\n");
    inside = header.section == wanted->section;
  }
  if (!result.empty() && !result.ends_with('\n')) result += '\n';
  std::string header = "[" + wanted->section + "]\n";
  std::ranges::replace(header, '.', ' ');
  return result + (inside ? "" : header) + line + "\n";
}

}  // namespace priority
