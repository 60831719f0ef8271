// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/queue_totals.h"

#include <algorithm>
#include <cmath>

namespace priority {

QueueTotals::QueueTotals(const std::vector<Input>& totals) : groups_(totals.size()) {
  for (std::size_t i = 0; i < totals.size(); ++i) groups_[i].total = totals[i].total;
}

void QueueTotals::reserve(std::size_t jobs) {
  // With room to spare, so that a submission does not have to move it all.
  jobs += jobs / 8;
  entry_index_.reserve(jobs);
  entries_.reserve(jobs);
  part_values_.reserve(jobs * groups_.size());
  part_cells_.reserve(jobs * groups_.size());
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
  entries_[current_] = {static_cast<std::uint32_t>(part_cells_.size()), 0};
}

std::uint32_t QueueTotals::make_cell(std::size_t total, std::uint32_t id, std::string_view name) {
  Groups& groups = groups_[total];
  const auto fresh = static_cast<std::uint32_t>(cells_.size());
  const std::uint32_t at = name.empty()
                               ? groups.by_id.insert(id, fresh)
                               : groups.by_name.try_emplace(std::string(name), fresh).first->second;
  if (at == fresh) cells_.push_back({groups.total});
  return at;
}

void QueueTotals::add(std::uint32_t cell, double value) {
  fold(cells_[cell], value);
  part_values_.push_back(value);
  part_cells_.push_back(cell);
  ++entries_[current_].parts;
}

void QueueTotals::rank_by(std::uint32_t uid, Time submit) {
  const std::uint32_t at = line_index_.insert(uid, static_cast<std::uint32_t>(lines_.size()));
  if (at == lines_.size()) lines_.emplace_back();
  ranked_.resize(entries_.size());
  ranked_[current_] = {submit, at};
  auto& line = lines_[at];
  const Place place{submit, current_id_};
  line.insert(sealed_ ? std::lower_bound(line.begin(), line.end(), place) : line.end(), place);
}

void QueueTotals::withdraw(std::uint32_t job_id) {
  const std::uint32_t at = find(job_id);
  if (at == kNoIndex) return;
  const Entry entry = std::exchange(entries_[at], {});
  for (std::uint32_t i = 0; i < entry.parts; ++i) take_out(entry.first_part + i);
  if (at >= ranked_.size() || ranked_[at].line == kNoIndex) return;
  auto& line = lines_[std::exchange(ranked_[at].line, kNoIndex)];
  const Place place{ranked_[at].submit, job_id};
  line.erase(sealed_ ? std::lower_bound(line.begin(), line.end(), place)
                     : std::find(line.begin(), line.end(), place));
}

void QueueTotals::seal() {
  for (auto& line : lines_) {
    if (!std::is_sorted(line.begin(), line.end())) std::sort(line.begin(), line.end());
  }
  sealed_ = true;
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
  fold(cell, extra);
  return cell.result();
}

double QueueTotals::rank(std::uint32_t uid, Time submit, std::uint32_t job_id) const {
  const std::uint32_t at = line_index_.find(uid);
  if (at == kNoIndex) return 1;
  const auto& line = lines_[at];
  const auto before = std::lower_bound(line.begin(), line.end(), Place{submit, job_id});
  return 1 + static_cast<double>(before - line.begin());
}

void QueueTotals::fold(Cell& cell, double value) {
  if (std::isnan(value)) return;
  if (!cell.is_extreme()) {
    cell.value += value;
  } else if (cell.count == 0 ||
             (cell.total == Total::kMax ? value > cell.value : value < cell.value)) {
    cell.value = value;
    cell.at_extreme = 1;
  } else {
    cell.at_extreme += static_cast<std::uint32_t>(value == cell.value);
  }
  ++cell.count;
}

void QueueTotals::take_out(std::uint32_t part) {
  const double value = std::exchange(part_values_[part], kMissing);
  if (std::isnan(value)) return;
  Cell& cell = cells_[part_cells_[part]];
  bool recount = false;
  if (cell.is_extreme()) {
    recount = value == cell.value && --cell.at_extreme == 0;
  } else {
    cell.value -= value;
    // Subtracting cannot undo an infinity, nor a value that swamped the rest.
    constexpr double kSwamps = 1e6;
    recount = !std::isfinite(value) || std::abs(value) > kSwamps * std::abs(cell.value);
  }
  const bool empty = --cell.count == 0;
  if (!empty && !recount) return;
  cell = {cell.total};
  for (std::size_t other = 0; !empty && other < part_cells_.size(); ++other) {
    if (part_cells_[other] == part_cells_[part]) fold(cell, part_values_[other]);
  }
}

}  // namespace priority
