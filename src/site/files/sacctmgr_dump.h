// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "io/line_reader.h"
#include "priority/trace.h"
#include "site/files/account_records.h"

namespace priority::site {

/// Reads the share tree, and any QOS, that `sacctmgr dump` wrote. An error names the line.
Result<Accounting> read_sacctmgr_dump(ByteSource source);

/// Adds a dump to `records`: `line`, which was the last one taken from `lines`, and the rest.
Result<void> read_dump_lines(std::optional<std::string_view> line, LineReader& lines,
                             AccountRecords& records);

}  // namespace priority::site
