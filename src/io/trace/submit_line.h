// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string_view>

#include <string>
#include "priority/trace.h"

namespace priority::inline io {

/// Whether `text` starts with sbatch, srun or salloc, as sacct's SubmitLine does.
bool is_submit_line(std::string_view text);

/// Sets what only the command line tells of a job. Options inside its script do not show there.
void read_submit_line(std::string_view text, TraceJob& job);

/// The shortest command line from which read_submit_line() takes the same. It has no word that the
/// user typed, since a command line may hold a password.
std::string reduce_submit_line(std::string_view text);

/// The N of `1-100%N`, or 0.
std::uint16_t array_throttle(std::string_view tasks);

}  // namespace priority::inline io
