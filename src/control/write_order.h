// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "priority/id_index.h"

namespace priority::inline control {

/// A new priority for one row of one job.
struct RowWrite {
  static constexpr std::uint16_t kOnlyRow = 0xffff;

  std::uint32_t priority = 0;
  std::uint32_t old = 0;
  // Among equal priorities the scheduler goes by these three.
  std::uint32_t submit = 0;
  std::uint32_t lead = 0;  ///< the id of the job, or of its array
  std::uint32_t task = 0;

  std::uint32_t job_id = 0;
  std::uint16_t row = kOnlyRow;
  bool main = true;            ///< it is also the job's own priority
  std::uint32_t revision = 0;  ///< set by WriteOrder
  const void* hint = nullptr;  ///< where the job lay; only to prefetch

  /// Whether the scheduler takes this row first, once both are written.
  [[nodiscard]] bool before(const RowWrite& other) const {
    return std::tie(other.priority, submit, lead, task) <
           std::tie(priority, other.submit, other.lead, other.task);
  }
};

/// The order in which a recalculation's priorities are stored, so that the scheduler may run
/// between any two writes: a row that is ahead of another before and after is ahead of it all
/// along.
///
/// Rows that rise go from the first in the new order to the last, and rows that fall from the last
/// to the first. So a riser never passes one that ends ahead of it, which has risen already; and a
/// faller never drops behind one that ends behind it, which has fallen already.
///
/// reserve(), plan(), sort() and preview() are the worker's, and may run beside arrive(),
/// withdraw() and knows(). All else needs the object alone.
class WriteOrder {
 public:
  /// Forgets all, but keeps its memory.
  void clear();

  /// Makes room for about this many jobs, so that plan() seldom has to move the others.
  void reserve(std::size_t jobs);

  /// Adds a write that changes a priority. Call sort() after the last.
  void plan(const RowWrite& write) {
    Direction& direction = directions_[write.priority > write.old ? kRising : kFalling];
    if (!direction.planned.empty()) {
      const RowWrite& earlier = direction.planned.back();
      direction.ties_in_order &= std::tie(earlier.submit, earlier.lead, earlier.task) <=
                                 std::tie(write.submit, write.lead, write.task);
    }
    direction.order.push_back(std::uint64_t{~write.priority} << 32U | direction.planned.size());
    direction.planned.push_back(write);
  }
  void sort();

  /// Drops a job's writes, since it is being scored anew. Call this before arrive().
  void withdraw(std::uint32_t job_id);
  [[nodiscard]] bool knows(std::uint32_t job_id) const { return revision_of(job_id) != 0; }

  /// Takes a row that was scored since, and returns what to store for it now: its new priority if
  /// its turn has passed, and otherwise its old one, until take() gives it.
  std::uint32_t arrive(RowWrite write);

  /// Replaces `writes` with the next ones, looking at up to `most`. Returns whether more are left.
  bool take(std::size_t most, std::vector<RowWrite>& writes);

  /// Shows about the writes that take() will give.
  template <class See>
  void preview(std::size_t most, See see) const {
    for (const Direction& direction : directions_) {
      const std::size_t count = std::min(most, direction.order.size() - direction.next);
      for (std::size_t i = 0; i < count; ++i) see(direction.at(direction.next + i));
      most -= count;
    }
  }

 private:
  enum Way : std::uint8_t { kRising, kFalling };

  struct Direction {
    std::vector<RowWrite> planned;
    std::vector<std::uint64_t> order;  // a sort key, and in the low half a place in `planned`
    bool ties_in_order = true;         // as they most often are, since jobs come in order of id
    std::size_t next = 0;
    std::vector<RowWrite> arrived;  // a heap, with the first to write on top
    std::optional<RowWrite> last;   // that was taken

    [[nodiscard]] const RowWrite& at(std::size_t place) const {
      return planned[static_cast<std::uint32_t>(order[place])];
    }
    [[nodiscard]] bool done() const { return next == order.size() && arrived.empty(); }
  };

  static bool sooner(Way way, const RowWrite& a, const RowWrite& b) {
    return way == kRising ? a.before(b) : b.before(a);
  }
  void sort(Way way);
  void take_one(Way way, std::vector<RowWrite>& writes);
  [[nodiscard]] std::uint32_t revision_of(std::uint32_t job_id) const {
    const std::uint32_t at = revised_.find(job_id);
    return at == kNoIndex ? 0 : revisions_[at];
  }

  std::array<Direction, 2> directions_;
  std::vector<std::uint64_t> spare_;
  IdIndex revised_;
  std::vector<std::uint32_t> revisions_;
};

}  // namespace priority::inline control
