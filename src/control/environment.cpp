// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/environment.h"

#include <utility>

namespace priority::inline control {

void Complaint::raise(Environment& environment, const std::string& message) {
  if (message == message_ && !due(environment)) return;
  message_ = message;
  logged_ = environment.moment();
  environment.log_error(message);
}

bool Complaint::due(const Environment& environment) const {
  return !logged_ || environment.moment() - *logged_ >= std::chrono::minutes(1);
}

bool Complaint::clear() {
  message_.clear();
  return std::exchange(logged_, std::nullopt).has_value();
}

}  // namespace priority::inline control
