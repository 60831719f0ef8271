// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "control/environment.h"
#include "priority/settings.h"

namespace priority::inline control {

/// The policy file, as it was when slurm.conf was last read. Not thread-safe.
class PolicySource {
 public:
  /// Gives the settings their policy file's text, or its fault. It reads the file the first time,
  /// after reread(), and when PriorityParameters has changed.
  void fill(Settings& settings, const std::string& conf_folder);

  void reread() { parameters_.reset(); }

  /// A backup controller has taken over. If it names the same file as the controller before, the
  /// text that was in force there stays, whatever its own copy says, until reread().
  void take_over(Settings& settings, const Settings& accepted, Environment& environment);

 private:
  std::optional<std::string> parameters_;  // for which the file was read
  Result<std::string> text_;
};

}  // namespace priority::inline control
