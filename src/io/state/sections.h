// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "io/state/fields.h"

// The tags of the state file, and the small layouts. A released layout never changes: more data
// gets a new tag, which older releases pass over and keep.
namespace priority::inline io::state {

inline constexpr std::string_view kSettingsTag = "settings";
inline constexpr std::string_view kTimesTag = "times";
inline constexpr std::string_view kUsersTag = "users";
inline constexpr std::string_view kPolicyTag = "policy";
inline constexpr std::string_view kBookTag = "book";
inline constexpr std::string_view kDaysTag = "days";
inline constexpr std::string_view kKnownTag = "associations";
inline constexpr std::string_view kLedgersTag = "ledgers";
inline constexpr std::string_view kHistoryTag = "history";
inline constexpr std::string_view kRunsTag = "runs";
inline constexpr std::string_view kLogTag = "log";
inline constexpr std::string_view kJournalTag = "journal";
/// In the heartbeat alone.
inline constexpr std::string_view kVouchesTag = "vouches";
inline constexpr std::string_view kPulseTag = "pulse";

void settings_layout(auto& io, auto& header) {
  fields(io, header.parameters, header.tres_weights, header.dampening, header.with_database,
         header.period);
}

void times_layout(auto& io, auto& header) { fields(io, header.previous_decay, header.last_charge); }

void users_layout(auto& io, auto& users) {
  io.list(users, [&](auto& user) { fields(io, user.uid, user.name); });
}

void journal_layout(auto& io, auto& journal) {
  fields(io, journal.file, journal.size, journal.complete_from, journal.dropped_until);
}

void position_layout(auto& io, auto& position) { fields(io, position.sequence, position.checksum); }

}  // namespace priority::inline io::state
