// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "cli/output/json_writer.h"
#include "priority/result.h"

namespace priority::cli {

/// Writes a page that Page.cmake has put together, with `json` as its data.
Result<void> write_page(const std::string& path, std::string_view page, JsonWriter& json);

}  // namespace priority::cli
