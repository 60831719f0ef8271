// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>

#include "control/accepted_policy.h"
#include "control/environment.h"

namespace priority::inline control {

/// Keeps a usable policy in force whatever slurm.conf says, and logs it. Not thread-safe.
class PolicyKeeper {
 public:
  /// `accepted`: what an earlier controller accepted, to fall back on.
  explicit PolicyKeeper(Environment& environment, Settings accepted = {})
      : environment_(environment), accepted_(std::move(accepted)) {}

  /// Compiles the settings if they changed. A setting that is wrong keeps its last accepted value.
  const std::shared_ptr<const Policy>& update(const Settings& given, const TresNames& tres);

  [[nodiscard]] const std::shared_ptr<const Policy>& policy() const { return current_.policy; }
  [[nodiscard]] const Settings& given() const { return given_; }
  /// Why the policy is not the one given; empty if it is.
  [[nodiscard]] const std::string& rejection() const { return current_.rejection; }

 private:
  Environment& environment_;
  Settings accepted_;
  Settings given_;
  TresNames tres_;
  AcceptedPolicy current_;
  std::string announced_;
  Complaint complaint_;
};

}  // namespace priority::inline control
