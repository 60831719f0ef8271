// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "site/site.h"

namespace priority::site {

/// A waiting job in one partition and QOS.
struct QueueEntry {
  bool expedited = false;        ///< it is being requeued ahead of all others, as from Slurm 25.11
  bool reserved = false;         ///< it names a reservation
  std::uint32_t qos = kNoIndex;  ///< a position in Site::cluster
  std::uint32_t tier = 0;
  std::uint32_t priority = 0;
  Time submit = 0;
  std::uint64_t id = 0;   ///< the job's or its array's, then the task
  std::uint32_t tag = 0;  ///< the caller's own; it breaks the last tie
};

/// The order in which Slurm's schedulers take waiting jobs.
class QueueOrder {
 public:
  /// What can put one job ahead of another, strongest first.
  enum class Rule : std::uint8_t {
    kExpedited,
    kPreemption,
    kReservation,
    kTier,
    kPriority,
    kSubmitTime,
    kJobId
  };
  struct Verdict {
    Rule rule;
    bool first;  ///< the first of the two goes first
  };

  /// `qos` starts with the site's own.
  QueueOrder(const Site& site, std::span<const Qos> qos);

  /// Whether, under preempt/qos, the QOS at `above` lists the one at `below`.
  [[nodiscard]] bool lists(std::uint32_t above, std::uint32_t below) const;

  [[nodiscard]] Verdict compare(const QueueEntry& a, const QueueEntry& b) const;

  /// compare() is no total order where a third QOS neither preempts nor is preempted. This takes,
  /// each time, the best job that no other waiting job may preempt.
  void sort(std::span<QueueEntry> entries) const;

  /// One number for all that outranks priority, for a queue that is kept sorted; higher goes first.
  /// It agrees with compare() for any two QOS of which ranks_exactly() holds.
  [[nodiscard]] std::uint32_t rank(std::uint32_t qos, std::uint32_t tier) const {
    return levels_[qos] << 16U | tier;
  }
  [[nodiscard]] bool ranks_exactly(std::uint32_t a, std::uint32_t b) const {
    return levels_[a] == levels_[b] || lists(a, b) || lists(b, a);
  }

 private:
  [[nodiscard]] bool preempts(const QueueEntry& a, const QueueEntry& b) const;
  [[nodiscard]] Verdict compare_without_qos(const QueueEntry& a, const QueueEntry& b) const;

  bool by_partition_;
  // By the position of a QOS.
  std::vector<std::vector<std::uint32_t>> victims_;
  std::vector<bool> needs_priority_;   // PreemptMode=PRIORITY
  std::vector<std::uint32_t> levels_;  // the longest chain of victims below it
};

}  // namespace priority::site
