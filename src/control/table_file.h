// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "control/environment.h"
#include "control/table_source.h"
#include "control/timed_task.h"

namespace priority::inline control {

/// One of a policy's tables: read once for each change of its file, with the last good values
/// staying in force while it is missing or broken. Not thread-safe.
class TableFile {
 public:
  explicit TableFile(Environment& environment) : environment_(environment) {}

  /// The values in force, or null. The last good contents are kept in `state_folder`, across
  /// restarts.
  const std::shared_ptr<const Table>& update(const TableSource& source,
                                             const std::string& state_folder);

  /// What is wrong with the file; empty if nothing is.
  [[nodiscard]] const std::string& fault() const {
    return complaint_.message().empty() ? absent_columns_ : complaint_.message();
  }

 private:
  using Stamp = std::array<std::int64_t, 4>;
  struct Look {
    std::string path;
    Stamp stamp{};                             // all 0 if the file must be read again next time
    std::optional<Result<std::string>> bytes;  // none if it has not changed
  };

  static Look look(const std::string& path, const Stamp& known, bool may_wait);
  void see(const Look& seen);
  Result<void> take(const std::string& bytes);

  Environment& environment_;
  TableSource source_;
  std::string copy_;
  Stamp stamp_{};
  std::size_t digest_ = 0;  // of the contents last parsed
  std::string verdict_;     // why those were refused, if they were
  std::string unreadable_;
  std::string absent_columns_;
  std::shared_ptr<const Table> table_;
  Complaint complaint_;
  TimedTask<Look> task_;
};

}  // namespace priority::inline control
