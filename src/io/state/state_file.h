// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/state/records.h"
#include "priority/ledger.h"
#include "priority/tree.h"

// The plugin's file in StateSaveLocation. docs/state-file.md gives the format.
namespace priority {

inline constexpr std::string_view kStateFileName = "priority_custom_state";
inline constexpr std::string_view kStateMagic = "PRIOCUST";
inline constexpr std::uint32_t kStateVersion = 2;

/// What the state file holds besides the ledgers.
struct StateHeader {
  /// The last accepted values of the settings that a typo can break.
  std::string parameters;
  std::string tres_weights;
  std::uint32_t dampening = 1;

  bool with_database = true;
  Time period = 0;                           ///< seconds between saves
  Time previous_decay = 0;                   ///< what priority_last_decay_ran said before this save
  Time last_charge = 0;                      ///< when Slurm's counters were last changed
  std::vector<UnixUser> users;               ///< with no database: those in the share tree
  std::optional<std::string> policy_text{};  ///< of the file that `parameters` names
};

struct SavedState {
  StateHeader header;
  LedgerState ledger;
  std::map<std::string, LedgerState> named_ledgers;  ///< see take_named_ledgers()
  /// The sections of any other tag, in order. Whoever knows one takes it out; the rest must be
  /// saved again as they are.
  std::vector<state::Section> sections;

  std::uint32_t version = kStateVersion;
  state::Position position;  ///< of the last record that was read
  std::string unread;        ///< why the file's end was left out, if it was
};

struct StateError {
  bool newer = false;  ///< a later release wrote it; otherwise it is damaged
  std::string message;
};

/// Replaces `bytes` with a whole file. StateEncoder writes files that grow.
void encode_state(const StateHeader& header, const LedgerState& ledger, std::string& bytes);

/// Reads any format up to kStateVersion. `idle` is a heartbeat's record: it counts if it names the
/// file's last one.
tl::expected<SavedState, StateError> decode_state(std::string_view bytes,
                                                  const state::Record* idle = nullptr);

}  // namespace priority
