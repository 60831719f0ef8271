// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <random>

#include "priority/result.h"

namespace priority::replay {

/// Milliseconds since the Unix epoch. A trace has whole seconds, but what a scheduler sees depends
/// on the order of events inside one.
using Moment = std::int64_t;
inline constexpr Moment kSecond = 1000;
inline constexpr Moment kNoMoment = INT64_MAX;

/// The part of a replay that its seed decides.
class Chance {
 public:
  explicit Chance(std::uint64_t seed) : random_(seed) {}

  /// From 0 to below `bound`. The standard fixes the generator's output, but not its
  /// distributions'.
  std::int64_t below(std::int64_t bound) {
    return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(bound));
  }
  Moment within(Time second) { return second * kSecond + below(kSecond); }

 private:
  std::mt19937_64 random_;
};

}  // namespace priority::replay
