// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/trace/sacct_layout.h"
#include "io/trace/times.h"
#include "io/trace/trace_builder.h"

namespace priority::inline io {

/// The values of one record. One that cannot be read counts as 0, and leaves a complaint.
class SacctRow {
 public:
  SacctRow(const FieldValues& values, TimeParser& times) : values_(values), times_(times) {}

  [[nodiscard]] std::string_view text(Field field) const { return values_[field]; }
  [[nodiscard]] std::string_view either(Field first, Field second) const {
    return text(first).empty() ? text(second) : text(first);
  }
  /// These two are 0 also for a value that is not set.
  Time time(Field field);
  std::uint64_t count(Field field);
  /// The seconds in `raw`, or else in `field`; nothing if neither can be read.
  [[nodiscard]] std::optional<Time> seconds(Field field, Field raw) const;

  struct Times {
    Time submit = 0;
    Time eligible = 0;
    Time start = 0;
    Time end = 0;
    bool in_doubt = false;  ///< another reading fits as well
  };
  /// Where a clock time comes twice, it takes the earliest reading in which the job lasts `length`,
  /// if that is known, and the times are in order.
  Times times(std::optional<Time> length);

  /// Says that `field` is not `what`, unless there is a complaint already.
  void complain(Field field, std::string_view what);
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

 private:
  const FieldValues& values_;
  TimeParser& times_;
  std::string complaint_;
};

/// TRES counts, in the order of a NameList.
struct RowResources {
  std::vector<std::uint64_t> requested;
  std::vector<std::uint64_t> allocated;
  bool only_request = false;  ///< the row does not show how many CPUs the job held
  bool gpus_guessed = false;  ///< they were asked for each task or socket, and no total is given
};

/// Adds to `tres` the names that it lacks. `elapsed` is what CPUTime is a multiple of.
RowResources read_resources(SacctRow& row, Time elapsed, NameList& tres, bool with_billing);

}  // namespace priority::inline io
