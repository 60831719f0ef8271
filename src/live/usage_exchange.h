// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "io/descriptor.h"
#include "io/state/usage_request.h"
#include "live/view.h"

namespace priority::inline live {

/// spolicy's end of a request to the plugin. While one is open, no other can be.
class UsageExchange {
 public:
  /// An error says why this user, on this host, cannot ask this controller. It waits for another
  /// that is open for as long as `patience`.
  static Result<UsageExchange> open(const LiveView& view,
                                    std::chrono::seconds patience = std::chrono::seconds(30));

  /// Has the plugin charge all jobs up to now and save, and gives what it saved.
  Result<SavedState> fresh_state(UsageRequest::Purpose purpose = UsageRequest::kSave);

  /// For a change that was worked out on that state. Returns once it is applied and saved. An error
  /// says whether it may yet be, and so does may_yet_apply().
  Result<void> submit(UsageRequest request);
  [[nodiscard]] bool may_yet_apply() const { return may_yet_apply_; }

 private:
  UsageExchange(const LiveView& view, ControllerRun run, std::unique_ptr<Descriptor> lock);
  [[nodiscard]] Time controller_time() const;
  [[nodiscard]] bool run_is_over() const;
  [[nodiscard]] bool is_logged(const std::string& id) const;

  std::string folder_;
  ControllerRun run_;
  std::unique_ptr<Descriptor> lock_;
  std::uint64_t revision_ = 0;
  bool may_yet_apply_ = false;
  Time opened_at_;  // by the controller's clock
  std::chrono::steady_clock::time_point opened_;
};

/// A name for a request that no other has.
std::string new_request_id();

/// As last saved. The controller need not run.
Result<UsageState> read_saved_usage(const std::string& folder);

}  // namespace priority::inline live
