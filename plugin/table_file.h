// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plugin/log.h"
#include "plugin/timed_task.h"
#include "priority/result.h"
#include "priority/table.h"

namespace priority::plugin {

/// `account_data` or `user_data`: read again when it changes, with the last good values staying in
/// force while it is missing or broken. Not thread-safe.
class TableFile {
 public:
  explicit TableFile(std::string key) : key_(std::move(key)) {}

  struct Source {
    std::string path;                   ///< empty if the policy names no table
    std::string copy;                   ///< where the last good contents are kept across restarts
    std::vector<std::string> read;      ///< the columns that formulas read
    std::vector<std::string> optional;  ///< columns that are used if they are there

    bool operator==(const Source&) const = default;
  };

  /// The values in force, or null.
  const std::shared_ptr<const Table>& update(const Source& source);

 private:
  using Stamp = std::array<std::int64_t, 4>;
  struct Look {
    std::string path;
    Stamp stamp{};                             // all 0 if the file must be read again next time
    std::optional<Result<std::string>> bytes;  // none if it has not changed
  };

  static Look look(const std::string& path, const Stamp& known);
  [[nodiscard]] Result<Table> parse(std::string_view bytes, const std::string& path) const;
  void restore();
  Result<void> take(const std::string& bytes);

  std::string key_;
  Source source_;
  Stamp stamp_{};
  std::size_t digest_ = 0;  // of the contents in force
  std::shared_ptr<const Table> table_;
  std::string fault_;
  Complaint complaint_;
  TimedTask<Look> errand_;
};

}  // namespace priority::plugin
