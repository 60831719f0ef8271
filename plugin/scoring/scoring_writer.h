// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "plugin/scoring/scoring.h"

namespace priority::plugin {

/// The last part of a recalculation: stores the planned priorities, in their safe order.
class Scoring::Writer {
 public:
  /// `newest` is the highest id that the recalculation's sweep found.
  Writer(Scoring& scoring, std::uint32_t newest, Slices& slices)
      : scoring_(scoring), newest_(newest), slices_(slices) {}

  /// Scores the jobs that the recalculation has missed so far, and gives them their turns.
  void catch_up();

  /// Writes all, and then lets the previous basis go.
  void write_all();

 private:
  bool catch_up_some(Lock& lock);
  void find_newer_jobs();
  void write_slice();

  Scoring& scoring_;
  std::uint32_t newest_;
  std::uint32_t reach_ = JobIndex::kLongestGap;
  Slices& slices_;
  bool moved_ = false;
  std::vector<RowWrite> writes_;
  std::vector<const void*> hints_;
  std::vector<job_record_t*> records_;  // good only under the lock
};

}  // namespace priority::plugin
