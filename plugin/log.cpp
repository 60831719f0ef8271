// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/log.h"

#include <ctime>

#include "priority/text.h"

namespace priority::plugin {
namespace {

class Controller final : public Environment {
 public:
  [[nodiscard]] Time now() const override { return std::time(nullptr); }
  [[nodiscard]] Moment moment() const override { return std::chrono::steady_clock::now(); }
  void log_info(std::string_view message) override {
    log_var(LOG_LEVEL_INFO, "priority/custom: %s", printable(message).c_str());
  }
  void log_error(std::string_view message) override {
    log_var(LOG_LEVEL_ERROR, "priority/custom: %s", printable(message).c_str());
  }
};

}  // namespace

Environment& environment() {
  // Never destroyed: slurmctld may call exit() while the worker runs.
  static auto* const controller = new Controller;
  return *controller;
}

void log_fatal(std::string_view message) {
  fatal("priority/custom: %s", printable(message).c_str());
}

}  // namespace priority::plugin
