// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "priority/policy.h"
#include "priority/table.h"

// Which tables a policy loads, and which of their columns. The plugin and spolicy both ask here.
namespace priority::inline control {

struct TableSource {
  std::string key;                    ///< such as `account_data`
  std::string path;                   ///< empty if the policy names no such table
  std::vector<std::string> read;      ///< the columns that formulas read
  std::vector<std::string> optional;  ///< columns that are used if they are there
  Need need = Need::kGrants;          ///< as in kTableKinds, or this for a ledger's grants
  std::vector<std::string> texts{};   ///< those of `read` that hold text
  std::string ledger{};               ///< whose grants it holds

  bool operator==(const TableSource&) const = default;

  /// Where it goes.
  std::shared_ptr<const Table>& in(Tables& tables) const;

  /// A bad cell is an error only in a column that is used. An error starts with `file_name`.
  [[nodiscard]] Result<Table> parse(std::string_view bytes, std::string_view file_name) const;

  /// Reads the file, which must have every column that formulas read. Null if there is no path.
  [[nodiscard]] Result<std::shared_ptr<const Table>> load() const;

  /// The same, but a table that the plugin with this StateSaveLocation would refuse for having lost
  /// its rows is an error too.
  [[nodiscard]] Result<std::shared_ptr<const Table>> load_as_plugin(
      const std::string& state_folder) const;

  /// Where the plugin keeps the last good contents.
  [[nodiscard]] std::string copy_in(const std::string& state_folder) const;
  /// Those contents; null if there are none that serve.
  [[nodiscard]] std::shared_ptr<const Table> last_good(const std::string& state_folder) const;

  /// Fails if the file stops in the middle of a row, where its last good `copy` did not.
  [[nodiscard]] Result<void> check_not_cut(std::string_view bytes, const std::string& copy) const;
  /// An error if `table` has lost all the rows of `earlier`, which may be null.
  [[nodiscard]] Result<void> check_not_emptied(const Table& table, const Table* earlier) const;

  /// Says that `table` lacks the column, and which it may mean.
  [[nodiscard]] std::string lacks(const Table& table, const std::string& column) const;
};

/// Whether a table has no rows and does not say that this is meant, as after a failed export.
bool may_be_emptied(const Table& table);

/// One for each kind of table, always in the same order, and then one for each ledger that keeps
/// grants. A relative path starts at `conf_folder`, which ends in a slash or is empty.
std::vector<TableSource> table_sources(const Policy& policy, const std::string& conf_folder,
                                       bool with_database);

}  // namespace priority::inline control
