// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

// Statistics that the replay and the report share, so that their figures can be compared.
namespace priority {

/// Interpolates between the two nearest values, as spreadsheets do. It reorders `values`, which
/// must not be empty.
inline double quantile(std::vector<double>& values, double fraction) {
  const double rank = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(values.begin(), below, values.end());
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), rank - std::floor(rank));
}

/// The classes are 1, 2-4, 5-16, 17-64 and so on.
inline std::int64_t top_of_size_class(std::int64_t cpus) {
  const auto bits = static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(cpus - 1)));
  return std::int64_t{1} << (bits + bits % 2);
}

}  // namespace priority
