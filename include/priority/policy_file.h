// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "priority/result.h"

// Finding and changing a policy file's text. Parameters::read() says what it means.
namespace priority {

inline constexpr std::size_t kMaxPolicyBytes = std::size_t{64} << 10U;
inline constexpr std::size_t kMaxLedgers = 16;
inline constexpr std::size_t kMaxRules = 64;

/// The Problem::setting of a file that is bad or missing.
inline constexpr std::string_view kPolicyFileSetting = "policy file";

/// The path that `file=` gives in PriorityParameters, as written; empty if there is none.
std::string policy_file_named(std::string_view parameters);

/// PriorityParameters with this `file=`, in place of any that it had.
std::string with_policy_file(std::string_view parameters, std::string_view file);

/// The text without its comments. Everything else keeps its line and its column.
std::string without_comments(std::string_view text);

/// Each value on one line, by its key as with_policy_key() spells it. Nothing if the syntax is
/// wrong.
std::optional<std::map<std::string, std::string>> policy_keys_in(std::string_view text);

/// The text with one value changed or added. `key` is `KEY`, `let.NAME`, `ledger.NAME.KEY` or
/// `rule.NAME.KEY`. An empty value removes it.
Result<std::string> with_policy_key(std::string_view text, std::string_view key,
                                    std::string_view value);

}  // namespace priority
