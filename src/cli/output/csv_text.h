// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

namespace priority::cli {

/// A name as one cell of a CSV file, which no spreadsheet takes for a formula.
std::string csv_text(std::string_view name);

}  // namespace priority::cli
