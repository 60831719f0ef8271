// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>

#include "priority/formula.h"

namespace priority {

/// Each level of nesting leaves at most this many operands waiting: one for each rank of operator,
/// and two arguments of a function.
inline constexpr std::size_t kOperandsPerLevel = 8;
inline constexpr std::size_t kFormulaStack =
    Formula::kMaxLets + (Formula::kMaxDepth + 2) * kOperandsPerLevel;

/// More different inputs than this do not fit in Formula::kMaxLength characters.
inline constexpr std::size_t kMaxInputs = Formula::kMaxLength / 4;

/// Nor do more steps than this; but a formula and its lets together might have them.
inline constexpr std::size_t kMaxSteps = 2 * Formula::kMaxLength;

}  // namespace priority
