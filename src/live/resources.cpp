// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/resources.h"

#include <algorithm>

#include "core/suffixes.h"
#include "priority/text.h"

namespace priority::inline live {

double count_in(const GresCounts& counts, std::string_view name) {
  const auto found = std::ranges::find(counts, name, &GresCounts::value_type::first);
  return found != counts.end() ? found->second : 0;
}

void add_to(GresCounts& counts, std::string_view name, double count) {
  const auto found = std::ranges::find(counts, name, &GresCounts::value_type::first);
  (found != counts.end() ? *found : counts.emplace_back(name, 0)).second += count;
}

std::optional<GresCounts> parse_gres(std::string_view text) {
  // Parentheses hold sockets or indexes, with commas of their own, or stand for no type.
  std::string plain;
  int depth = 0;
  for (const char c : text) {
    depth += c == '(' ? 1 : 0;
    if (depth == 0) plain += c == '=' ? ':' : c;
    depth -= c == ')' && depth > 0 ? 1 : 0;
  }
  GresCounts counts;
  for (std::string_view item : split(plain, ',')) {
    if (item.starts_with("gres:") || item.starts_with("gres/")) item.remove_prefix(5);
    auto parts = split(item, ':');
    if (parts.empty() || std::ranges::count(parts, "no_consume") > 0) continue;
    const auto count = parts.size() > 1 ? parse_amount(parts.back()) : std::nullopt;
    if (count) parts.pop_back();
    if (parts.size() > 2 || count.value_or(0) < 0) return std::nullopt;
    add_to(counts, parts[0], count.value_or(1));
    if (parts.size() == 2) {
      add_to(counts, std::string(parts[0]) + ":" + std::string(parts[1]), count.value_or(1));
    }
  }
  return counts;
}

}  // namespace priority::inline live
