// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/environment.h"
#include "io/state/usage_request.h"
#include "priority/named_ledgers.h"

namespace priority {

/// The plugin's end of `spolicy usage`. Not thread-safe.
///
/// A request is removed before it is applied, and its changes and its entry in the log are saved in
/// one record of the state file. So after a crash both are there, or neither, and never twice.
class UsageDesk {
 public:
  explicit UsageDesk(Environment& environment) : environment_(environment) {}

  /// Takes its sections out of the state.
  void load(SavedState& saved);

  /// Looks for a request, unless it has one. Returns whether one waits for serve().
  bool poll(const std::string& folder, const ControllerRun& run);

  /// Call this at each step, with the ledgers up to date. Returns whether it changed them.
  bool serve(Ledger& main, NamedLedgers& named);

  void list_sections(std::vector<state::Section>& sections) const;

  /// Call this after each save. It answers a request that was served once that is on disk.
  void answer(const std::string& folder, bool saved);

 private:
  void follow(const Ledger& main);
  Result<void> apply(Ledger& main, NamedLedgers& named);
  void send(const std::string& folder, const UsageAnswer& answer);

  Environment& environment_;
  UsageRecords records_;
  state::Section log_section_;
  std::optional<UsageRequest> waiting_;
  std::optional<UsageAnswer> served_;
  bool saving_ = true;  // the last save worked
  Complaint untrusted_;
};

}  // namespace priority
