// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/setup/setup.h"

// Usage, from the rounded totals and fractions that the controller tells. Lists are by position in
// the tree.
namespace priority::inline analysis {

/// What each association has beyond its children, which for an account comes from removed users.
/// Children whose rounded totals exceed their parent's are scaled to fit. A missing total is the
/// children's.
std::vector<double> own_parts(const Tree& tree, std::span<const double> totals);

/// Each association's total at the last recalculation, if usage has moved since. RawUsage grows as
/// soon as a job ends, while NormUsage, EffectvUsage and LevelFS stay until the next one.
std::optional<std::vector<double>> totals_at_recalculation(const Setup& setup);

/// The factor that the controller gives an association's jobs where no formula reads the job.
double told_fairshare(const Setup& running, const LiveAssociation& told);

}  // namespace priority::inline analysis
