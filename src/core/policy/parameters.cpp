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
    each(Statement::Kind::kHeader, [&](const Statement& header) { add_section(header); });
    each(Statement::Kind::kKey, [&](const Statement& key) {
      check(key, given_elsewhere);
      if (!key.section.empty() && !is_formula(key)) set(key);
    });
    each(Statement::Kind::kKey, [&](const Statement& key) { check_against_grants(key); });
    for (LedgerRule& rule : parameters_.ledgers) {
      // A quota that decayed would refill before its period ends.
      const bool resets = rule.reset != ResetPeriod::kNone;
      if ((resets || !rule.grants.empty()) && !rule.half_life) rule.half_life = 0;
      vocabulary_.ledgers.push_back({rule.name, resets, rule.needs()});
    }
    each(Statement::Kind::kLet,
         [&](const Statement& let) { vocabulary_.later_lets.push_back(lower(let.name)); });
    each(Statement::Kind::kLet, [&](const Statement& let) { add_let(let); });
    each(Statement::Kind::kKey, [&](const Statement& key) {
      if (key.section.empty() || is_formula(key)) set(key);
    });
    each(Statement::Kind::kHeader, [&](const Statement& header) {
      const SiteRule* rule = find_rule(header);
      if (rule == nullptr || (seen_.contains({header.section, "when"}) && !rule->say.empty()))
        return;
      refuse(header.name, "the rule " + quote(rule->name) + " needs both 'when' and 'say'");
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

  static bool is_formula(const Statement& key) {
    return lower(key.name) == "charge" || lower(key.name) == "when";
  }

  // The ledger or the rule that a statement belongs to; null if it is of another kind.
  template <class Section>
  static Section* find_section(std::vector<Section>& all, std::string_view kind,
                               const Statement& statement) {
    if (!statement.section.starts_with(kind)) return nullptr;
    const auto found =
        std::ranges::find(all, statement.section.substr(kind.size()), &Section::name);
    return found != all.end() ? &*found : nullptr;
  }
  LedgerRule* find_ledger(const Statement& statement) {
    return find_section(parameters_.ledgers, "ledger.", statement);
  }
  SiteRule* find_rule(const Statement& statement) {
    return find_section(parameters_.rules, "rule.", statement);
  }

  // Calls `use` with the keys of the statement's section, and what they set.
  template <class Use>
  auto in_section(const Statement& key, const Use& use) {
    if (LedgerRule* ledger = find_ledger(key)) return use(ledger_keys(), *ledger);
    if (SiteRule* rule = find_rule(key)) return use(rule_keys(), *rule);
    return use(policy_keys(), parameters_);
  }

  void add_section(const Statement& header) {
    const std::string name = lower(header.name);
    const std::string kind = header.section.substr(0, header.section.find('.'));
    if (find_ledger(header) != nullptr || find_rule(header) != nullptr) {
      refuse(header.name, "the " + kind + " " + quote(name) + " is given twice");
    }
    const auto add = [&](auto& all, std::size_t most, std::string_view formula) {
      if (all.size() == most) {
        refuse(header.name, fmt::format("a policy may have at most {} {}s", most, kind));
      }
      all.push_back({name, Formula::parse(formula).value()});
    };
    kind == "rule" ? add(parameters_.rules, kMaxRules, "0")
                   : add(parameters_.ledgers, kMaxLedgers, kDefaultCharge);
  }

  void check_against_grants(const Statement& key) {
    const LedgerRule* ledger = find_ledger(key);
    if (ledger == nullptr) return;
    const std::string name = lower(key.name);
    if (ledger->grants.empty()) {
      if (name != "overdraft" && !(name == "shares" && ledger->shares_by_grants)) return;
      refuse(key.name, name + ": this ledger keeps no grants; name their table with grants = FILE");
    }
    if (name == "half_life" || name == "window" || name == "reset" || name == "per") {
      refuse(key.name,
             name + ": a ledger with grants takes none; the table's dates say when hours count");
    }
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
    const bool of_rule = key.section.starts_with("rule.");
    if (find_key(rule_keys(), name) != nullptr) return "; it goes after a [rule NAME] header";
    if (find_key(ledger_keys(), name) != nullptr) return "; it goes after a [ledger NAME] header";
    if (key.section.empty()) {
      const std::string near = suggestion(name, key_names(policy_keys()));
      return near.empty() && is_identifier(name) ? "; to name a value, write 'let " + name + " ='"
                                                 : near;
    }
    if (find_key(policy_keys(), name) == nullptr) {
      return suggestion(name, of_rule ? key_names(rule_keys()) : key_names(ledger_keys()));
    }
    return fmt::format("; the keys after a [{0}] header are that {0}'s, so move this one above it",
                       of_rule ? "rule" : "ledger");
  }

  void check(const Statement& key, const std::set<std::string>& given_elsewhere) {
    const std::string name = lower(key.name);
    if (!in_section(key, [&](auto keys, auto&) { return find_key(keys, name) != nullptr; })) {
      refuse(key.name, "unknown key " + quote(key.name) + advice_on_key(key));
    }
    if (name == "file") refuse(key.name, "file: a policy file cannot name another");
    if (key.section.empty() && given_elsewhere.contains(name)) {
      refuse(key.name, name + ": this key is given in PriorityParameters too");
    }
    if (!seen_.emplace(key.section, name).second) {
      refuse(key.name, name + ": repeated; this key is given twice");
    }
  }

  void set(const Statement& key) {
    const std::string name = lower(key.name);
    const auto parse = [&](std::string_view text) {
      const Statement part{key.kind, key.name, text, key.section};
      return in_formula(part, [&] { return parse_formula(text, vocabulary_, locator(part)); });
    };
    const KeyValue value{unquote_value(key.value), key.value, parse};
    const auto done = in_section(
        key, [&](auto keys, auto& target) { return find_key(keys, name)->set(target, value); });
    if (!done) refuse(key.value, name + ": " + done.error());
  }

  const PolicyLines& lines_;
  std::vector<Statement> statements_;
  Parameters& parameters_;
  Vocabulary& vocabulary_;
  std::set<std::pair<std::string, std::string>> seen_;  // section and key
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
    const auto parse = [&](std::string_view text) {
      return parse_formula(text, vocabulary, nullptr);
    };
    return given.key->set(parameters, {unquote_value(given.value), given.value, parse})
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

Needs LedgerRule::needs() const {
  Needs all = Need::kLedger | Need::kShares;
  if (per_partition) all |= Need::kRow;
  if (!grants.empty()) all |= Need::kGrants;
  for (const Formula& column : shares_columns) all |= column.needs();
  return all;
}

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
