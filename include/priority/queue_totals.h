// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "priority/formula.h"
#include "priority/id_index.h"
#include "priority/table.h"

namespace priority {

/// Sums, extremes and ranks over the eligible pending jobs, kept right as jobs come and go.
/// Snapshot decides what each job contributes.
class QueueTotals {
 public:
  /// Names a group: by `name` if that is not empty, else by `id`.
  struct Key {
    std::uint32_t id = 0;
    std::string_view name;
  };

  explicit QueueTotals(const std::vector<Input>& totals);

  void reserve(std::size_t jobs);

  /// Starts a job's entry, dropping any earlier one. add() and rank_by() then fill it: first one
  /// add() for each total in order, then any more for further partitions.
  void enter(std::uint32_t job_id);
  void add(std::uint32_t cell, double value);
  void rank_by(std::uint32_t uid, Time submit);

  /// Where a group's total is kept; made if need be.
  std::uint32_t cell(std::size_t total, Key group) {
    const std::uint32_t at = group.name.empty() ? groups_[total].by_id.find(group.id) : kNoIndex;
    return at != kNoIndex ? at : make_cell(total, group.id, group.name);
  }

  void withdraw(std::uint32_t job_id);
  void seal();

  /// The job's entry, or kNoIndex if it has none.
  [[nodiscard]] std::uint32_t find(std::uint32_t job_id) const {
    const std::uint32_t at = entry_index_.find(job_id);
    return at != kNoIndex && entries_[at].first_part != kNoIndex ? at : kNoIndex;
  }

  /// The total of the group that an entry was first added to.
  [[nodiscard]] double own_total(std::uint32_t entry, std::size_t total) const {
    return cells_[part_cells_[entries_[entry].first_part + total]].result();
  }

  /// The total of a group with one more value, `extra`, which is skipped if missing.
  [[nodiscard]] double total(std::size_t total, Key group, double extra) const;

  /// 1, plus the user's jobs that came before this one.
  [[nodiscard]] double rank(std::uint32_t uid, Time submit, std::uint32_t job_id) const;

 private:
  struct Cell {
    Total total = Total::kSum;
    std::uint32_t count = 0;
    std::uint32_t at_extreme = 0;  // how many values equal a maximum or minimum
    double value = 0;

    [[nodiscard]] bool is_extreme() const { return total == Total::kMax || total == Total::kMin; }
    [[nodiscard]] double result() const { return count == 0 && is_extreme() ? kMissing : value; }
  };
  struct Groups {
    Total total = Total::kSum;
    IdIndex by_id;
    std::unordered_map<std::string, std::uint32_t> by_name;
  };
  struct Entry {
    std::uint32_t first_part = kNoIndex;  // kNoIndex once withdrawn
    std::uint32_t parts = 0;
  };
  struct Ranked {
    Time submit = 0;
    std::uint32_t line = kNoIndex;
  };
  using Place = std::pair<Time, std::uint32_t>;

  std::uint32_t make_cell(std::size_t total, std::uint32_t id, std::string_view name);
  static void fold(Cell& cell, double value);
  void take_out(std::uint32_t part);

  std::vector<Groups> groups_;
  std::vector<Cell> cells_;
  // What each job put into each cell; missing once withdrawn.
  std::vector<double> part_values_;
  std::vector<std::uint32_t> part_cells_;
  IdIndex entry_index_;
  std::vector<Entry> entries_;
  std::vector<Ranked> ranked_;  // by entry, as far as rank_by() was called
  IdIndex line_index_;
  std::vector<std::vector<Place>> lines_;  // each user's jobs; in order once sealed
  std::uint32_t current_ = 0;
  std::uint32_t current_id_ = 0;
  bool sealed_ = false;
};

}  // namespace priority
