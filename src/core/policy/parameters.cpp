// SPDX-License-Identifier: GPL-2.0-or-later
// Puts PriorityParameters and the policy file together.
#include "priority/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "core/formula/lexer.h"
#include "core/formula/names.h"
#include "core/formula/vocabulary.h"
#include "core/policy/keys.h"
#include "core/policy/statements.h"
#include "priority/policy_file.h"
#include "priority/text.h"

namespace priority {
namespace {

constexpr std::string_view kDefaultCharge = "billing * usage_factor";

// Its members throw FormulaError, with an offset in the file.
class PolicyFileReader {
 public:
  PolicyFileReader(const PolicyLines& lines, Parameters& parameters, Vocabulary& vocabulary)
      : lines_(lines),
        statements_(lines.statements()),
        parameters_(parameters),
        vocabulary_(vocabulary) {}

  // A formula may name any ledger and any let, so those come first.
  void read(const std::set<std::string>& given_elsewhere) {
    each(Statement::Kind::kLedger, [&](const Statement& header) { add_ledger(header); });
    each(Statement::Kind::kKey, [&](const Statement& key) {
      check(key, given_elsewhere);
      if (!key.ledger.empty() && lower(key.name) != "charge") set(key);
    });
    for (LedgerRule& rule : parameters_.ledgers) {
      // A quota that decayed would refill before its period ends.
      if (rule.reset != ResetPeriod::kNone && !rule.half_life) rule.half_life = 0;
      Needs needs = Need::kLedger | Need::kShares;
      if (rule.per_partition) needs |= Need::kRow;
      if (rule.shares_column) needs |= rule.shares_column->needs();
      vocabulary_.ledgers.push_back({rule.name, rule.reset != ResetPeriod::kNone, needs});
    }
    each(Statement::Kind::kLet,
         [&](const Statement& let) { vocabulary_.later_lets.push_back(lower(let.name)); });
    each(Statement::Kind::kLet, [&](const Statement& let) { add_let(let); });
    each(Statement::Kind::kKey, [&](const Statement& key) {
      if (key.ledger.empty() || lower(key.name) == "charge") set(key);
    });
  }

 private:
  template <class Visit>
  void each(Statement::Kind kind, const Visit& visit) const {
    for (const Statement& statement : statements_) {
      if (statement.kind == kind) visit(statement);
    }
  }

  [[noreturn]] void refuse(std::string_view part, const std::string& cause) const {
    throw FormulaError{cause, lines_.offset_of(part), ""};
  }

  [[nodiscard]] Locator locator(const Statement& statement) const {
    return [this, start = lines_.offset_of(statement.value)](std::size_t offset) {
      return lines_.place(start + offset);
    };
  }

  // Turns an offset in the statement's formula into one in the file.
  template <class Parse>
  auto in_formula(const Statement& statement, const Parse& parse) const {
    try {
      return parse();
    } catch (const FormulaError& error) {
      throw FormulaError{
          lower(statement.name) + ": " + error.cause,
          lines_.offset_of(statement.value) + (error.offset == kWholeFormula ? 0 : error.offset),
          error.advice};
    }
  }

  LedgerRule* find_ledger(const std::string& name) {
    for (LedgerRule& rule : parameters_.ledgers) {
      if (rule.name == name) return &rule;
    }
    return nullptr;
  }

  void add_ledger(const Statement& header) {
    if (find_ledger(header.ledger) != nullptr) {
      refuse(header.name, "the ledger " + quote(header.ledger) + " is given twice");
    }
    if (parameters_.ledgers.size() == kMaxLedgers) {
      refuse(header.name, fmt::format("a policy may have at most {} ledgers", kMaxLedgers));
    }
    parameters_.ledgers.push_back({header.ledger, Formula::parse(kDefaultCharge).value()});
  }

  void add_let(const Statement& let) {
    const std::string name = lower(let.name);
    if (is_reserved(name)) {
      refuse(let.name, quote(name) + " is a built-in name; give the let another");
    }
    for (const Let& earlier : parameters_.lets) {
      if (earlier.name == name) refuse(let.name, "the let " + quote(name) + " is given twice");
    }
    if (parameters_.lets.size() == Formula::kMaxLets) {
      refuse(let.name, fmt::format("a policy may have at most {} lets", Formula::kMaxLets));
    }
    in_formula(let, [&] {
      FormulaBody body = parse_body(let.value, vocabulary_, locator(let));
      parameters_.lets.push_back({name, vocabulary_.link(on_one_line(let.value), body)});
      vocabulary_.lets.push_back({name, std::move(body)});
    });
  }

  static std::string advice_on_key(const Statement& key) {
    const std::string name = lower(key.name);
    if (name.starts_with("priority")) return "; Slurm's own settings stay in slurm.conf";
    if (key.ledger.empty()) {
      if (find_key(ledger_keys(), name) != nullptr) return "; it goes after a [ledger NAME] header";
      const std::string near = suggestion(name, key_names(policy_keys()));
      return near.empty() && is_identifier(name) ? "; to name a value, write 'let " + name + " ='"
                                                 : near;
    }
    if (find_key(policy_keys(), name) == nullptr) return suggestion(name, key_names(ledger_keys()));
    return "; the keys after a [ledger] header are that ledger's, so move this one above it";
  }

