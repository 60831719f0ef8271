// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/ranked_queue.h"

namespace priority::inline analysis {

/// How a row, or all the rows of a user or an account, fare. What cannot be seen is empty.
struct Movement {
  std::size_t jobs = 0;
  std::size_t up = 0;
  std::size_t down = 0;
  std::optional<std::int64_t> places = 0;  ///< gained
  std::optional<std::int64_t> points = 0;

  static Movement of(const RowScore& old, const RowScore& fresh);
  void add(const Movement& other, bool new_job);
  /// To sort by: places first, then points.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> size() const;
};

/// The queue under the running settings, and `later` under the wanted ones.
class QueueMoves {
 public:
  enum class By : std::uint8_t { kUser, kAccount };
  using Groups = std::vector<std::pair<std::string_view, Movement>>;

  QueueMoves(const Setup& setup, Time later);

  [[nodiscard]] const RankedQueue& old() const { return old_; }
  [[nodiscard]] const RankedQueue& fresh() const { return fresh_; }
  /// Whether ranks can be seen on both sides.
  [[nodiscard]] bool ranked() const { return !old_.order().empty() && !fresh_.order().empty(); }

  /// The rows that are ready on either side, in the view's order.
  [[nodiscard]] const std::vector<std::uint32_t>& rows() const { return rows_; }
  [[nodiscard]] Movement of(std::uint32_t row) const {
    return Movement::of(old_[row], fresh_[row]);
  }
  [[nodiscard]] const Movement& total() const { return total_; }

  // Both have the biggest moves first.
  [[nodiscard]] std::vector<std::uint32_t> sorted_rows() const;
  [[nodiscard]] Groups groups(By by) const;

 private:
  const LiveView& view_;
  RankedQueue old_;
  RankedQueue fresh_;
  std::vector<std::uint32_t> rows_;
  Movement total_;
};

}  // namespace priority::inline analysis
