// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "control/environment.h"
#include "plugin/slurm/headers.h"

namespace priority::plugin {

/// The system's clocks, and slurmctld's log, where control characters are spelt out. Any thread may
/// use it, also while slurmctld exits.
Environment& environment();

/// Ends slurmctld, as any error in slurm.conf does.
[[noreturn]] void log_fatal(std::string_view message);

/// Whether DebugFlags=Priority is set.
inline bool tracing() { return (slurm_conf.debug_flags & DEBUG_FLAG_PRIO) != 0; }

}  // namespace priority::plugin