  void check(const Statement& key, const std::set<std::string>& given_elsewhere) {
    const std::string name = lower(key.name);
    if (key.ledger.empty() ? find_key(policy_keys(), name) == nullptr
                           : find_key(ledger_keys(), name) == nullptr) {
      refuse(key.name, "unknown key " + quote(key.name) + advice_on_key(key));
    }
    if (name == "file") refuse(key.name, "file: a policy file cannot name another");
    if (key.ledger.empty() && given_elsewhere.contains(name)) {
      refuse(key.name, name + ": this key is given in PriorityParameters too");
    }
    if (!seen_.emplace(key.ledger, name).second) {
      refuse(key.name, name + ": repeated; this key is given twice");
    }
  }

  void set(const Statement& key) {
    const std::string name = lower(key.name);
    const auto formula = [&] {
      return in_formula(key, [&] { return parse_formula(key.value, vocabulary_, locator(key)); });
    };
    const KeyValue value{unquote_value(key.value), formula};
    const auto done = key.ledger.empty()
                          ? find_key(policy_keys(), name)->set(parameters_, value)
                          : find_key(ledger_keys(), name)->set(*find_ledger(key.ledger), value);
    if (!done) refuse(key.value, name + ": " + done.error());
  }

  const PolicyLines& lines_;
  std::vector<Statement> statements_;
  Parameters& parameters_;
  Vocabulary& vocabulary_;
  std::set<std::pair<std::string, std::string>> seen_;  // ledger and key
};

// One `key=value` of PriorityParameters.
struct Assignment {
  const KeyRow<Parameters>* key;
  std::string_view value;
};

Result<std::vector<Assignment>> read_assignments(std::string_view text) {
  std::vector<Assignment> all;
  for (const std::string_view item : parameter_items(text)) {
    const auto equals = item.find('=');
    const std::string_view written = trim(item.substr(0, equals));
    const std::string name = lower(written);
    const KeyRow<Parameters>* key = find_key(policy_keys(), name);
    if (key == nullptr) {
      if (equals == std::string_view::npos && !all.empty() && parse_number(item.substr(0, 1))) {
        return failure(std::string(all.back().key->name) + ": " + quote(item) +
                       " follows a comma; a decimal number takes a point");
      }
      return failure("unknown key " + quote(written) + suggestion(name, key_names(policy_keys())));
    }
    if (equals == std::string_view::npos) return failure(name + ": needs '=' and a value");
    for (const Assignment& earlier : all) {
      if (earlier.key == key) return failure(name + ": repeated; this key is given twice");
    }
    all.push_back({key, trim(item.substr(equals + 1))});
  }
  return all;
}

Result<void> assign(const Assignment& given, Parameters& parameters, Vocabulary& vocabulary) {
  const std::string key = std::string(given.key->name) + ": ";
  try {
    const auto formula = [&] { return parse_formula(given.value, vocabulary, nullptr); };
    return given.key->set(parameters, {unquote_value(given.value), formula})
        .map_error([&](const std::string& cause) { return key + cause; });
  } catch (const FormulaError& error) {
    return failure(key + error.message_in(given.value));
  }
}

std::optional<Problem> read_policy_file(const Settings& settings,
                                        const std::vector<Assignment>& assignments,
                                        Parameters& parameters, Vocabulary& vocabulary) {
  const std::string name = policy_file_named(settings.parameters);
  if (name.empty()) return std::nullopt;
  const auto of_whole = [&](const std::string& message) {
    return Problem{std::string(kPolicyFileSetting), message};
  };
  if (!settings.policy_text) {
    return of_whole(settings.policy_fault.empty() ? printable(name) + " has not been read"
                                                  : settings.policy_fault);
  }
  if (settings.policy_text->size() > kMaxPolicyBytes) {
    return of_whole(
        fmt::format("{} is over the limit of {} KiB", printable(name), kMaxPolicyBytes / 1024));
  }
  std::set<std::string> given;
  for (const Assignment& each : assignments) given.emplace(each.key->name);
  const PolicyLines lines(*settings.policy_text);
  try {
    PolicyFileReader(lines, parameters, vocabulary).read(given);
  } catch (const FormulaError& error) {
    return Problem::in_file(name, lines.place(error.offset), error.cause + error.advice);
  }
  return std::nullopt;
}

}  // namespace

Problem Problem::in_file(std::string_view file, FilePlace place, const std::string& cause) {
  return {
      std::string(kPolicyFileSetting),
      fmt::format("{} line {}, column {}: {}", printable(file), place.line, place.column, cause),
      place};
}

tl::expected<Parameters, Problem> Parameters::read(const Settings& settings) {
  const auto refusal = [](const std::string& message) {
    return tl::make_unexpected(Problem{"PriorityParameters", message});
  };
  const auto assignments = read_assignments(settings.parameters);
  if (!assignments) return refusal(assignments.error());
  Parameters parameters;
  Vocabulary vocabulary;
  if (auto problem = read_policy_file(settings, *assignments, parameters, vocabulary)) {
    return tl::make_unexpected(std::move(*problem));
  }
  for (const Assignment& each : *assignments) {
    if (const auto done = assign(each, parameters, vocabulary); !done) return refusal(done.error());
  }
  return parameters;
}

}  // namespace priority
