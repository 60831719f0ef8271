// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "priority/result.h"

namespace priority {

/// The integral over [from, to] of 2^(-(now - s) / half_life); with half-life 0, to - from.
double decayed_seconds(double from, double to, double now, double half_life);

/// What is left of 1 after `seconds`.
double decay(double seconds, double half_life);

/// The recent history of one kind of usage, for each row of a ledger: `usage_window`.
///
/// Time is cut into buckets of 1% of the window, counted from the epoch, so two windows of one
/// length have the same buckets. The newest is open; the 100 before it are closed, and the oldest
/// of those counts for the part of it that is still inside the window.
struct Window {
  static constexpr std::size_t kBuckets = 100;

  std::string tres;  ///< what it counts; empty for billing
  Time length = 0;
  double open_since = 0;       ///< when the open bucket began
  std::uint32_t oldest = 0;    ///< the closed buckets are a ring, starting here
  std::vector<double> open;    ///< by row, decayed to the ledger's time
  std::vector<float> closed;   ///< kBuckets for each row; times `scales`, the decayed usage
  std::vector<double> scales;  ///< by bucket, so that decay need not touch every row

  Window() = default;
  /// Empty, with no rows.
  Window(std::string counted, Time seconds, Time now);

  [[nodiscard]] double width() const { return static_cast<double>(length) / kBuckets; }

  void resize(std::size_t rows);
  void scale(std::size_t row, double part);
  void spread_evenly(std::size_t row, double usage, Time now);
  /// Adds row `from` to row `to`, and clears it.
  void move(std::size_t from, std::size_t to);

  /// Decays from `before` to `now`, closing the buckets that end on the way.
  void advance(Time before, Time now, double half_life);

  /// Leaves the part `left` of all usage, and closes the buckets before the one that begins at
  /// `opens`.
  void age(double left, double opens);

  /// A row's decayed usage in the open bucket, and in those before it back to the time `since`.
  [[nodiscard]] std::vector<double> newest(std::size_t row, Time since) const;
  /// Replaces that many buckets with what newest() gave.
  void set_newest(std::size_t row, std::span<const double> usage);

  /// Where a stretch of time falls: its decayed seconds in each bucket, from the newest one that it
  /// meets, which is `skipped` places behind the open one.
  struct Spread {
    std::size_t skipped = 0;
    std::vector<double> seconds;
  };
  /// Fills `spread` for [from, to], valued at `now`.
  void spread(Time from, Time to, Time now, double half_life, Spread& spread) const;
  void charge(std::size_t row, double rate, const Spread& spread);

  /// The usage inside the window, by row.
  [[nodiscard]] std::vector<double> totals(Time now) const;

  /// False for a window from state format 1 or 2, whose buckets began at any time.
  [[nodiscard]] bool is_aligned() const;

  /// The same history in the buckets of a window of this length.
  [[nodiscard]] Window with_length(Time seconds, Time now) const;
};

}  // namespace priority
