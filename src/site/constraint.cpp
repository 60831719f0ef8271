// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/constraint.h"

#include <vector>

#include "priority/text.h"

namespace priority::site {

// Slurm's operators have no precedence: it works from left to right.
std::optional<NodeSet> nodes_meeting(std::string_view constraint, const Features& features,
                                     std::size_t nodes) {
  struct Level {
    NodeSet so_far;
    char joiner = '|';
  };
  constexpr std::size_t kDeepest = 16;
  std::vector<Level> levels{{NodeSet(nodes)}};
  const auto take = [&](const NodeSet& term) {
    Level& level = levels.back();
    level.joiner == '|' ? level.so_far |= term : level.so_far &= term;
  };
  for (std::string_view rest = constraint; !rest.empty();) {
    const std::size_t length = std::min(rest.find_first_of("&,|()[]"), rest.size());
    if (const std::string_view word = trim(rest.substr(0, length)); !word.empty()) {
      const auto found = features.find(word.substr(0, word.find('*')));
      if (word[0] != '*') take(found == features.end() ? NodeSet(nodes) : found->second);
    }
    if (length == rest.size()) break;
    const char mark = rest[length];
    rest.remove_prefix(length + 1);
    if (mark == '(' || mark == '[') {
      if (levels.size() == kDeepest) return std::nullopt;
      levels.push_back({NodeSet(nodes)});
    } else if (mark == ')' || mark == ']') {
      if (levels.size() == 1) return std::nullopt;
      const NodeSet inner = std::move(levels.back().so_far);
      levels.pop_back();
      take(inner);
    } else {
      levels.back().joiner = mark;
    }
  }
  return levels.size() == 1 ? std::optional(levels[0].so_far) : std::nullopt;
}

}  // namespace priority::site
