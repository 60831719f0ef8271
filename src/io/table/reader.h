// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "priority/result.h"
#include "priority/table.h"

namespace priority::inline io {

inline constexpr std::size_t kMaxTableBytes = std::size_t{64} << 20U;

/// Reads a table such as `account_data`, however a spreadsheet saved it. An error starts with
/// `file_name` and the line.
///
/// `required` are the columns that formulas read. A bad cell there is an error; elsewhere it is
/// missing, so other columns may hold free text. A required column may be absent.
/// `texts` are those that formulas read as text: their cells are kept as they are.
/// `kind`, such as `account`, is what the rows are of: a column of that header may hold the names.
Result<Table> parse_table(std::string_view bytes, std::string_view file_name,
                          std::span<const std::string> required,
                          std::span<const std::string> texts = {}, std::string_view kind = {});

/// The columns of a table whose rows have no names.
struct RecordColumns {
  std::vector<std::string> numbers;
  std::vector<std::string> dates;
  std::vector<std::string> texts;
};

/// Reads such a table. Each row is named by the number of its line.
Result<Table> parse_records(std::string_view bytes, std::string_view file_name,
                            const RecordColumns& columns, std::size_t most_rows);

}  // namespace priority::inline io
