// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "priority/result.h"

// libslurm ends the process over a slurm.conf that it cannot read, and has no time limit that a
// caller can set. So such calls are made in a child.
namespace priority::inline live {

struct ChildOutcome {
  std::string said;           ///< on standard output and standard error
  std::optional<int> status;  ///< nothing if a signal ended it
  bool late = false;
};

/// Runs `work` in a child, whose exit status it returns, for at most `patience` seconds.
/// The child is also ended as soon as it says `hopeless`, unless that is empty.
Result<ChildOutcome> run_in_child(const std::function<int()>& work, unsigned patience,
                                  std::string_view hopeless = {});

}  // namespace priority::inline live
