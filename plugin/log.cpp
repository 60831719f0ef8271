// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/log.h"

#include <utility>

#include "plugin/slurm/headers.h"
#include "priority/text.h"

namespace priority::plugin {

void log_info(std::string_view message) {
  log_var(LOG_LEVEL_INFO, "priority/custom: %s", printable(message).c_str());
}

void log_error(std::string_view message) {
  log_var(LOG_LEVEL_ERROR, "priority/custom: %s", printable(message).c_str());
}

void log_fatal(std::string_view message) {
  fatal("priority/custom: %s", printable(message).c_str());
}

void Complaint::raise(const std::string& message) {
  if (message == message_ && !due()) return;
  message_ = message;
  logged_ = std::chrono::steady_clock::now();
  log_error(message);
}

bool Complaint::due() const {
  return !logged_ || std::chrono::steady_clock::now() - *logged_ >= std::chrono::minutes(1);
}

bool Complaint::clear() { return std::exchange(logged_, std::nullopt).has_value(); }

}  // namespace priority::plugin
