// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "io/line_reader.h"
#include "priority/trace.h"

namespace priority {

/// Reads the share tree, and any QOS, that `sacctmgr dump` wrote. An error names the line.
Result<Accounting> read_sacctmgr_dump(ByteSource source);

}  // namespace priority
