// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/parameters.h"

#include <algorithm>
#include <vector>

#include "priority/calendar.h"
#include "priority/text.h"

namespace priority {
namespace {

std::vector<std::string> all_keys() {
  std::vector<std::string> keys(kColumnNames.begin(), kColumnNames.end());
  keys.insert(keys.end(), {"usage_window", "shares", "account_data", "user_data", "calc_period"});
  return keys;
}

// Takes the text up to the first comma outside parentheses and quotes.
std::string_view take_item(std::string_view& text) {
  std::size_t depth = 0;
  bool quoted = false;
  std::size_t end = 0;
  for (; end < text.size(); ++end) {
    const char c = text[end];
    if (c == '\'') quoted = !quoted;
    if (quoted) continue;
    if (c == '(') ++depth;
    if (c == ')' && depth > 0) --depth;
    if (c == ',' && depth == 0) break;
  }
  const std::string_view item = trim(text.substr(0, end));
  text.remove_prefix(std::min(end + 1, text.size()));
  return item;
}

std::string_view unquote(std::string_view value) {
  const bool quoted = value.size() >= 2 && value.front() == '\'' && value.back() == '\'';
  return quoted ? value.substr(1, value.size() - 2) : value;
}

Result<void> set_duration(Time& duration, std::string_view value) {
  const auto seconds = parse_duration(value);
  if (!seconds) return failure(seconds.error());
  if (*seconds < 1) return failure("must be at least one second");
  duration = *seconds;
  return {};
}

Result<void> set_path(std::string& path, std::string_view value) {
  if (value.empty()) return failure("needs the path of a CSV file");
  path = value;
  return {};
}

Result<void> set(Parameters& parameters, std::string_view key, std::string_view value) {
  if (const auto* column = std::find(kColumnNames.begin(), kColumnNames.end(), key);
      column != kColumnNames.end()) {
    auto formula = Formula::parse(value);
    if (!formula) return failure(formula.error());
    parameters.formulas[static_cast<std::size_t>(column - kColumnNames.begin())] =
        std::move(*formula);
    return {};
  }
  value = unquote(value);
  if (key == "account_data") return set_path(parameters.account_data, value);
  if (key == "user_data") return set_path(parameters.user_data, value);
  if (key == "calc_period") return set_duration(parameters.calc_period, value);
  if (key == "usage_window") {
    if (equals_ignoring_case(value, "none")) return {};
    return set_duration(parameters.usage_window, value);
  }
  if (equals_ignoring_case(value, "users")) {
    parameters.shares = ShareSource::kUsers;
  } else if (!equals_ignoring_case(value, "assigned")) {
    const std::vector<std::string> sources{"assigned", "users"};
    return failure(quote(value) + " is neither 'assigned' nor 'users'" +
                   suggestion(value, sources));
  }
  return {};
}

}  // namespace

Result<Parameters> Parameters::parse(std::string_view text) {
  const std::vector<std::string> keys = all_keys();
  Parameters parameters;
  std::vector<std::string> seen;
  while (!text.empty()) {
    const std::string_view item = take_item(text);
    if (item.empty()) continue;
    const auto equals = item.find('=');
    const std::string_view written = trim(item.substr(0, equals));
    const std::string key = lower(written);
    if (std::find(keys.begin(), keys.end(), key) == keys.end()) {
      if (equals == std::string_view::npos && !seen.empty() && parse_number(item.substr(0, 1))) {
        return failure(seen.back() + ": " + quote(item) +
                       " follows a comma; a decimal number takes a point");
      }
      return failure("unknown key " + quote(written) + suggestion(key, keys));
    }
    if (equals == std::string_view::npos) return failure(key + ": needs '=' and a value");
    if (std::find(seen.begin(), seen.end(), key) != seen.end()) {
      return failure(key + ": repeated; this key is given twice");
    }
    seen.push_back(key);
    if (const auto done = set(parameters, key, trim(item.substr(equals + 1))); !done) {
      return failure(key + ": " + done.error());
    }
  }
  return parameters;
}

}  // namespace priority
