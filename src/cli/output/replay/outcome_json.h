// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/output/json_writer.h"
#include "replay/outcome.h"

namespace priority {

/// Adds its fields to the open object.
void write_outcome(const ReplayOutcome& outcome, JsonWriter& json);

}  // namespace priority
