// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "priority/result.h"
#include "priority/table.h"

namespace priority::inline io {

inline constexpr std::size_t kMostGrants = 1'000'000;

/// Reads a ledger's `grants`, however a spreadsheet saved them. An error starts with `file_name`.
Result<Table> parse_grants(std::string_view bytes, std::string_view file_name);

/// CSV that parse_grants() reads back the same, but for the grants' names.
std::string grants_csv(std::span<const Grant> grants);

}  // namespace priority::inline io
