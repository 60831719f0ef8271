// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/queue_totals.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "priority/cluster.h"

namespace priority {
namespace {

// The value that changes no total of this kind.
double neutral(Total total) {
  return total == Total::kMax ? -kInfinity : (total == Total::kMin ? kInfinity : 0);
}

double combine(Total total, double a, double b) {
  return total == Total::kMax ? std::max(a, b) : (total == Total::kMin ? std::min(a, b) : a + b);
}

// Subtracting cannot undo an infinity, a value that swamped the rest, or the only maximum. So a
// total is a tournament: its leaves are the second half of `nodes`, node i combines 2i and 2i + 1,
// and node 1 is the result.
void play_all(Total total, std::span<double> nodes) {
  for (std::size_t at = nodes.size() / 2; at-- > 1;) {
    nodes[at] = combine(total, nodes[2 * at], nodes[2 * at + 1]);
  }
}

void set_leaf(Total total, std::span<double> nodes, std::size_t leaf, double value) {
  std::size_t at = nodes.size() / 2 + leaf;
  nodes[at] = value;
  while ((at /= 2) > 0) nodes[at] = combine(total, nodes[2 * at], nodes[2 * at + 1]);
}

// Doubles the leaves.
void widen(Total total, std::vector<double>& nodes) {
  const std::size_t leaves = nodes.size() / 2;
  std::vector<double> wider(std::max<std::size_t>(4 * leaves, 2), neutral(total));
  std::copy_n(nodes.data() + leaves, leaves, wider.data() + wider.size() / 2);
  play_all(total, wider);
  nodes = std::move(wider);
}

}  // namespace

std::uint32_t QueueTotals::Groups::find(Key group) const {
  if (group.name.empty()) return by_id.find(group.id);
  const auto found = by_name.find(std::string(group.name));
  return found != by_name.end() ? found->second : kNoIndex;
}

std::uint32_t QueueTotals::Groups::insert(Key group, std::uint32_t fresh) {
  return group.name.empty() ? by_id.insert(group.id, fresh)
                            : by_name.try_emplace(std::string(group.name), fresh).first->second;
}

QueueTotals::QueueTotals(const std::vector<Input>& totals) : groups_(totals.size()) {
  for (std::size_t i = 0; i < totals.size(); ++i) groups_[i].total = totals[i].total;
}

void QueueTotals::reserve(std::size_t jobs) {
  // With room to spare, so that a submission does not have to move it all.
  jobs += jobs / 8;
  entry_index_.reserve(jobs);
  entries_.reserve(jobs);
  parts_.reserve(jobs * groups_.size());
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
  entries_[current_] = {static_cast<std::uint32_t>(parts_.size()), 0};
}

std::uint32_t QueueTotals::make_cell(std::size_t total, Key group) {
  const auto fresh = static_cast<std::uint32_t>(cells_.size());
  const std::uint32_t at = groups_[total].insert(group, fresh);
  if (at == fresh) cells_.push_back({neutral(groups_[total].total), groups_[total].total});
  return at;
}

void QueueTotals::add(std::uint32_t cell, double value) {
  Cell& into = cells_[cell];
  Part& part = parts_.emplace_back(Part{value, cell, into.leaves});
  ++entries_[current_].parts;
  if (std::isnan(value)) return;
  ++into.count;
  if (!arranged_) [[likely]] {
    ++into.leaves;
    into.value = combine(into.total, into.value, value);
    return;
  }
  if (into.late == kNoIndex) {
    into.late = static_cast<std::uint32_t>(late_.size());
    late_.emplace_back();
  }
  Late& late = late_[into.late];
  if (late.used == late.nodes.size() / 2) widen(into.total, late.nodes);
  part.leaf += late.used++;
  set(part, value);
}

void QueueTotals::arrange() {
  if (std::exchange(arranged_, true)) return;
  std::size_t size = 0;
  for (Cell& cell : cells_) cell.first = std::exchange(size, size + 2 * std::size_t{cell.leaves});
  nodes_.resize(size);
  for (const Part& part : parts_) {
    const Cell& cell = cells_[part.cell];
    if (!std::isnan(part.value)) nodes_[cell.first + cell.leaves + part.leaf] = part.value;
  }
  for (const Cell& cell : cells_) {
    play_all(cell.total, {nodes_.data() + cell.first, 2 * std::size_t{cell.leaves}});
  }
}

void QueueTotals::set(const Part& part, double value) {
  Cell& cell = cells_[part.cell];
  const std::span<double> early(nodes_.data() + cell.first, 2 * std::size_t{cell.leaves});
  const auto late = cell.late != kNoIndex ? std::span(late_[cell.late].nodes) : std::span<double>();
  if (part.leaf < cell.leaves) {
    set_leaf(cell.total, early, part.leaf, value);
  } else {
    set_leaf(cell.total, late, part.leaf - cell.leaves, value);
  }
  const double none = neutral(cell.total);
  cell.value = combine(cell.total, early.empty() ? none : early[1], late.empty() ? none : late[1]);
}

void QueueTotals::rank_by(Group kind, Key group, Time submit) {
  Ranking& ranking = rankings_[static_cast<std::size_t>(kind)];
  const std::uint32_t line = ranking.lines.insert(group, ranking.count);
  if (line == ranking.count) ++ranking.count;
  ranking.ranks.join(current_, line, {submit, current_id_});
}

void QueueTotals::withdraw(std::uint32_t job_id) {
  const std::uint32_t at = find(job_id);
  if (at == kNoIndex) return;
  arrange();
  const Entry entry = std::exchange(entries_[at], {});
  for (const Part& part : std::span(parts_).subspan(entry.first_part, entry.parts)) {
    if (std::isnan(part.value)) continue;
    --cells_[part.cell].count;
    set(part, neutral(cells_[part.cell].total));
  }
  for (Ranking& ranking : rankings_) ranking.ranks.leave(at);
}

void QueueTotals::seal() {
  arrange();
  for (Ranking& ranking : rankings_) ranking.ranks.seal();
}

double QueueTotals::total(std::size_t total, Key group, double extra) const {
  const Total kind = groups_[total].total;
  const std::uint32_t at = groups_[total].find(group);
  Cell cell = at == kNoIndex ? Cell{neutral(kind), kind} : cells_[at];
  if (!std::isnan(extra)) {
    cell.value = combine(kind, cell.value, extra);
    ++cell.count;
  }
  return cell.result();
}

double QueueTotals::rank(Group kind, Key group, Time submit, std::uint32_t job_id) const {
  const Ranking& ranking = rankings_[static_cast<std::size_t>(kind)];
  const std::uint32_t line = ranking.lines.find(group);
  if (line == kNoIndex) return 1;
  return 1 + static_cast<double>(ranking.ranks.ahead(line, {submit, job_id}));
}

}  // namespace priority
