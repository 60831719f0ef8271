// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/write_order.h"

#include <numeric>

namespace priority::inline control {
namespace {

// A stable sort by the high half. With std::sort, ordering a large queue would cost as much as
// scoring it.
void radix_sort(std::vector<std::uint64_t>& keys, std::vector<std::uint64_t>& spare) {
  constexpr unsigned kBits = 11;
  constexpr std::uint64_t kMask = (1U << kBits) - 1;
  if (keys.empty()) return;
  std::uint32_t least = 0xffffffff;
  std::uint32_t most = 0;
  for (const std::uint64_t key : keys) {
    least = std::min<std::uint32_t>(least, key >> 32U);
    most = std::max<std::uint32_t>(most, key >> 32U);
  }
  spare.reserve(keys.capacity());
  spare.resize(keys.size());
  for (unsigned shift = 0; std::uint64_t{most - least} >> shift != 0; shift += kBits) {
    const auto digit = [&](std::uint64_t key) { return ((key >> 32U) - least) >> shift & kMask; };
    std::array<std::uint32_t, kMask + 1> places{};
    for (const std::uint64_t key : keys) ++places[digit(key)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const std::uint64_t key : keys) spare[places[digit(key)]++] = key;
    keys.swap(spare);
  }
}

}  // namespace

void WriteOrder::clear() {
  for (Direction& direction : directions_) {
    direction.planned.clear();
    direction.order.clear();
    direction.ties_in_order = true;
    direction.next = 0;
    direction.arrived.clear();
    direction.last.reset();
  }
  revised_ = {};
  revisions_.clear();
}

void WriteOrder::reserve(std::size_t jobs) {
  // Room that is never used is never touched, and costs no memory.
  for (Direction& direction : directions_) {
    if (direction.planned.capacity() < 2 * jobs) direction.planned.reserve(4 * jobs);
    direction.order.reserve(direction.planned.capacity());
  }
}

void WriteOrder::sort() {
  sort(kRising);
  sort(kFalling);
}

void WriteOrder::sort(Way way) {
  const std::vector<RowWrite>& planned = directions_[way].planned;
  std::vector<std::uint64_t>& order = directions_[way].order;
  radix_sort(order, spare_);

  const auto before = [&](std::uint64_t a, std::uint64_t b) {
    return planned[static_cast<std::uint32_t>(a)].before(planned[static_cast<std::uint32_t>(b)]);
  };
  const auto tied = [](std::uint64_t a, std::uint64_t b) { return (a ^ b) >> 32U == 0; };
  for (auto run = order.begin(); !directions_[way].ties_in_order && run != order.end();) {
    run = std::adjacent_find(run, order.end(), tied);
    const auto end =
        std::find_if(run, order.end(), [&](std::uint64_t key) { return !tied(key, *run); });
    if (!std::is_sorted(run, end, before)) std::sort(run, end, before);
    run = end;
  }
  if (way == kFalling) std::reverse(order.begin(), order.end());
}

void WriteOrder::withdraw(std::uint32_t job_id) {
  const auto fresh = static_cast<std::uint32_t>(revisions_.size());
  const std::uint32_t at = revised_.insert(job_id, fresh);
  if (at == fresh) revisions_.push_back(0);
  ++revisions_[at];
}

std::uint32_t WriteOrder::arrive(RowWrite write) {
  if (write.priority == write.old) return write.old;
  const Way way = write.priority > write.old ? kRising : kFalling;
  Direction& direction = directions_[way];
  if (direction.last && sooner(way, write, *direction.last)) return write.priority;
  write.revision = revision_of(write.job_id);
  direction.arrived.push_back(write);
  std::push_heap(direction.arrived.begin(), direction.arrived.end(),
                 [way](const RowWrite& a, const RowWrite& b) { return sooner(way, b, a); });
  return write.old;
}

void WriteOrder::take_one(Way way, std::vector<RowWrite>& writes) {
  Direction& direction = directions_[way];
  std::vector<RowWrite>& arrived = direction.arrived;
  if (arrived.empty() || (direction.next < direction.order.size() &&
                          sooner(way, direction.at(direction.next), arrived.front()))) [[likely]] {
    writes.push_back(direction.at(direction.next++));
    return;
  }
  std::pop_heap(arrived.begin(), arrived.end(),
                [way](const RowWrite& a, const RowWrite& b) { return sooner(way, b, a); });
  writes.push_back(arrived.back());
  arrived.pop_back();
}

[[gnu::flatten]] bool WriteOrder::take(std::size_t most, std::vector<RowWrite>& writes) {
  writes.clear();
  for (const Way way : {kRising, kFalling}) {
    const std::size_t first = writes.size();
    while (writes.size() < most && !directions_[way].done()) take_one(way, writes);
    if (writes.size() > first) directions_[way].last = writes.back();
  }
  if (!revisions_.empty()) {
    std::erase_if(writes,
                  [&](const RowWrite& each) { return each.revision != revision_of(each.job_id); });
  }
  return !directions_[kRising].done() || !directions_[kFalling].done();
}

}  // namespace priority::inline control
