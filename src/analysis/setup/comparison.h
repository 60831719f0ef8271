// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <vector>

#include "analysis/setup/setup.h"
#include "priority/trace.h"

namespace priority::inline analysis {

/// Gives the wanted settings, from those that the controller runs with.
using ConfChange = std::function<SlurmConf(const SlurmConf& running)>;

/// Makes and owns the setups of the running cluster: under its own settings, and under those of
/// --conf and --set.
class LiveComparison {
 public:
  /// Errors are in wanted().conf, and leave the setups unfit for use.
  explicit LiveComparison(LiveView view, const ConfChange& change = std::identity());
  LiveComparison(const LiveComparison&) = delete;
  LiveComparison& operator=(const LiveComparison&) = delete;

  /// Gives the wanted setup the share tree that `sacctmgr load` would make of `dumped`: its shares,
  /// and the accounts and users that it moves or adds. Those that it leaves out stay as they are.
  Result<void> try_shares(const std::vector<Association>& dumped);

  /// Gives the wanted setup the usage that `spolicy usage rebuild` would make, with slurmdbd's
  /// records and a trace if they are given. Call it after try_shares().
  Result<void> try_rebuild(JobRecords* records, const Trace* trace);

  /// Adds to the setups' caveats().
  void add_note(std::string note) { cluster_.caveats.add_note(std::move(note)); }

  [[nodiscard]] const Setup& running() const { return running_; }
  [[nodiscard]] const Setup& wanted() const { return wanted_; }

 private:
  void complete(Setup& setup, const Setup* earlier);
  void list_changes();

  LiveCluster cluster_;
  const LiveView& view_ = cluster_.view;
  Setup running_{cluster_, view_, running_};
  Setup wanted_{cluster_, view_, running_};
};

}  // namespace priority::inline analysis
