// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "control/environment.h"
#include "io/state/balances_file.h"
#include "io/state/state_encoder.h"
#include "io/state/state_folder.h"

namespace priority::inline control {

/// What the last controller left in StateSaveLocation.
struct FoundState {
  std::optional<SavedState> state;
  bool from_previous = false;  ///< the newest save may be lost, and this the one before
  bool lost = false;           ///< there is a state, and it cannot be read
  bool clean = false;          ///< it shut down with Slurm's counters equal to the state file's
  LastDecay last_decay;
  Time counters_saved = 0;  ///< when Slurm last saved its usage counters; 0 if it has not
  Time alive = 0;           ///< the last heartbeat; 0 if there is none
};

/// The plugin's files in StateSaveLocation. Faults are logged, never fatal. Not thread-safe.
class StateStore {
 public:
  StateStore(Environment& environment, std::string folder)
      : environment_(environment), folder_(std::move(folder)) {}

  /// StateSaveLocation can change on a reconfigure.
  void move_to(const std::string& folder);
  [[nodiscard]] const std::string& folder() const { return folder_; }

  /// Sets a damaged file aside. After finding a newer or forbidden one, commit() leaves it alone.
  FoundState load();

  /// Sees that the files are as the last save left them. If not, the next is whole.
  void check_files();
  /// Makes the next save whole.
  void start_over() { encoder_.start_over(); }

  /// Takes what the next commit() writes. Touches no file.
  void capture(const StateHeader& header, UsageState& usage,
               const std::vector<state::Section>& sections);

  /// Writes what was captured. It has succeeded if one copy of the state has it.
  Result<void> commit();

  /// Writes the heartbeat, and then Slurm's file of the last decay. Returns whether they and both
  /// copies of the last commit() were saved. `pulse` needs nothing about saving.
  bool beat(Pulse pulse, LastDecay last_decay);

  /// Whether it has found a state file that it must not overwrite.
  [[nodiscard]] bool refuses() const { return !refusal_.empty(); }

  /// Writes it if it differs from the last one written.
  void save_status(const PluginStatus& status);

  /// The same. With no ledgers it removes the file.
  void save_balances(const AllBalances& ledgers);

  /// Records, or takes back, that Slurm's own saved counters are up to date.
  void set_clean(bool clean);

 private:
  void report(const StateReading::Fault& fault);
  void note(Complaint& complaint, const Result<void>& saved);

  Environment& environment_;
  std::string folder_;
  StateEncoder encoder_;
  std::optional<StateEncoder::Save> captured_;
  Time last_save_ = 0;
  Result<void> committed_;               // in both copies
  std::vector<state::Section> vouch_;    // of that commit
  std::string last_decay_;               // as last written
  std::string refusal_;                  // why the state file must not be overwritten
  std::string status_;                   // as last written
  std::optional<std::size_t> balances_;  // a digest of those last written
  Complaint balances_complaint_;
  Complaint state_complaint_;
  Complaint decay_complaint_;
  Complaint status_complaint_;
};

}  // namespace priority::inline control
