// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/usage_history.h"

#include <algorithm>
#include <utility>

namespace priority {
namespace {

// Bounds a walk up the tree, since a damaged state could hold a loop.
constexpr std::size_t kDeepestTree = 1000;

bool changes_parent(const UsageEvent& event) {
  return event.kind == UsageEvent::kMove || event.kind == UsageEvent::kRemoval;
}

std::uint32_t present_parent(Holder holder, const Book& main) {
  const std::uint32_t row = main.find(holder);
  return row != kNoIndex ? main.state().rows[row].parent : kNoParent;
}

}  // namespace

UsageHistory::UsageHistory(std::vector<UsageEvent> events) {
  for (UsageEvent& event : events) add(std::move(event));
}

void UsageHistory::add(UsageEvent event) {
  const auto at = static_cast<std::uint32_t>(events_.size());
  std::ranges::sort(event.ids);
  for (const std::uint32_t id : event.ids) by_holder_[key_of({event.holders, id})].push_back(at);
  if (event.kind == UsageEvent::kCredit && event.ids.empty()) of_everyone_.push_back(at);
  if (event.kind == UsageEvent::kOutage) outages_.push_back({event.other, event.time});
  events_.push_back(std::move(event));
  concerning_.clear();
}

bool UsageHistory::bring_back(std::uint32_t id, Time time) {
  for (const std::uint32_t at : own({Holder::kAssociation, id})) {
    UsageEvent& event = events_[at];
    if (event.kind != UsageEvent::kRemoval || event.other != UsageEvent::kNotYet) continue;
    event.other = std::max(time, event.time);
    concerning_.clear();
    return true;
  }
  return false;
}

std::span<const std::uint32_t> UsageHistory::own(Holder holder) const {
  const auto found = by_holder_.find(key_of(holder));
  return found != by_holder_.end() ? found->second : std::span<const std::uint32_t>();
}

std::span<const std::uint32_t> UsageHistory::concerning(Holder holder, const Book& main) const {
  if (by_holder_.empty()) return of_everyone_;
  const auto [found, added] = concerning_.try_emplace(key_of(holder));
  std::vector<std::uint32_t>& positions = found->second;
  if (!added) return positions;
  positions = of_everyone_;
  // The holder, and each account that was ever above it.
  std::vector<std::uint32_t> ids{holder.id};
  const auto note = [&](std::uint32_t id) {
    if (id != kNoParent && std::ranges::count(ids, id) == 0) ids.push_back(id);
  };
  for (std::size_t next = 0; next < ids.size(); ++next) {
    const Holder each{holder.kind, ids[next]};
    note(present_parent(each, main));
    for (const std::uint32_t at : own(each)) {
      positions.push_back(at);
      if (changes_parent(events_[at])) note(events_[at].parent);
    }
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

// Where it was when the event at this position happened: the place that it next left, if it has.
std::uint32_t UsageHistory::parent_at(std::uint32_t at, Holder holder, const Book& main) const {
  for (const std::uint32_t later : own(holder)) {
    if (later > at && changes_parent(events_[later])) return events_[later].parent;
  }
  return present_parent(holder, main);
}

bool UsageHistory::covers(std::uint32_t at, Holder holder, const Book& main) const {
  const UsageEvent& event = events_[at];
  if (holder.kind != event.holders) return false;
  if (event.kind != UsageEvent::kCredit) return std::ranges::binary_search(event.ids, holder.id);
  for (std::size_t depth = 0; depth < kDeepestTree && holder.id != kNoParent; ++depth) {
    if (event.ids.empty() || std::ranges::binary_search(event.ids, holder.id)) return true;
    holder.id = parent_at(at, holder, main);
  }
  return false;
}

}  // namespace priority
