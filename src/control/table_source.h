// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "priority/policy.h"
#include "priority/table.h"

// Which tables a policy loads, and which of their columns. The plugin and spolicy both ask here.
namespace priority {

struct TableSource {
  std::string key;                    ///< such as `account_data`
  std::string path;                   ///< empty if the policy names no such table
  std::vector<std::string> read;      ///< the columns that formulas read
  std::vector<std::string> optional;  ///< columns that are used if they are there
  std::shared_ptr<const Table> Tables::*slot = nullptr;  ///< where it goes
  std::vector<std::string> texts{};                      ///< those of `read` that hold text

  bool operator==(const TableSource&) const = default;

  /// A bad cell is an error only in a column that is used. An error starts with `file_name`.
  [[nodiscard]] Result<Table> parse(std::string_view bytes, std::string_view file_name) const;

  /// Reads the file, which must have every column that formulas read. Null if there is no path.
  [[nodiscard]] Result<std::shared_ptr<const Table>> load() const;

  /// Says that `table` lacks the column, and which it may mean.
  [[nodiscard]] std::string lacks(const Table& table, const std::string& column) const;
};

/// One for each kind of table, always in the same order. A relative path starts at `conf_folder`,
/// which ends in a slash or is empty.
std::vector<TableSource> table_sources(const Policy& policy, const std::string& conf_folder,
                                       bool with_database);

}  // namespace priority
