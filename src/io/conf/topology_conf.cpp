// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/topology_conf.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/conf/syntax.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

constexpr std::size_t kMostSwitchedNodes = 2'000'000;
constexpr std::array<std::string_view, 4> kLeafKeys{"SwitchName", "Nodes", "LinkSpeed", "Level"};

Result<void> add_switch(std::string_view line, std::size_t& budget, LeafSwitches& leaves) {
  const std::vector<ConfPair> pairs = take_pairs(line);
  if (pairs.empty() || !equals_ignoring_case(pairs[0].key, "SwitchName")) {
    return failure("it does not start with SwitchName=");
  }
  if (!trim(line).empty() || pairs[0].value.find('=') != std::string::npos) {
    return failure(
        "it is not all Key=Value with plain spaces between; check its spaces and quotes");
  }
  std::string_view nodes;
  bool misspelt = false;
  for (const ConfPair& pair : pairs) {
    if (equals_ignoring_case(pair.key, "Switches")) return {};
    if (equals_ignoring_case(pair.key, "Nodes")) nodes = pair.value;
    misspelt |= std::ranges::none_of(
        kLeafKeys, [&](std::string_view key) { return equals_ignoring_case(pair.key, key); });
  }
  // A switch may be empty, to wait for dynamic nodes.
  if (nodes.empty() && misspelt) return failure("it has neither Nodes= nor Switches=");
  return expand_hostlist(nodes, budget).map([&](std::vector<std::string> names) {
    budget -= names.size();
    leaves.push_back(std::move(names));
  });
}

}  // namespace

Result<LeafSwitches> read_topology_conf(ByteSource source) {
  LineReader lines(std::move(source));
  LeafSwitches leaves;
  std::size_t budget = kMostSwitchedNodes;
  std::string joined;
  while (const auto line = lines.next()) {
    joined += line->substr(0, line->find('#'));
    if (trim(joined).ends_with('\\')) {
      joined.erase(joined.rfind('\\'));
      continue;
    }
    const auto added = trim(joined).empty() ? Result<void>() : add_switch(joined, budget, leaves);
    if (!added) return failure(fmt::format("line {}: {}", lines.number(), added.error()));
    joined.clear();
  }
  if (!lines.error().empty()) return failure(lines.error());
  return leaves;
}

}  // namespace priority::inline io
