// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/queue_jobs.h"
#include "site/queue_order.h"

namespace priority::inline analysis {

/// What one row of the view comes to.
struct RowScore {
  std::array<double, kColumns> columns{};  ///< missing where unknown
  double tres = 0;
  std::optional<std::uint32_t> priority;
  /// In its partition. None for a job that cannot start, and for all if any is unknown.
  std::optional<std::uint32_t> rank;
  bool ready = false;  ///< the scheduler considers it
};

/// The queue under one setup: each row's columns, priority and place.
class RankedQueue {
 public:
  enum class Source : std::uint8_t {
    kController,  ///< what sprio says, and computed only for the jobs that it leaves out
    kComputed,    ///< what a recalculation would give, and sprio's columns only for what is unseen
  };

  /// `later` moves the clock, with the same jobs pending.
  RankedQueue(const Setup& setup, Source source, Time later = 0);
  RankedQueue(const RankedQueue&) = delete;
  RankedQueue& operator=(const RankedQueue&) = delete;

  /// By position in the view's rows.
  [[nodiscard]] const RowScore& operator[](std::size_t row) const { return outcomes_[row]; }
  /// The rows that are ready, each partition's in the scheduler's order; empty if ranks are
  /// unknown.
  [[nodiscard]] const std::vector<std::uint32_t>& order() const { return order_; }
  /// How many jobs are ready in a partition.
  [[nodiscard]] std::uint32_t length(std::uint32_t partition) const { return lengths_[partition]; }

  /// Whether the scheduler takes row `a` before row `b`, and by which rule.
  [[nodiscard]] site::QueueOrder::Verdict compare(std::uint32_t a, std::uint32_t b) const {
    return queue_order_.compare(entry(a), entry(b));
  }

  /// Changes the priorities of these rows, but not their columns, and ranks the queue again.
  void add_points(std::span<const std::pair<std::uint32_t, double>> gains);

  [[nodiscard]] Explanation explain(std::uint32_t row, Column column) const;
  [[nodiscard]] const Job& job(std::uint32_t row) const { return jobs_.job(row); }
  [[nodiscard]] const Placement& placement(std::uint32_t row) const { return jobs_.placement(row); }
  [[nodiscard]] const QueueJobs& jobs() const { return jobs_; }
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }

 private:
  void settle(const LiveRow& row, RowScore& outcome, bool computed) const;
  [[nodiscard]] site::QueueEntry entry(std::uint32_t row) const;
  void rank();

  const LiveView& view_;
  site::QueueOrder queue_order_;
  QueueJobs jobs_;
  Snapshot snapshot_;
  std::vector<RowScore> outcomes_;
  std::vector<std::uint32_t> order_;
  std::vector<std::uint32_t> lengths_;
};

}  // namespace priority::inline analysis
