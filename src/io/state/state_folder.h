// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/state/plugin_status.h"
#include "io/state/state_file.h"

// Reads what the plugin and Slurm keep in StateSaveLocation, and changes nothing there.
namespace priority::inline io {

/// The best state that a folder's two copies and heartbeat give.
struct StateReading {
  struct Fault {
    enum class Kind : std::uint8_t { kDamaged, kNewer, kDenied };
    Kind kind = Kind::kDamaged;
    std::string path;
    std::string message;
  };

  std::optional<SavedState> state;
  std::string path;           ///< of the copy that it is from
  bool behind = false;        ///< it may lack the last save
  std::vector<Fault> faults;  ///< of the files that were passed over
};
StateReading read_state_folder(const std::string& folder);

/// Whether a running controller would have saved a newer one by now.
bool is_out_of_date(const SavedState& state, Time now);

/// The state, unless it is out of date at `now`, such as one from when this host was the
/// controller.
Result<SavedState> read_current_state(const std::string& folder, Time now);

/// These may be from an earlier run: compare their `run`. An error starts with the path.
Result<Pulse> read_pulse(const std::string& folder);
Result<PluginStatus> read_status(const std::string& folder);

/// Slurm's priority_last_decay_ran, which multifactor reads and writes too.
struct LastDecay {
  static constexpr std::string_view kName = "priority_last_decay_ran";

  Time ran = 0;  ///< what Slurm's counters are decayed to; 0 if unknown
  Time reset = 0;
};
Result<LastDecay> read_last_decay(const std::string& folder);
std::string encode_last_decay(LastDecay last_decay);

/// When Slurm last saved its usage counters; 0 if it has not.
Time read_counters_saved(const std::string& folder);

std::string path_in(const std::string& folder, std::string_view name);

}  // namespace priority::inline io
