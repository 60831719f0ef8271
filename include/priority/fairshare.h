// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "priority/tree.h"

// The fair-share algorithms. Every list here is by position in the tree.
namespace priority {

/// Each association's own usage plus that of everything below it.
std::vector<double> subtree_totals(const Tree& tree, std::span<const double> own);

/// The same over each user's associations. This list is by Tree::Node::user.
std::vector<double> user_totals(const Tree& tree, std::span<const double> own);

struct FairShares {
  std::vector<double> effective_usage;  ///< sshare's EffectvUsage
  std::vector<double> factor;           ///< what a job gets, 0 to 1
  /// Fair Tree only. Missing for the root and for accounts at Fairshare=parent.
  std::vector<double> level_fs;
};

/// `totals` is from subtree_totals(). Accounts have factor 0.
FairShares fair_tree(const Tree& tree, std::span<const double> totals);
FairShares classic(const Tree& tree, std::span<const double> totals, double dampening);
FairShares depth_oblivious(const Tree& tree, std::span<const double> totals, double dampening);

/// Whether Fair Tree takes two LevelFS values as a tie: they differ by no more than rounding.
bool tied(double a, double b);

/// 2^(-usage / shares / dampening), and 0 with no shares.
double classic_factor(double effective_usage, double shares, double dampening);

}  // namespace priority
