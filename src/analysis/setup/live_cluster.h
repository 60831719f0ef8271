// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/caveats.h"
#include "analysis/setup/plugin_data.h"
#include "io/conf/load_policy.h"
#include "live/view.h"

namespace priority::inline analysis {

/// What can be seen of the running cluster: the controller's answers and the plugin's files.
struct LiveCluster {
  /// Corrects the view's PriorityType to the plugin that is loaded.
  explicit LiveCluster(LiveView seen);

  /// Fills `saved`, unless it has done so. A large state takes time, so it waits to be needed.
  void read_saved();

  /// The policy that the controller really runs, which may not be the one that it shows.
  struct InForce {
    SlurmConf conf;
    std::shared_ptr<const Policy> policy;
    bool unseen = false;  ///< `policy` only stands in for it
  };
  InForce find_policy();

  [[nodiscard]] bool runs_custom() const { return view.conf.priority_type == kCustomType; }

  /// The plugin's own main book, where it has more than the controller tells and can be read.
  [[nodiscard]] const Book* saved_main() const;

  LiveView view;
  PluginData saved;
  Result<FoundBalances> balances = failure("");  ///< read if the policy in force keeps grants
  Caveats caveats;

 private:
  void find_policy_text(Settings& settings);

  bool saved_read_ = false;
};

/// Takes out of `conf` what multifactor ignores.
void limit_to_multifactor(SlurmConf& conf);

}  // namespace priority::inline analysis
