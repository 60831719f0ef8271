// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cmath>
#include <string_view>
#include <type_traits>

#include "priority/table.h"

// Lets one rule serve both kinds of cell: double, and std::string_view.
namespace priority {

inline bool is_empty_cell(double cell) { return std::isnan(cell); }
inline bool is_empty_cell(std::string_view cell) { return cell.empty(); }

/// An empty cell if there is no such table, row or column.
template <class Cell>
Cell cell_of(const Table* table, std::string_view name, std::string_view column) {
  if constexpr (std::is_same_v<Cell, double>) {
    return table != nullptr ? table->value(name, column) : kMissing;
  } else {
    return table != nullptr ? table->text(name, column) : std::string_view();
  }
}

template <class Cell>
Cell empty_cell() {
  return cell_of<Cell>(nullptr, {}, {});
}

}  // namespace priority
