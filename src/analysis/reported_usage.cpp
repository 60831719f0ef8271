// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/reported_usage.h"

#include <algorithm>
#include <cmath>

namespace priority::inline analysis {
namespace {

bool rounds_to(double exact, double told) {
  return exact == told || std::abs(exact - told) <= 1e-6 + 1e-12 * std::min(exact, told);
}

// An association's part of the usage of its level. Six decimals of LevelFS say more about a small
// part than six decimals of the part itself.
double told_part(const Standing& told, double level_shares) {
  const double part = level_shares / told.level_fs;
  return part < told.level_fs && rounds_to(part, told.effective_usage) ? part
                                                                       : told.effective_usage;
}

// Fair Tree's figures are fractions of a level, so each level is taken by itself.
bool rewind_levels(const Setup& setup, const std::vector<double>& now, std::vector<double>& then) {
  const Tree& tree = setup.running.tree();
  bool moved = false;
  std::vector<double> parts;
  for (std::uint32_t parent = 0; parent < tree.size(); ++parent) {
    const auto children = tree.competitors(parent);
    bool level_moved = false;
    parts.clear();
    for (const std::uint32_t at : children) {
      const LiveAssociation* told = setup.view.reported(tree[at].id);
      const double shares = tree.node(at).level_shares;
      const double part = now[parent] > 0 ? now[at] / now[parent] : 0;
      const bool known = told != nullptr && !std::isnan(told->standing.effective_usage);
      parts.push_back(known ? told_part(told->standing, shares) : part);
      if (!known || tree.node(at).use_parent) continue;
      level_moved |= !rounds_to(part, told->standing.effective_usage) ||
                     (shares > 0 && !rounds_to(shares / part, told->standing.level_fs));
    }
    for (std::size_t i = 0; i < children.size(); ++i) {
      const std::uint32_t at = children[i];
      const double part = now[parent] > 0 ? now[at] / now[parent] : 0;
      then[at] = (level_moved ? parts[i] : part) * then[parent];
    }
    moved |= level_moved;
  }
  // An account at Fairshare=parent has no figures of its own.
  for (std::uint32_t at = 1; at < tree.size(); ++at) {
    if (tree.node(at).use_parent && !tree.node(at).is_user()) then[at] = kMissing;
  }
  return moved;
}

bool rewind_fractions(const Setup& setup, const std::vector<double>& now,
                      std::vector<double>& then) {
  const Tree& tree = setup.running.tree();
  bool moved = false;
  for (std::uint32_t at = 1; at < tree.size(); ++at) {
    const LiveAssociation* told = setup.view.reported(tree[at].id);
    // multifactor works out a user's figures only once a job needs them.
    if (told == nullptr || std::isnan(told->standing.effective_usage + told->standing.norm_usage) ||
        rounds_to(now[0] > 0 ? now[at] / now[0] : 0, told->standing.norm_usage)) {
      continue;
    }
    then[at] = told->standing.norm_usage * then[0];
    moved = true;
  }
  return moved;
}

}  // namespace

std::vector<double> own_parts(const Tree& tree, std::span<const double> totals) {
  std::vector<double> own(tree.size());
  std::vector<double> below(tree.size());
  for (std::uint32_t at = tree.size(); at-- > 0;) {
    const double total = totals[at];
    own[at] = std::isfinite(total) ? std::max(total, 0.0) : below[at];
    if (at > 0) below[tree.node(at).parent] += own[at];
  }
  std::vector<double> scale(tree.size(), 1);
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    if (at > 0) own[at] *= scale[tree.node(at).parent];
    // A greater gap is not rounding: the parent's total is behind.
    if (below[at] > own[at] && own[at] > below[at] * 0.999) scale[at] = own[at] / below[at];
    own[at] = std::max(own[at] - below[at], 0.0);
  }
  return own;
}

std::optional<std::vector<double>> totals_at_recalculation(const Setup& setup) {
  const Setup& running = setup.running;
  if (running.no_usage || !setup.view.conf.has_database()) return std::nullopt;
  const std::vector<double> now = subtree_totals(running.tree(), running.usage.raw);
  std::vector<double> then = now;
  if (then[0] <= 0) then[0] = 1;
  const bool moved = running.policy().algorithm() == Algorithm::kFairTree
                         ? rewind_levels(setup, now, then)
                         : rewind_fractions(setup, now, then);
  return moved ? std::optional(std::move(then)) : std::nullopt;
}

double told_fairshare(const Setup& running, const LiveAssociation& told) {
  if (running.custom || running.policy().algorithm() == Algorithm::kFairTree) {
    return told.standing.fairshare;
  }
  return classic_factor(told.standing.effective_usage, told.standing.norm_shares,
                        running.policy().settings().dampening);
}

}  // namespace priority::inline analysis
