// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "priority/result.h"

namespace priority::inline control {

/// A time on a clock that never jumps.
using Moment = std::chrono::steady_clock::time_point;

/// The clocks and the log. The plugin gives slurmctld's; a test gives its own.
class Environment {
 public:
  virtual ~Environment() = default;

  [[nodiscard]] virtual Time now() const = 0;
  [[nodiscard]] virtual Moment moment() const = 0;
  virtual void log_info(std::string_view message) = 0;
  virtual void log_error(std::string_view message) = 0;
};

/// A standing fault: logged when it appears or changes, and then once a minute. Not thread-safe.
class Complaint {
 public:
  void raise(Environment& environment, const std::string& message);

  /// For a message that differs each time: whether a minute has passed since the last.
  [[nodiscard]] bool due(const Environment& environment) const;

  /// Returns whether it was raised.
  bool clear();

  /// Empty unless it is raised.
  [[nodiscard]] const std::string& message() const { return message_; }

 private:
  std::string message_;
  std::optional<Moment> logged_;
};

}  // namespace priority::inline control
