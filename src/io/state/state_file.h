// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "priority/ledger.h"
#include "priority/tree.h"

// The plugin's file in StateSaveLocation. docs/state-file.md gives the format.
namespace priority {

inline constexpr std::string_view kStateFileName = "priority_custom_state";
inline constexpr std::uint32_t kStateVersion = 1;

/// What the state file holds besides the ledger.
struct StateHeader {
  /// The last accepted values of the settings that a typo can break.
  std::string parameters;
  std::string tres_weights;
  std::uint32_t dampening = 1;

  bool with_database = true;
  Time period = 0;              ///< seconds between saves
  Time previous_decay = 0;      ///< what priority_last_decay_ran said before this save
  Time last_charge = 0;         ///< when Slurm's counters were last changed
  std::vector<UnixUser> users;  ///< with no database: those in the share tree
};

struct SavedState {
  StateHeader header;
  LedgerState ledger;
};

struct StateError {
  bool newer = false;  ///< a later release wrote it; otherwise it is damaged
  std::string message;
};

/// Replaces `bytes`, keeping its capacity.
void encode_state(const StateHeader& header, const LedgerState& ledger, std::string& bytes);

tl::expected<SavedState, StateError> decode_state(std::string_view bytes);

}  // namespace priority
