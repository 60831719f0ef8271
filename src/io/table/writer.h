// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "priority/table.h"

namespace priority::inline io {

std::string quoted_cell(std::string_view text);

/// The names and the `wanted` columns of a table, as CSV that parse_table() reads back the same.
/// `texts` are those of `wanted` that hold text.
std::string table_csv(const Table& table, std::span<const std::string> wanted,
                      std::span<const std::string> texts);

}  // namespace priority::inline io
