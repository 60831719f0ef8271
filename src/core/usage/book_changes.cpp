// SPDX-License-Identifier: GPL-2.0-or-later
// What a book must save of itself, and how a saved copy catches up.
#include <algorithm>
#include <limits>

#include "priority/book.h"

namespace priority {
namespace {

constexpr Time kUntouched = std::numeric_limits<Time>::max();

}  // namespace

void Book::mark_saved() {
  unsaved_.tracked = true;
  unsaved_.left = 1;
  unsaved_.since.assign(state_.rows.size(), kUntouched);
  unsaved_.removed.clear();
}

void Book::touch(std::uint32_t at, Time since) {
  if (!unsaved_.tracked) return;
  if (at >= unsaved_.since.size()) unsaved_.since.resize(at + 1, kUntouched);
  unsaved_.since[at] = std::min(unsaved_.since[at], since);
}

std::optional<BookChanges> Book::changes() const {
  if (!unsaved_.tracked) return std::nullopt;
  BookChanges result{state_.time, unsaved_.left, {}, unsaved_.removed, {}};
  for (const Window& window : state_.windows) result.open_since.push_back(window.open_since);
  for (std::uint32_t at = 0; at < unsaved_.since.size(); ++at) {
    if (unsaved_.since[at] == kUntouched) continue;
    BookChanges::Row& row = result.rows.emplace_back();
    row.row = state_.rows[at];
    row.counters.assign(counters(at).begin(), counters(at).end());
    for (const Window& window : state_.windows) {
      row.buckets.push_back(window.newest(at, unsaved_.since[at]));
    }
  }
  return result;
}

bool Book::apply(const BookChanges& changes) {
  const std::size_t windows = state_.windows.size();
  const auto fits = [&](const BookChanges::Row& each) {
    return each.counters.size() == width() && each.buckets.size() == windows;
  };
  if (changes.open_since.size() != windows || !(changes.left >= 0 && changes.left <= 1) ||
      !std::ranges::all_of(changes.rows, fits)) {
    return false;
  }
  touch_all();
  state_.time = changes.time;
  decay_by(changes.left);
  for (std::size_t i = 0; i < windows; ++i) {
    state_.windows[i].age(changes.left, changes.open_since[i]);
  }
  remove(changes.removed);
  for (const BookChanges::Row& each : changes.rows) {
    const std::uint32_t at = row(each.row.holder);
    state_.rows[at] = each.row;
    std::ranges::copy(each.counters, counters_at(at).begin());
    for (std::size_t i = 0; i < windows; ++i) state_.windows[i].set_newest(at, each.buckets[i]);
  }
  return true;
}

}  // namespace priority
