// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

namespace priority {

/// `usage + change`, but not below 0. Taking away all that was charged leaves a rounding error, so
/// less than the part `rounding` of the usage becomes 0 too.
inline double corrected(double usage, double change, double rounding) {
  const double sum = usage + change;
  return sum > rounding * usage ? sum : 0;
}

}  // namespace priority
