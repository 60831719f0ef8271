// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>

#include "cli/output/json_writer.h"
#include "replay/inputs/inputs.h"
#include "replay/trust.h"

namespace priority::cli {

// Each adds its fields to the open object.

/// With `base`, also which of its figures differ from that one's beyond the spread.
void write_outcome(const replay::ReplayOutcome& outcome, JsonWriter& json,
                   const replay::ReplayOutcome* base = nullptr);

/// How the replays were made, and how far to trust them.
void write_trust(const replay::ReplayInputs& inputs, const std::optional<replay::Match>& match,
                 JsonWriter& json);

}  // namespace priority::cli
