// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/state/state_file.h"
#include "plugin/log.h"

namespace priority::plugin {

/// Replaces a file so that a crash leaves the old contents or the new, whole.
/// With `keep_previous`, the old contents stay as PATH.old.
Result<void> replace_file(const std::string& path, std::string_view bytes,
                          bool keep_previous = false);

/// Slurm's priority_last_decay_ran, which multifactor reads and writes too.
struct LastDecay {
  Time ran = 0;  ///< what Slurm's counters are decayed to; 0 if unknown
  Time reset = 0;
};

/// What the last controller left in StateSaveLocation.
struct FoundState {
  std::optional<SavedState> state;
  bool from_previous = false;  ///< the newest state file was lost, and this is the one before
  bool clean = false;          ///< it shut down with Slurm's counters equal to the state file's
  LastDecay last_decay;
  Time counters_saved = 0;  ///< when Slurm last saved its usage counters; 0 if it has not
};

/// The plugin's files in StateSaveLocation. Faults are logged, never fatal. Not thread-safe.
class StateStore {
 public:
  explicit StateStore(std::string folder) : folder_(std::move(folder)) {}

  /// StateSaveLocation can change on a reconfigure.
  void move_to(const std::string& folder) { folder_ = folder; }

  /// Only the settings that were last accepted. Changes and logs nothing.
  [[nodiscard]] std::optional<StateHeader> peek() const;

  /// Sets a damaged state file aside. After finding a newer or forbidden one, save() leaves it
  /// alone.
  FoundState load();

  /// Returns whether the state was saved.
  bool save(std::string_view state);
  void save_last_decay(LastDecay last_decay);

  /// Records, or takes back, that Slurm's own saved counters are up to date.
  void set_clean(bool clean);

  [[nodiscard]] std::string path(std::string_view name) const {
    return folder_ + "/" + std::string(name);
  }

 private:
  std::optional<SavedState> load_file(const std::string& file);

  std::string folder_;
  std::string refusal_;  // why the state file must not be overwritten
  Complaint state_complaint_;
  Complaint decay_complaint_;
};

}  // namespace priority::plugin
