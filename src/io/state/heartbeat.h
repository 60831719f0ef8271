// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/state/records.h"
#include "priority/result.h"
#include "priority/settings.h"

// The small file that the plugin replaces every period: it vouches for the state file, and says how
// the plugin is.
namespace priority::inline io {

inline constexpr std::string_view kHeartbeatName = "priority_custom_heartbeat";

/// One run of one controller.
struct ControllerRun {
  std::string host;
  std::uint32_t pid = 0;
  Time boot_time = 0;  ///< BOOT_TIME in `scontrol show config`

  bool operator==(const ControllerRun&) const = default;
};

struct Pulse {
  ControllerRun run;
  bool stopped = false;  ///< the plugin was unloaded in good order
  Time written = 0;
  Time period = 0;
  Time last_save = 0;  ///< up to when the saved usage goes; 0 if this run has saved none
  std::string save_fault;
  // Of the last recalculation.
  Time last_recalculation = 0;   ///< the time for which it scored; 0 before the first
  double longest_lock_hold = 0;  ///< seconds
  std::array<std::uint32_t, kColumns> no_value{};  ///< rows in which a column's formula had none
  std::uint32_t capped = 0;                        ///< rows whose priority was capped
};

/// `vouch` is from StateEncoder, or empty if the state could not be saved.
std::string encode_heartbeat(const std::vector<state::Section>& vouch, const Pulse& pulse);

struct Heartbeat {
  state::Record record;  ///< points into the bytes that it was read from
  Pulse pulse;
};
Result<Heartbeat> decode_heartbeat(std::string_view bytes);

/// The state that a heartbeat's record vouches for, if any. Throws state::Damage.
std::optional<state::Position> vouched_position(const state::Record& record);

void run_layout(auto& io, auto& run) { state::fields(io, run.host, run.pid, run.boot_time); }

}  // namespace priority::inline io
