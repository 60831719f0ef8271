// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "priority/result.h"

namespace priority {

/// The columns of sacct that mean something here.
enum class Field : std::uint8_t {
  kOther,
  kFreeText,  ///< not read, but may hold the delimiter or a line break
  kJobId,
  kJobIdRaw,
  kCluster,
  kUser,
  kUid,
  kAccount,
  kPartition,
  kQos,
  kSubmit,
  kEligible,
  kStart,
  kEnd,
  kElapsed,
  kElapsedRaw,
  kTimelimit,
  kTimelimitRaw,
  kState,
  kSubmitLine,
  kReservation,
  kWckey,
  kAllocCpus,
  kReqCpus,
  kAllocNodes,
  kReqNodes,
  kReqMem,
  kAllocGres,
  kReqGres,
  kAllocTres,
  kReqTres,
};
inline constexpr std::size_t kFields = static_cast<std::size_t>(Field::kReqTres) + 1;

/// Whether it may hold the delimiter or a line break.
inline bool is_free_text(Field field) {
  return field == Field::kFreeText || field == Field::kSubmitLine;
}

/// sacct's name for it.
std::string_view field_name(Field field);

/// The order of the columns, and what separates them.
class SacctLayout {
 public:
  /// Nothing if `line` is not a header. An empty `delimiter` is worked out, here and below.
  static std::optional<SacctLayout> from_header(std::string_view line, std::string_view delimiter);

  /// `names` is as for sacct's --format. `line` is a record.
  static SacctLayout from_names(std::string_view names, std::string_view line,
                                std::string_view delimiter);

  /// Names the columns that a replay needs and this lacks.
  [[nodiscard]] Result<void> check() const;

  /// Cuts a record into trimmed values, without the quotes that a spreadsheet adds.
  void split(std::string_view record, std::vector<std::string_view>& values) const;

  [[nodiscard]] const std::vector<Field>& columns() const { return columns_; }
  [[nodiscard]] bool has(Field field) const;

 private:
  std::string delimiter_;
  std::vector<Field> columns_;
};

}  // namespace priority
