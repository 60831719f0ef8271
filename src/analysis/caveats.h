// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

namespace priority::inline analysis {

/// What a reader must know beside an answer.
struct Caveats {
  std::vector<std::string> unseen;  ///< what could not be seen; any makes the view partial
  std::vector<std::string> notes;
  /// Reasons not to take the answer for the controller's. They go before it.
  std::vector<std::string> alerts;

  void add_alert(std::string alert);
  void add_unseen(std::string what);
  void add_note(std::string note);
};

}  // namespace priority::inline analysis
