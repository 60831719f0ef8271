// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/fairshare.h"

#include <algorithm>
#include <cmath>

namespace priority {
namespace {

// Classic and depth-oblivious differ only in how usage below the top level is made effective.
template <class Blend>
FairShares top_down(const Tree& tree, std::span<const double> totals, double dampening,
                    Blend blend) {
  FairShares result;
  auto& effective = result.effective_usage;
  effective.assign(tree.size(), 1);
  result.factor.assign(tree.size(), classic_factor(1, 1, dampening));
  for (std::uint32_t at = 1; at < tree.size(); ++at) {
    const Tree::Node& node = tree.node(at);
    const double usage = totals[0] > 0 ? totals[at] / totals[0] : 0;
    if (node.share_parent == 0) {
      effective[at] = usage;
    } else if (node.use_parent) {
      effective[at] = effective[node.share_parent];
    } else {
      effective[at] = blend(node, usage, effective[node.share_parent]);
    }
    result.factor[at] = node.use_parent
                            ? result.factor[node.share_parent]
                            : classic_factor(effective[at], node.cluster_shares, dampening);
  }
  return result;
}

// For each account, the sum of `value` over its competitors that have shares of their own.
template <class Value>
std::vector<double> sum_by_level(const Tree& tree, Value value) {
  std::vector<double> sums(tree.size());
  for (std::uint32_t at = 1; at < tree.size(); ++at) {
    if (!tree.node(at).use_parent) sums[tree.node(at).share_parent] += value(at);
  }
  return sums;
}

}  // namespace

std::vector<double> user_totals(const Tree& tree, std::span<const double> own) {
  std::vector<double> totals(tree.distinct_users());
  for (std::uint32_t at = 0; at < std::min<std::size_t>(tree.size(), own.size()); ++at) {
    if (tree.node(at).is_user()) totals[tree.node(at).user] += own[at];
  }
  return totals;
}

std::vector<double> subtree_totals(const Tree& tree, std::span<const double> own) {
  // Keeps every sum finite, whatever a damaged counter holds.
  constexpr double kLargest = 1e290;
  std::vector<double> totals(tree.size());
  for (std::uint32_t at = tree.size(); at-- > 0;) {
    if (at < own.size() && own[at] > 0) totals[at] += std::min(own[at], kLargest);
    if (at > 0) totals[tree.node(at).parent] += totals[at];
  }
  return totals;
}

double classic_factor(double effective_usage, double shares, double dampening) {
  return shares > 0 ? std::exp2(-effective_usage / shares / dampening) : 0;
}

FairShares classic(const Tree& tree, std::span<const double> totals, double dampening) {
  const auto shares = sum_by_level(tree, [&](auto at) { return tree.node(at).level_shares; });
  return top_down(tree, totals, dampening, [&](const Tree::Node& node, double usage, double above) {
    return shares[node.share_parent] > 0 ? usage + (above - usage) * node.level_shares : above;
  });
}

FairShares depth_oblivious(const Tree& tree, std::span<const double> totals, double dampening) {
  // How hard a parent that is off its target holds back a child that leans the other way.
  constexpr double kParentPull = 5;
  const auto level_usage = sum_by_level(tree, [&](auto at) { return totals[at]; });
  return top_down(tree, totals, dampening, [&](const Tree::Node& node, double usage, double above) {
    const double parent_shares = tree.node(node.share_parent).cluster_shares;
    if (node.cluster_shares <= 0 || above <= 0 || usage <= 0) return usage;
    const double parent_ratio = above / parent_shares;
    const double level_ratio = level_usage[node.share_parent] / totals[0] / parent_shares;
    const double local_ratio = usage / node.cluster_shares / level_ratio;
    const double pull = kParentPull * std::log(parent_ratio);
    const double power = pull * std::log(local_ratio) >= 0 ? 1 : 1 / (1 + pull * pull);
    return parent_ratio * std::pow(local_ratio, power) * node.cluster_shares;
  });
}

}  // namespace priority
