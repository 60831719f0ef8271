// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "priority/result.h"

namespace priority::inline io {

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
  kSuspended,
  kCpuTime,
  kCpuTimeRaw,
  kTimelimit,
  kTimelimitRaw,
  kState,
  kSubmitLine,
  kConstraints,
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
  return field == Field::kFreeText || field == Field::kSubmitLine || field == Field::kConstraints;
}

inline bool is_time(Field field) {
  return field == Field::kSubmit || field == Field::kEligible || field == Field::kStart ||
         field == Field::kEnd;
}

using FieldSet = std::bitset<kFields>;

/// The text of each field in one record; empty for those that it lacks.
class FieldValues {
 public:
  std::string_view& operator[](Field field) { return texts_[static_cast<std::size_t>(field)]; }
  std::string_view operator[](Field field) const { return texts_[static_cast<std::size_t>(field)]; }

 private:
  std::array<std::string_view, kFields> texts_;
};

/// sacct's name for it.
std::string_view field_name(Field field);

/// The order of the columns, and what separates them.
class SacctLayout {
 public:
  /// Nothing if `line` is not a header. An empty `delimiter` is worked out, here and below.
  static std::optional<SacctLayout> from_header(std::string_view line, std::string_view delimiter);

  /// `names` is as for sacct's --format. `line` is a record, which with `after_index` has one
  /// more column in front.
  static SacctLayout from_names(std::string_view names, bool after_index, std::string_view line,
                                std::string_view delimiter);

  /// Names the columns that a replay needs and this lacks.
  [[nodiscard]] Result<void> check() const;

  /// Cuts a record into trimmed values, without the quotes that a spreadsheet adds. It stops after
  /// the first `most`.
  void split(std::string_view record, std::vector<std::string_view>& values,
             std::size_t most = SIZE_MAX) const;

  /// Drops as many empty values beyond the last column as the header has, as under `sacct -p`.
  void drop_padding(std::vector<std::string_view>& values) const;

  /// Gives each column the value in its place. There must be one for each.
  [[nodiscard]] FieldValues assign(std::span<const std::string_view> values) const;

  /// Whether `values` are the header of these columns again.
  [[nodiscard]] bool names_the_columns(std::span<const std::string_view> values) const;

  /// Whether a record's line could end within its first `count` values, at a line break in a text.
  [[nodiscard]] bool may_break_in(std::size_t count) const;

  [[nodiscard]] const std::string& delimiter() const { return delimiter_; }
  [[nodiscard]] const std::vector<Field>& columns() const { return columns_; }
  [[nodiscard]] FieldSet fields() const;
  [[nodiscard]] bool has(Field field) const;
  [[nodiscard]] std::size_t id_column() const;

 private:
  std::string delimiter_;
  std::vector<Field> columns_;
  std::size_t padding_ = 0;
};

}  // namespace priority::inline io
