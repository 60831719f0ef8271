// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/queue_ranks.h"

#include <algorithm>
#include <ext/pb_ds/assoc_container.hpp>
#include <ext/pb_ds/tree_policy.hpp>
#include <limits>

namespace priority {

// Sorted vectors are the quickest to fill and to read, but inserting would move a whole line.
struct QueueRanks::Changes {
  using Key = std::pair<std::uint32_t, Place>;
  using Set = __gnu_pbds::tree<Key, __gnu_pbds::null_type, std::less<>, __gnu_pbds::rb_tree_tag,
                               __gnu_pbds::tree_order_statistics_node_update>;

  static std::size_t ahead(const Set& set, std::uint32_t line, Place place) {
    const Place front{std::numeric_limits<Time>::min(), 0};
    return set.order_of_key({line, place}) - set.order_of_key({line, front});
  }

  Set come;
  Set gone;
};

QueueRanks::QueueRanks() = default;
QueueRanks::~QueueRanks() = default;
QueueRanks::QueueRanks(QueueRanks&& other) noexcept = default;

QueueRanks::QueueRanks(const QueueRanks& other)
    : members_(other.members_),
      lines_(other.lines_),
      changes_(other.changes_ ? std::make_unique<Changes>(*other.changes_) : nullptr),
      sealed_(other.sealed_) {}

QueueRanks& QueueRanks::operator=(QueueRanks other) noexcept {
  members_ = std::move(other.members_);
  lines_ = std::move(other.lines_);
  changes_ = std::move(other.changes_);
  sealed_ = other.sealed_;
  return *this;
}

QueueRanks::Changes& QueueRanks::changes() {
  if (!changes_) changes_ = std::make_unique<Changes>();
  return *changes_;
}

void QueueRanks::join(std::uint32_t entry, std::uint32_t line, Place place) {
  if (entry >= members_.size()) members_.resize(entry + 1);
  members_[entry] = {place.first, place.second, line};
  if (changes_ && changes_->gone.erase(Changes::Key{line, place})) return;
  if (sealed_) {
    changes().come.insert({line, place});
    return;
  }
  if (line >= lines_.size()) lines_.resize(line + 1);
  lines_[line].push_back(place);
}

void QueueRanks::leave(std::uint32_t entry) {
  if (entry >= members_.size() || members_[entry].line == kNoIndex) return;
  const Member member = std::exchange(members_[entry], {});
  const Changes::Key key{member.line, {member.submit, member.job_id}};
  if (!changes().come.erase(key)) changes_->gone.insert(key);
}

void QueueRanks::seal() {
  for (auto& line : lines_) {
    if (!std::is_sorted(line.begin(), line.end())) std::sort(line.begin(), line.end());
  }
  // With room to spare, so that a submission does not have to move them all.
  members_.reserve(members_.size() + members_.size() / 8);
  sealed_ = true;
}

std::size_t QueueRanks::ahead(std::uint32_t line, Place place) const {
  std::size_t count = 0;
  if (line < lines_.size()) {
    const auto& first = lines_[line];
    count = std::lower_bound(first.begin(), first.end(), place) - first.begin();
  }
  if (!changes_) return count;
  return count + Changes::ahead(changes_->come, line, place) -
         Changes::ahead(changes_->gone, line, place);
}

}  // namespace priority
