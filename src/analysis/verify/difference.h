// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "priority/settings.h"

namespace priority::inline analysis {

/// Stands beside Column for all the TRES columns together.
inline constexpr std::size_t kTresColumn = kColumns;

enum class Cause : std::uint8_t {
  kUnknown,
  kChangedWhileReading,
  kTiedAccounts,
  kNewAssociation,
  kDepthOblivious,
  kPartitionsChanged,
  kQosWithoutPriority,
};

/// A column of one row in which sprio has another figure than spolicy works out.
struct Difference {
  std::uint32_t row = 0;   ///< position in the view
  std::size_t column = 0;  ///< a Column, or kTresColumn
  double live = 0;
  double computed = 0;
  /// What the column may have been at any time since the last recalculation.
  double least = 0;
  double most = 0;
  bool reads_others = false;  ///< it depends on usage or on other jobs, and so can jump
  Cause cause = Cause::kUnknown;
  /// The places that the row would gain if all rows had their computed columns.
  std::optional<std::int64_t> places;

  [[nodiscard]] bool counts() const { return cause != Cause::kChangedWhileReading; }
  [[nodiscard]] bool unexplained() const { return cause == Cause::kUnknown; }
  [[nodiscard]] std::string_view column_name() const {
    return column == kTresColumn ? "tres" : kColumnNames.at(column);
  }
};

}  // namespace priority::inline analysis
