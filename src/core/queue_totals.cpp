// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/queue_totals.h"

#include <algorithm>
#include <cmath>

#include "priority/table.h"

namespace priority {

QueueTotals::QueueTotals(const std::vector<Input>& totals) : groups_(totals.size()) {
  for (std::size_t i = 0; i < totals.size(); ++i) groups_[i].total = totals[i].total;
}

void QueueTotals::enter(std::uint32_t job_id) {
  const auto fresh = static_cast<std::uint32_t>(entries_.size());
  current_ = entry_index_.insert(job_id, fresh);
  current_id_ = job_id;
  if (current_ == fresh) {
    entries_.emplace_back();
  } else {
    withdraw(job_id);
  }
  entries_[current_] = {0, static_cast<std::uint32_t>(parts_.size()), 0, kNoIndex, true};
}

void QueueTotals::add(std::size_t total, Key group, double value) {
  if (std::isnan(value)) return;
  Groups& groups = groups_[total];
  const auto fresh = static_cast<std::uint32_t>(cells_.size());
  const std::uint32_t cell =
      group.name.empty() ? groups.by_id.insert(group.id, fresh)
                         : groups.by_name.try_emplace(std::string(group.name), fresh).first->second;
  if (cell == fresh) cells_.push_back({groups.total});
  fold(cells_[cell], value);
  parts_.push_back({value, cell});
  ++entries_[current_].parts;
}

void QueueTotals::rank_by(std::uint32_t uid, Time submit) {
  Entry& entry = entries_[current_];
  entry.submit = submit;
  entry.line = line_index_.insert(uid, static_cast<std::uint32_t>(lines_.size()));
  if (entry.line == lines_.size()) lines_.emplace_back();
  auto& line = lines_[entry.line];
  const Place place{submit, current_id_};
  line.insert(sealed_ ? std::lower_bound(line.begin(), line.end(), place) : line.end(), place);
}

void QueueTotals::withdraw(std::uint32_t job_id) {
  if (!contains(job_id)) return;
  Entry& entry = entries_[entry_index_.find(job_id)];
  entry.present = false;
  for (std::uint32_t i = 0; i < entry.parts; ++i) take_out(parts_[entry.first_part + i]);
  if (entry.line == kNoIndex) return;
  auto& line = lines_[entry.line];
  const Place place{entry.submit, job_id};
  line.erase(sealed_ ? std::lower_bound(line.begin(), line.end(), place)
                     : std::find(line.begin(), line.end(), place));
}

void QueueTotals::seal() {
  for (auto& line : lines_) {
    if (!std::is_sorted(line.begin(), line.end())) std::sort(line.begin(), line.end());
  }
  sealed_ = true;
}

bool QueueTotals::contains(std::uint32_t job_id) const {
  const std::uint32_t at = entry_index_.find(job_id);
  return at != kNoIndex && entries_[at].present;
}

double QueueTotals::total(std::size_t total, Key group, double extra) const {
  const Groups& groups = groups_[total];
  std::uint32_t at = kNoIndex;
  if (group.name.empty()) {
    at = groups.by_id.find(group.id);
  } else if (const auto found = groups.by_name.find(std::string(group.name));
             found != groups.by_name.end()) {
    at = found->second;
  }
  Cell cell = at == kNoIndex ? Cell{groups.total} : cells_[at];
  if (!std::isnan(extra)) fold(cell, extra);
  const bool extreme = cell.total == Total::kMax || cell.total == Total::kMin;
  return extreme && cell.count == 0 ? kMissing : cell.value;
}

double QueueTotals::rank(std::uint32_t uid, Time submit, std::uint32_t job_id) const {
  const std::uint32_t at = line_index_.find(uid);
  if (at == kNoIndex) return 1;
  const auto& line = lines_[at];
  const auto before = std::lower_bound(line.begin(), line.end(), Place{submit, job_id});
  return 1 + static_cast<double>(before - line.begin());
}

void QueueTotals::fold(Cell& cell, double value) {
  if (cell.total == Total::kSum || cell.total == Total::kCount) {
    cell.value += value;
  } else if (cell.count == 0 ||
             (cell.total == Total::kMax ? value > cell.value : value < cell.value)) {
    cell.value = value;
    cell.at_extreme = 1;
  } else if (value == cell.value) {
    ++cell.at_extreme;
  }
  ++cell.count;
}

void QueueTotals::take_out(Part& part) {
  const std::uint32_t at = std::exchange(part.cell, kNoIndex);
  Cell& cell = cells_[at];
  bool recount = false;
  if (cell.total == Total::kSum || cell.total == Total::kCount) {
    cell.value -= part.value;
    // Subtracting cannot undo an infinity, nor a value that swamped the rest.
    constexpr double kSwamps = 1e6;
    recount = !std::isfinite(part.value) ||
              (cell.value != 0 && std::abs(part.value) > kSwamps * std::abs(cell.value));
  } else {
    recount = part.value == cell.value && --cell.at_extreme == 0;
  }
  const bool empty = --cell.count == 0;
  if (!empty && !recount) return;
  cell = {cell.total};
  if (empty) return;
  for (const Part& other : parts_) {
    if (other.cell == at) fold(cell, other.value);
  }
}

}  // namespace priority
