// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "priority/parameters.h"

// The keys of a policy, its ledgers and its rules, a row each.
namespace priority {

/// What stands after a key's `=`.
struct KeyValue {
  std::string_view text;  ///< without any quotes round it
  std::string_view written;
  /// Reads `written`, or a part of it, as a formula. Throws FormulaError.
  std::function<Formula(std::string_view)> parse;

  [[nodiscard]] Formula formula() const { return parse(written); }
};

template <class Target>
struct KeyRow {
  std::string_view name;
  Result<void> (*set)(Target&, const KeyValue&);
};

/// Those of PriorityParameters, which the policy file takes too.
std::span<const KeyRow<Parameters>> policy_keys();
std::span<const KeyRow<LedgerRule>> ledger_keys();
std::span<const KeyRow<SiteRule>> rule_keys();

/// Null if there is none. `name` is in lower case.
template <class Target>
const KeyRow<Target>* find_key(std::span<const KeyRow<Target>> keys, std::string_view name) {
  for (const KeyRow<Target>& key : keys) {
    if (key.name == name) return &key;
  }
  return nullptr;
}

template <class Target>
std::vector<std::string> key_names(std::span<const KeyRow<Target>> keys) {
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const KeyRow<Target>& key : keys) names.emplace_back(key.name);
  return names;
}

/// The pieces of PriorityParameters between the commas that are outside parentheses and quotes.
std::vector<std::string_view> parameter_items(std::string_view text);

/// The value that an item gives to this key, if it is about that key.
std::optional<std::string_view> value_for(std::string_view key, std::string_view item);
/// The same for all of PriorityParameters, even if they have a mistake; empty if there is none.
std::string parameter_value(std::string_view parameters, std::string_view key);

/// The value without one pair of quotes round it.
std::string_view unquote_value(std::string_view value);

}  // namespace priority
