// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/caveats.h"
#include "cli/command.h"
#include "cli/output/json_writer.h"

namespace priority::cli {

/// Adds `partial`, `unseen`, `alerts` and `notes`, which begin with the alerts, to the open object.
void write_caveats(const Caveats& caveats, JsonWriter& json);

/// Before the answer, or on standard error if that is not prose.
void print_alerts(const Caveats& caveats, const Invocation& call);

/// The rest: after the answer, or on standard error if that is not prose.
void print_caveats(const Caveats& caveats, const Invocation& call);

}  // namespace priority::cli
