// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "io/line_reader.h"
#include "site/files/account_records.h"

namespace priority::site {

/// Adds a file to `records`. It may be from `sacctmgr dump`, `sacctmgr -P show qos`,
/// `sacctmgr -P show assoc` or `sshare -aP`; the last three need their header, and may have any
/// columns. Of a file that covers several clusters, it takes the rows of `cluster`.
Result<void> read_account_file(ByteSource source, std::string_view cluster,
                               AccountRecords& records);

/// read_account_file() for each of `paths` in turn. An error starts with the path.
Result<AccountRecords> read_account_files(const std::vector<std::string>& paths,
                                          std::string_view cluster);

}  // namespace priority::site
