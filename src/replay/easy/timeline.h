// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>

#include "priority/result.h"
#include "replay/machine.h"

namespace priority::replay {

/// What a pool has free, now and as its running jobs reach their time limits.
/// Each question starts from the answer to the last, so asking much the same again costs little.
class Timeline {
 public:
  explicit Timeline(Amount capacity) : free_(capacity), free_at_cursor_(capacity) {}

  [[nodiscard]] const Amount& free() const { return free_; }

  void take(const Amount& amount, Time until) {
    free_ -= amount;
    releases_[until] += amount;
    if (until > cursor_) free_at_cursor_ -= amount;
  }

  /// Undoes a take(), at `until` or before.
  void give_back(const Amount& amount, Time until) {
    free_ += amount;
    const auto found = releases_.find(until);
    if ((found->second -= amount).cpus == 0) releases_.erase(found);
    if (until > cursor_) free_at_cursor_ += amount;
  }

  const Amount& free_at(Time time) {
    if (time == cursor_) return free_at_cursor_;
    auto next = releases_.upper_bound(cursor_);
    for (; next != releases_.end() && next->first <= time; ++next) free_at_cursor_ += next->second;
    while (next != releases_.begin() && (--next)->first > time) free_at_cursor_ -= next->second;
    cursor_ = time;
    return free_at_cursor_;
  }

  /// When `need`, which the whole pool must hold, is sure to be free; 0 if it is now.
  Time earliest(const Amount& need) {
    if (free_.holds(need)) return 0;
    auto next = releases_.upper_bound(cursor_);
    for (; !free_at_cursor_.holds(need); ++next) free_at_cursor_ += next->second;
    for (--next; (free_at_cursor_ - next->second).holds(need); --next) {
      free_at_cursor_ -= next->second;
    }
    return cursor_ = next->first;
  }

 private:
  Amount free_;
  std::map<Time, Amount> releases_;
  Time cursor_ = 0;
  Amount free_at_cursor_;
};

}  // namespace priority::replay
