// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "priority/formula.h"
#include "priority/id_index.h"
#include "priority/queue_ranks.h"
#include "priority/table.h"

namespace priority {

/// Sums, extremes and ranks over the eligible pending jobs, kept right as jobs come and go.
/// Once sealed, a job comes or goes in logarithmic time, whatever its values.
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
  void rank_by(Group kind, Key group, Time submit);

  /// Where a group's total is kept; made if need be.
  std::uint32_t cell(std::size_t total, Key group) {
    const std::uint32_t at = group.name.empty() ? groups_[total].by_id.find(group.id) : kNoIndex;
    return at != kNoIndex ? at : make_cell(total, group);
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
    return cells_[parts_[entries_[entry].first_part + total].cell].result();
  }

  /// The total of a group with one more value, `extra`, which is skipped if missing.
  [[nodiscard]] double total(std::size_t total, Key group, double extra) const;

  /// 1, plus the group's jobs that came before this one.
  [[nodiscard]] double rank(Group kind, Key group, Time submit, std::uint32_t job_id) const;

 private:
  // One group's total. The values that it had when it was arranged form one tournament, and those
  // that came later another, which can grow without moving the first.
  struct Cell {
    double value = 0;
    Total total = Total::kSum;
    std::uint32_t count = 0;
    std::uint32_t leaves = 0;       // of the first tournament
    std::uint32_t late = kNoIndex;  // in `late_`
    std::size_t first = 0;          // in `nodes_`

    [[nodiscard]] double result() const {
      return count == 0 && (total == Total::kMax || total == Total::kMin) ? kMissing : value;
    }
  };
  struct Late {
    std::vector<double> nodes;
    std::uint32_t used = 0;
  };
  // What one job put into one cell.
  struct Part {
    double value = 0;
    std::uint32_t cell = 0;
    std::uint32_t leaf = 0;  // the late ones are numbered on from the first
  };
  struct Groups {
    Total total = Total::kSum;
    IdIndex by_id;
    std::unordered_map<std::string, std::uint32_t> by_name;

    [[nodiscard]] std::uint32_t find(Key group) const;
    std::uint32_t insert(Key group, std::uint32_t fresh);
  };
  struct Entry {
    std::uint32_t first_part = kNoIndex;  // kNoIndex once withdrawn
    std::uint32_t parts = 0;
  };
  struct Ranking {
    Groups lines;
    std::uint32_t count = 0;
    QueueRanks ranks;
  };

  std::uint32_t make_cell(std::size_t total, Key group);
  void arrange();
  void set(const Part& part, double value);

  std::vector<Groups> groups_;
  std::vector<Cell> cells_;
  std::vector<Part> parts_;
  IdIndex entry_index_;
  std::vector<Entry> entries_;
  std::vector<double> nodes_;
  std::vector<Late> late_;
  std::array<Ranking, 4> rankings_;  // by Group
  std::uint32_t current_ = 0;
  std::uint32_t current_id_ = 0;
  bool arranged_ = false;
};

}  // namespace priority
