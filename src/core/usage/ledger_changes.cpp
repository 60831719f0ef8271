// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/ledger_changes.h"

#include <algorithm>
#include <cmath>

namespace priority {

void Ledger::mark_saved() {
  unsaved_ = {};
  unsaved_.tracked = true;
}

void Ledger::touch(Holder holder, Time since) {
  if (!unsaved_.tracked) return;
  Time& earliest = unsaved_.rows.try_emplace({holder.kind, holder.id}, since).first->second;
  earliest = std::min(earliest, since);
}

void Ledger::touch_mark(std::uint32_t job_id) {
  if (unsaved_.tracked) unsaved_.marks.push_back(job_id);
}

std::optional<LedgerChanges> Ledger::changes() const {
  if (!unsaved_.tracked) return std::nullopt;
  LedgerChanges result;
  result.time = state_.time;
  result.left = unsaved_.left;
  for (const Window& window : state_.windows) result.open_since.push_back(window.open_since);
  for (const auto& [key, since] : unsaved_.rows) {
    const Holder holder{key.first, key.second};
    const std::uint32_t at = find(holder);
    if (at == kNoIndex) {
      result.removed.push_back(holder);
      continue;
    }
    LedgerChanges::Row& row = result.rows.emplace_back();
    row.row = state_.rows[at];
    row.counters.assign(counters(at).begin(), counters(at).end());
    for (const Window& window : state_.windows) row.buckets.push_back(window.newest(at, since));
  }
  std::vector<std::uint32_t> jobs = unsaved_.marks;
  std::sort(jobs.begin(), jobs.end());
  jobs.erase(std::unique(jobs.begin(), jobs.end()), jobs.end());
  for (const std::uint32_t job_id : jobs) {
    if (const auto mark = state_.marks.find(job_id); mark != state_.marks.end()) {
      result.marks.emplace_back(job_id, mark->second);
    } else {
      result.dropped_marks.push_back(job_id);
    }
  }
  return result;
}

bool Ledger::apply(const LedgerChanges& changes) {
  const std::size_t windows = state_.windows.size();
  const auto fits = [&](const LedgerChanges::Row& each) {
    return each.counters.size() == width() && each.buckets.size() == windows;
  };
  if (changes.open_since.size() != windows || !(changes.left >= 0 && changes.left <= 1) ||
      !std::all_of(changes.rows.begin(), changes.rows.end(), fits)) {
    return false;
  }
  unsaved_ = {};
  state_.time = changes.time;
  scale(changes.left);
  for (std::size_t i = 0; i < windows; ++i) {
    Window& window = state_.windows[i];
    // Counted from where the writer's bucket began: the time alone could round the other way.
    window.age(changes.left,
               std::round((changes.open_since[i] - window.open_since) / window.width()));
    window.open_since = changes.open_since[i];
  }
  if (!changes.removed.empty()) {
    std::vector<bool> removed(state_.rows.size());
    for (const Holder holder : changes.removed) {
      if (const std::uint32_t at = find(holder); at != kNoIndex) removed[at] = true;
    }
    remove_rows(removed);
  }
  for (const LedgerChanges::Row& each : changes.rows) {
    const std::uint32_t at = row(each.row.holder);
    state_.rows[at] = each.row;
    std::copy(each.counters.begin(), each.counters.end(), counters_at(at).begin());
    for (std::size_t i = 0; i < windows; ++i) state_.windows[i].set_newest(at, each.buckets[i]);
  }
  for (const std::uint32_t job_id : changes.dropped_marks) state_.marks.erase(job_id);
  for (const auto& [job_id, mark] : changes.marks) state_.marks[job_id] = mark;
  return true;
}

}  // namespace priority
