// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "control/environment.h"
#include "io/state/usage_request.h"

namespace priority::inline control {

/// Takes the requests of `spolicy usage` out of StateSaveLocation, and answers them. A request is
/// removed before it is acted on, so none is acted on twice. Not thread-safe.
class UsageRequestHandler {
 public:
  explicit UsageRequestHandler(Environment& environment) : environment_(environment) {}

  /// Looks for a request, unless it has one. Returns whether one waits for take().
  bool poll(const std::string& folder, const ControllerRun& run);

  std::optional<UsageRequest> take() { return std::exchange(waiting_, std::nullopt); }

  void answer(const std::string& folder, const UsageAnswer& answer);

 private:
  Environment& environment_;
  std::optional<UsageRequest> waiting_;
  Complaint untrusted_;
};

}  // namespace priority::inline control
