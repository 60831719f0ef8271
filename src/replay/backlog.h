// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "replay/lane.h"
#include "replay/priorities.h"

namespace priority::replay {

/// The waiting jobs, in the order that a scheduler takes them.
///
/// Where the policy allows, jobs of one kind stand in one Lane, and only the first of each lane is
/// scored at a recalculation; the others are when a walk reaches them. So the cost of a deep queue
/// follows the number of its kinds, not of its jobs.
class Backlog {
 public:
  /// Jobs go by rank, then by priority, then by turn.
  struct Waiting {
    std::uint32_t rank = 0;
    std::uint32_t priority = 0;
    std::uint32_t turn = 0;  ///< its position in the workload, unless it was requeued
    std::uint32_t job = 0;
    std::uint32_t kind = 0;
    std::uint32_t lane = 0;

    [[nodiscard]] bool goes_before(const Waiting& other) const {
      const auto ours = std::uint64_t{rank} << 32U | priority;
      const auto theirs = std::uint64_t{other.rank} << 32U | other.priority;
      if (ours != theirs) return ours > theirs;
      return turn != other.turn ? turn < other.turn : job < other.job;
    }
  };

  /// What to do after a job has been looked at.
  enum class Step : std::uint8_t { kTake, kTakeAndStop, kLeave, kLeaveLane, kStop };
  static constexpr std::uint32_t kAnyPlan = kNoIndex - 1;

  Backlog(const Workload& workload, Priorities& priorities);

  /// Scores a job that has become eligible.
  void add(std::uint32_t job, std::uint32_t rank, std::uint32_t turn, Time now);
  [[nodiscard]] std::size_t size() const { return size_; }

  void recalculate(Time now);

  /// Calls `visit(waiting, plan)` for jobs in order. It passes over those whose plan is longer than
  /// `longest(kind)`, which may only fall during a walk.
  template <class Longest, class Visit>
  void walk(const Longest& longest, const Visit& visit);

  /// Whether `test(kind)` holds for some job. It scores none.
  template <class Test>
  [[nodiscard]] bool any_kind(const Test& test) const {
    return std::any_of(heads_.begin() + static_cast<std::ptrdiff_t>(first_), heads_.end(),
                       [&](const Waiting& head) { return test(head.kind); });
  }

  /// Every job, in order.
  std::vector<Waiting> list();

 private:
  struct Cursor {
    Waiting waiting;
    std::uint32_t slot = 0;
    std::uint32_t head = 0;
  };
  static bool comes_later(const Cursor& a, const Cursor& b) {
    return b.waiting.goes_before(a.waiting);
  }

  std::uint32_t priority_of(Lane::Slot& slot);
  Waiting waiting_at(Waiting head, std::uint32_t slot);
  void enqueue_next(std::uint32_t head, std::uint32_t from, std::uint32_t longest);
  std::uint32_t& open_lane(const Workload::Entry& job);
  bool can_follow(Lane& lane, const Waiting& job);
  void renew_heads();
  void merge_new_heads();
  void reorder();

  const Workload& workload_;
  Priorities& priorities_;
  std::vector<Lane> lanes_;
  std::vector<std::uint32_t> free_lanes_;
  std::vector<std::uint32_t> open_lanes_;  // by kind, then by array: the one to append to
  // The first job of each lane: [first_, sorted_) are in order, and those after them are new.
  std::vector<Waiting> heads_;
  std::size_t first_ = 0;
  std::size_t sorted_ = 0;
  std::size_t size_ = 0;
  std::uint32_t epoch_ = 0;
  // Kept only to save allocations.
  std::vector<Cursor> cursors_;  // a heap
  std::vector<std::size_t> marks_;
  std::vector<Waiting> scratch_;
};

template <class Longest, class Visit>
void Backlog::walk(const Longest& longest, const Visit& visit) {
  merge_new_heads();
  cursors_.clear();
  marks_.clear();
  for (std::size_t next = first_;;) {
    for (; next < sorted_ && (cursors_.empty() || heads_[next].goes_before(cursors_[0].waiting));
         ++next) {
      const std::uint32_t bound = longest(heads_[next].kind);
      if (bound > 0) enqueue_next(static_cast<std::uint32_t>(next), 0, bound);
    }
    if (cursors_.empty()) break;
    std::pop_heap(cursors_.begin(), cursors_.end(), comes_later);
    const auto [waiting, slot, head] = cursors_.back();
    cursors_.pop_back();
    Lane& lane = lanes_[waiting.lane];
    const std::uint32_t plan = lane.plan(slot);
    const Step step = plan <= longest(waiting.kind) ? visit(waiting, plan) : Step::kLeave;
    if (step == Step::kTake || step == Step::kTakeAndStop) {
      lane.remove(slot);
      --size_;
      marks_.push_back(head);
    }
    if (step == Step::kStop || step == Step::kTakeAndStop) break;
    if (step != Step::kLeaveLane) enqueue_next(head, slot + 1, longest(waiting.kind));
  }
  if (!marks_.empty()) renew_heads();
}

}  // namespace priority::replay
