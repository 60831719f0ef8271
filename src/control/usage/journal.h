// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "control/environment.h"
#include "io/state/journal_files.h"
#include "priority/parameters.h"

namespace priority::inline control {

/// The plugin's end of the journal: it appends receipts and removes the oldest. A fault is logged,
/// and costs only receipts. Not thread-safe.
///
/// What it writes counts once the JournalState is saved. So after a crash a run is either in the
/// journal or still in the state file, and never in both.
class Journal {
 public:
  explicit Journal(Environment& environment) : environment_(environment) {}

  /// Makes the files in `state_folder` agree with the state and the log: it takes up the drafts
  /// that are logged, and removes what was never saved. `now` is on the books' clock, like all
  /// times here.
  void open(const std::string& state_folder, JournalState& state, const UsageLog& log, Time now);

  /// Writes the receipts, and any that it could not write before. With `expire` it also removes the
  /// files that are older than `keep_receipts`.
  void add(std::vector<Receipt> receipts, const TresNames& tres, const Parameters& limits,
           bool expire, JournalState& state, Time now);

  [[nodiscard]] bool has_unwritten() const { return !waiting_.empty(); }
  /// Why receipts are not being written; empty if they are.
  [[nodiscard]] const std::string& fault() const { return complaint_.message(); }

 private:
  [[nodiscard]] std::string path_of(const JournalFile& file) const;
  void drop_oldest(JournalState& state, Time now);
  bool make_room(std::uint64_t bytes, std::uint64_t limit, JournalState& state, Time now);
  Result<void> append(const Parameters& limits, JournalState& state, Time now);

  Environment& environment_;
  std::string folder_;
  std::vector<JournalFile> files_;  // oldest first
  TresNames file_tres_;             // of the newest file, if this run has written to it
  std::vector<Receipt> waiting_;
  TresNames waiting_tres_;
  Complaint complaint_;
};

}  // namespace priority::inline control
