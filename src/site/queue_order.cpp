// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/queue_order.h"

#include <algorithm>
#include <deque>
#include <map>

#include "priority/text.h"

namespace priority::site {

QueueOrder::QueueOrder(const Site& site, std::span<const Qos> qos)
    : by_partition_(site.preemption == Preemption::kByPartition &&
                    !mentions(site.preempt_mode, "priority")),
      victims_(qos.size()),
      needs_priority_(qos.size()),
      levels_(qos.size()) {
  if (site.preemption != Preemption::kByQos) return;
  for (std::uint32_t above = 0; above < qos.size(); ++above) {
    const AccountRules& rules = site.rules_of_qos(above);
    needs_priority_[above] = mentions(site.preempt_mode + rules.preempt_mode, "priority");
    for (std::uint32_t below = 0; below < qos.size() && !rules.preempts.empty(); ++below) {
      if (above != below && std::ranges::count(rules.preempts, lower(qos[below].name)) > 0) {
        victims_[above].push_back(below);
      }
    }
  }
  // The members of a circle, which sacctmgr refuses, all end at the highest level.
  constexpr std::uint32_t kHighestLevel = 64;
  for (std::uint32_t round = 0; round < kHighestLevel; ++round) {
    for (std::uint32_t above = 0; above < qos.size(); ++above) {
      for (const std::uint32_t below : victims_[above]) {
        levels_[above] = std::clamp(levels_[below] + 1, levels_[above], kHighestLevel);
      }
    }
  }
}

bool QueueOrder::lists(std::uint32_t above, std::uint32_t below) const {
  return above < victims_.size() && std::ranges::binary_search(victims_[above], below) &&
         levels_[above] > levels_[below];
}

bool QueueOrder::preempts(const QueueEntry& a, const QueueEntry& b) const {
  return a.expedited == b.expedited && lists(a.qos, b.qos) &&
         (!needs_priority_[a.qos] || a.priority > b.priority);
}

QueueOrder::Verdict QueueOrder::compare_without_qos(const QueueEntry& a,
                                                    const QueueEntry& b) const {
  if (a.expedited != b.expedited) return {Rule::kExpedited, a.expedited};
  // Under preempt/partition_prio a higher tier may preempt, which outranks a reservation.
  if (a.reserved != b.reserved && (!by_partition_ || a.tier == b.tier)) {
    return {Rule::kReservation, a.reserved};
  }
  if (a.tier != b.tier) return {Rule::kTier, a.tier > b.tier};
  if (a.priority != b.priority) return {Rule::kPriority, a.priority > b.priority};
  if (a.submit != b.submit) return {Rule::kSubmitTime, a.submit < b.submit};
  return {Rule::kJobId, a.id != b.id ? a.id < b.id : a.tag < b.tag};
}

QueueOrder::Verdict QueueOrder::compare(const QueueEntry& a, const QueueEntry& b) const {
  if (preempts(a, b) || preempts(b, a)) return {Rule::kPreemption, preempts(a, b)};
  return compare_without_qos(a, b);
}

void QueueOrder::sort(std::span<QueueEntry> entries) const {
  const auto before = [&](const QueueEntry& a, const QueueEntry& b) {
    return compare_without_qos(a, b).first;
  };
  std::ranges::sort(entries, before);
  if (std::ranges::all_of(levels_, [](std::uint32_t level) { return level == 0; })) return;

  std::map<std::uint32_t, std::deque<QueueEntry>> by_qos;
  for (const QueueEntry& entry : entries) by_qos[entry.qos].push_back(entry);
  for (QueueEntry& next : entries) {
    const QueueEntry* best = nullptr;
    for (const auto& [qos, waiting] : by_qos) {
      const QueueEntry& head = waiting.front();
      const auto outranks = [&](const auto& other) { return preempts(other.second.front(), head); };
      if ((best == nullptr || before(head, *best)) && std::ranges::none_of(by_qos, outranks)) {
        best = &head;
      }
    }
    next = *best;  // there is one, since levels only fall along a chain of victims
    by_qos[next.qos].pop_front();
    if (by_qos[next.qos].empty()) by_qos.erase(next.qos);
  }
}

}  // namespace priority::site
