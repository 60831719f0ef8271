// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "plugin/slurm/headers.h"

// Lines for slurmctld's log. Control characters in them are spelt out.
namespace priority::plugin {

void log_info(std::string_view message);
void log_error(std::string_view message);

/// Ends slurmctld, as any error in slurm.conf does.
[[noreturn]] void log_fatal(std::string_view message);

/// Whether DebugFlags=Priority is set.
inline bool tracing() { return (slurm_conf.debug_flags & DEBUG_FLAG_PRIO) != 0; }

/// A standing fault: logged when it appears or changes, and then once a minute. Not thread-safe.
class Complaint {
 public:
  void raise(const std::string& message);

  /// For a message that differs each time: whether a minute has passed since the last.
  [[nodiscard]] bool due() const;

  /// Returns whether it was raised.
  bool clear();

 private:
  std::string message_;
  std::optional<std::chrono::steady_clock::time_point> logged_;
};

}  // namespace priority::plugin
