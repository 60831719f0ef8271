// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "priority/grant.h"

namespace priority {

/// The value of something that has none. Test for it with std::isnan().
inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// The values of a table such as `account_data`. Names of rows and columns ignore case.
class Table {
 public:
  /// `columns` leaves out the name column.
  explicit Table(std::vector<std::string> columns);

  /// A ledger's `grants`. They have no names and no columns, since an account may have many.
  static Table of_grants(std::vector<Grant> grants) {
    Table table({});
    table.grants_ = std::move(grants);
    return table;
  }
  [[nodiscard]] const std::vector<Grant>& grants() const { return grants_; }

  /// Adds a row, with kMissing for empty cells and dates as local midnight.
  /// Returns false, and changes nothing, if the name has a row already.
  bool add(std::string_view name, const std::vector<double>& values);

  /// Makes room for so many rows in all, which then take no more memory than they need.
  void reserve(std::size_t rows);

  /// Keeps a column's cell in the last row as text too.
  void add_text(std::size_t column, std::string_view text);

  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::optional<std::size_t> find_column(std::string_view column) const;
  [[nodiscard]] std::optional<std::size_t> find_row(std::string_view name) const;

  /// kMissing if there is no such row, column or value.
  [[nodiscard]] double value(std::string_view name, std::string_view column) const;

  /// Empty if there is no such row or column, or add_text() gave that cell nothing.
  [[nodiscard]] std::string_view text(std::string_view name, std::string_view column) const;

  /// What an admin should know of how its file was read; usually empty.
  [[nodiscard]] const std::string& remark() const { return remark_; }
  void set_remark(std::string remark) { remark_ = std::move(remark); }

  /// Whether its file has the line `# empty`, which says that it is meant to have no rows.
  [[nodiscard]] bool declared_empty() const { return declared_empty_; }
  void declare_empty() { declared_empty_ = true; }

 private:
  // The cells of one column, end to end.
  struct Texts {
    std::string characters;
    std::vector<std::size_t> ends;  // by row
  };

  [[nodiscard]] std::size_t slot_of(std::string_view name) const;
  void make_slots(std::size_t rows);

  std::vector<std::string> columns_;
  std::vector<std::string> names_;
  std::vector<std::uint32_t> slots_;         // a hash table of the names: row + 1, or 0
  std::vector<std::vector<double>> values_;  // by column, each up to its last value
  std::vector<Grant> grants_;
  std::string remark_;
  bool declared_empty_ = false;
  std::unordered_map<std::size_t, Texts> texts_;  // by column
};

/// Null where the policy names no table, or it could not be read.
struct Tables {
  std::shared_ptr<const Table> accounts;
  std::shared_ptr<const Table> users;
  std::shared_ptr<const Table> partitions{};
  std::shared_ptr<const Table> qos{};
  std::map<std::string, std::shared_ptr<const Table>> grants{};  ///< by ledger

  bool operator==(const Tables&) const = default;
};

}  // namespace priority
