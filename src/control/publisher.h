// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>

#include "control/balance_copies.h"
#include "control/environment.h"
#include "io/state/published.h"

namespace priority::inline control {

/// Keeps the copy in `publish_dir` up to date. The files are written on a thread that nobody waits
/// for, so a folder that hangs or fills holds nothing up. Not thread-safe.
class Publisher {
 public:
  explicit Publisher(Environment& environment) : environment_(environment) {}

  struct Balances {
    AllBalances ledgers;
    std::shared_ptr<const BalanceReaders> readers;  ///< null if everybody may see all
  };

  /// `state` is from encode_published_state(). If the last copy is still being written, this one
  /// waits its turn, in place of any other that does.
  void publish(const std::string& folder, const Context& context, bool with_database,
               Withheld withheld, std::string state, Balances balances = {});

  /// The policy has no `publish_dir`.
  void stop_publishing();

  /// Sees how the last writing went, and starts the one that waits. Returns whether any goes on.
  bool poll();

  /// Empty if the last copy was written.
  [[nodiscard]] const std::string& fault() const { return complaint_.message(); }

 private:
  struct Edition {
    std::string folder;
    std::shared_ptr<const std::string> tables;
    std::string state;
    Balances balances{};
  };

  Environment& environment_;
  // What `tables_` was made from.
  Context context_;
  Withheld withheld_;
  std::shared_ptr<const std::string> tables_;

  std::optional<Edition> waiting_;
  std::future<Result<void>> writing_;
  Moment began_;
  Moment rested_;  // the next writing waits until then
  std::shared_ptr<BalanceCopies> copies_ = std::make_shared<BalanceCopies>();  // the writer's
  Edition written_;  // with no state; empty after a fault
  Complaint complaint_;
};

}  // namespace priority::inline control
