// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/queue_moves.h"

#include <algorithm>
#include <cstdlib>
#include <map>

namespace priority::inline analysis {

Movement Movement::of(const RowScore& old, const RowScore& fresh) {
  Movement one{1, 0, 0, std::nullopt, std::nullopt};
  if (old.priority && fresh.priority) one.points = std::int64_t{*fresh.priority} - *old.priority;
  if (old.rank && fresh.rank) one.places = std::int64_t{*old.rank} - *fresh.rank;
  one.up = one.places.value_or(0) > 0 ? 1 : 0;
  one.down = one.places.value_or(0) < 0 ? 1 : 0;
  return one;
}

void Movement::add(const Movement& other, bool new_job) {
  jobs += new_job ? 1 : 0;
  up += other.up;
  down += other.down;
  if (places) places = *places + other.places.value_or(0);
  points = points && other.points ? std::optional(*points + *other.points) : std::nullopt;
}

std::pair<std::int64_t, std::int64_t> Movement::size() const {
  return {std::abs(places.value_or(0)), std::abs(points.value_or(0))};
}

QueueMoves::QueueMoves(const Setup& setup, Time later)
    : view_(setup.view),
      old_(setup.running, RankedQueue::Source::kComputed),
      fresh_(setup, RankedQueue::Source::kComputed, later) {
  for (std::uint32_t row = 0; row < view_.rows.size(); ++row) {
    if (!old_[row].ready && !fresh_[row].ready) continue;
    total_.add(of(row), rows_.empty() || view_.rows[rows_.back()].job != view_.rows[row].job);
    rows_.push_back(row);
  }
}

std::vector<std::uint32_t> QueueMoves::sorted_rows() const {
  std::vector<std::pair<std::pair<std::int64_t, std::int64_t>, std::uint32_t>> sizes;
  sizes.reserve(rows_.size());
  for (const std::uint32_t row : rows_) sizes.emplace_back(of(row).size(), row);
  std::stable_sort(sizes.begin(), sizes.end(), [](auto a, auto b) { return a.first > b.first; });
  std::vector<std::uint32_t> sorted;
  sorted.reserve(sizes.size());
  for (const auto& each : sizes) sorted.push_back(each.second);
  return sorted;
}

QueueMoves::Groups QueueMoves::groups(By by) const {
  std::map<std::string_view, Movement> sums;
  const LiveJob* last = nullptr;
  for (const std::uint32_t row : rows_) {
    const LiveJob& job = view_.job_of(row);
    Movement& sum = sums[by == By::kUser ? job.user : job.account];
    if (!ranked()) sum.places.reset();
    sum.add(of(row), std::exchange(last, &job) != &job);
  }
  Groups sorted(sums.begin(), sums.end());
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const auto& a, const auto& b) { return a.second.size() > b.second.size(); });
  return sorted;
}

}  // namespace priority::inline analysis
