// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/state/journal_files.h"
#include "io/state/records.h"
#include "priority/correction.h"
#include "priority/tree.h"

// The plugin's file in StateSaveLocation. docs/state-file.md gives the format.
namespace priority::inline io {

inline constexpr std::string_view kStateFileName = "priority_custom_state";
inline constexpr std::string_view kStateMagic = "PRIOCUST";
inline constexpr std::uint32_t kStateVersion = 3;

/// What the state file holds besides usage.
struct StateHeader {
  /// The last accepted values of the settings that a typo can break.
  std::string parameters;
  std::string tres_weights;
  std::uint32_t dampening = 1;

  bool with_database = true;
  Time period = 0;                           ///< seconds between saves
  Time previous_decay = 0;                   ///< what priority_last_decay_ran said before this save
  Time last_charge = 0;                      ///< the books have all that Slurm's counters had then
  std::vector<UnixUser> users;               ///< with no database: those in the share tree
  std::optional<std::string> policy_text{};  ///< of the file that `parameters` names
};

/// All that the plugin keeps of usage, apart from the journal's files.
struct UsageState {
  Books books;
  OpenRuns runs;
  UsageLog log;
  JournalState journal;
};

struct SavedState {
  StateHeader header;
  UsageState usage;
  /// The sections of any other tag, in order. Whoever knows one takes it out; the rest must be
  /// saved again as they are.
  std::vector<state::Section> sections;

  std::uint32_t version = kStateVersion;
  state::Position position;  ///< of the last record that was read
  std::string unread;        ///< why the file's end was left out, if it was

  /// What its usage is decayed to, by the controller's clock.
  [[nodiscard]] Time time() const { return usage.books.controller_time(); }
};

struct StateError {
  bool newer = false;  ///< a later release wrote it; otherwise it is damaged
  std::string message;
};

/// Reads any format up to kStateVersion. `idle` is a heartbeat's record: it counts if it names the
/// file's last one.
tl::expected<SavedState, StateError> decode_state(std::string_view bytes,
                                                  const state::Record* idle = nullptr);

}  // namespace priority::inline io
