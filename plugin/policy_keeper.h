// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>

#include "io/state/state_file.h"
#include "plugin/log.h"
#include "plugin/slurm/configuration.h"
#include "priority/policy.h"

namespace priority::plugin {

/// Keeps a usable policy in force whatever slurm.conf says. Not thread-safe.
class PolicyKeeper {
 public:
  /// Why slurm.conf's settings cannot be used as they stand; empty if they can.
  static std::string faults(const Configuration& configuration);

  /// Takes the values that an earlier controller accepted, to fall back on.
  void remember(const StateHeader& saved);

  /// Compiles the settings if they changed. A setting that is wrong keeps its last accepted value.
  const std::shared_ptr<const Policy>& update(const Configuration& configuration);

  [[nodiscard]] const std::shared_ptr<const Policy>& policy() const { return policy_; }

 private:
  void compile();

  Settings given_;
  TresNames tres_;
  Settings accepted_;
  std::shared_ptr<const Policy> policy_;
  std::string announced_;
  std::string rejection_;
  Complaint complaint_;
};

}  // namespace priority::plugin
