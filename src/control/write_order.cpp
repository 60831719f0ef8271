// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/write_order.h"

#include <numeric>

namespace priority {
namespace {

// A stable sort by the high half, which is at most `highest`. With std::sort, ordering a large
// queue would cost as much as scoring it.
void radix_sort(std::vector<std::uint64_t>& keys, std::vector<std::uint64_t>& spare,
                std::uint64_t highest) {
  constexpr unsigned kBits = 11;
  constexpr std::uint64_t kMask = (1U << kBits) - 1;
  spare.resize(keys.size());
  for (unsigned shift = 32; highest != 0; shift += kBits, highest >>= kBits) {
    std::array<std::uint32_t, kMask + 1> places{};
    for (const std::uint64_t key : keys) ++places[key >> shift & kMask];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const std::uint64_t key : keys) spare[places[key >> shift & kMask]++] = key;
    keys.swap(spare);
  }
}

}  // namespace

void WriteOrder::clear() {
  for (Direction& direction : directions_) {
    direction.planned.clear();
    direction.order.clear();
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
  }
}

void WriteOrder::sort() {
  sort(kRising);
  sort(kFalling);
}

void WriteOrder::sort(Way way) {
  const std::vector<RowWrite>& planned = directions_[way].planned;
  std::vector<std::uint64_t>& order = directions_[way].order;
  std::uint32_t top = 0;
  std::uint32_t bottom = 0xffffffff;
  bool ties_in_order = true;  // as they most often are, since jobs come in order of id
  for (std::size_t at = 0; at < planned.size(); ++at) {
    const RowWrite& write = planned[at];
    const RowWrite& earlier = planned[at > 0 ? at - 1 : 0];
    top = std::max(top, write.priority);
    bottom = std::min(bottom, write.priority);
    ties_in_order &= std::tie(earlier.submit, earlier.lead, earlier.task) <=
                     std::tie(write.submit, write.lead, write.task);
  }
  order.resize(planned.size());
  for (std::size_t at = 0; at < planned.size(); ++at) {
    order[at] = std::uint64_t{top - planned[at].priority} << 32U | at;
  }
  if (!order.empty()) radix_sort(order, spare_, top - bottom);

  const auto before = [&](std::uint64_t a, std::uint64_t b) {
    return planned[static_cast<std::uint32_t>(a)].before(planned[static_cast<std::uint32_t>(b)]);
  };
  for (auto run = order.begin(); !ties_in_order && run != order.end();) {
    const auto end =
        std::find_if(run, order.end(), [&](std::uint64_t key) { return (key ^ *run) >> 32U != 0; });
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

const RowWrite& WriteOrder::take_one(Way way) {
  Direction& direction = directions_[way];
  std::vector<RowWrite>& arrived = direction.arrived;
  if (arrived.empty() || (direction.next < direction.order.size() &&
                          sooner(way, direction.at(direction.next), arrived.front()))) {
    return direction.last.emplace(direction.at(direction.next++));
  }
  std::pop_heap(arrived.begin(), arrived.end(),
                [way](const RowWrite& a, const RowWrite& b) { return sooner(way, b, a); });
  direction.last = arrived.back();
  arrived.pop_back();
  return *direction.last;
}

bool WriteOrder::take(std::size_t most, std::vector<RowWrite>& writes) {
  writes.clear();
  for (const Way way : {kRising, kFalling}) {
    for (; most > 0 && !directions_[way].done(); --most) {
      const RowWrite& write = take_one(way);
      if (revisions_.empty() || write.revision == revision_of(write.job_id))
        writes.push_back(write);
    }
  }
  return !directions_[kRising].done() || !directions_[kFalling].done();
}

}  // namespace priority
