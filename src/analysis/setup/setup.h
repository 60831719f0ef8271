// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/setup/live_cluster.h"
#include "analysis/written_conf.h"
#include "priority/pricer.h"
#include "priority/snapshot.h"

namespace priority::inline analysis {

/// Settings, with the running cluster's data as they would use it. A LiveComparison owns it.
struct Setup {
  const LiveCluster& cluster;
  const LiveView& view;
  const Setup& running;  ///< the one in force, which may be this one

  SlurmConf conf{};
  std::vector<SettingChange> changes{};  ///< from `running`
  Context context{};
  Usage usage{};
  bool other_tree = false;                 ///< than the controller's
  bool custom = false;                     ///< the plugin is ours
  std::shared_ptr<const Books> rebuilt{};  ///< stands in for what was recorded, if it is set

  // What is unknown.
  bool no_formulas = false;
  bool no_usage = false;
  bool no_history = false;  ///< usage inside the window is known only as fractions
  Needs unseen{};           ///< all that no formula can be worked out from

  bool new_users = false;  ///< with no slurmdbd: the queue has users that the plugin has not saved

  [[nodiscard]] const Policy& policy() const { return *context.policy; }
  [[nodiscard]] const Tree& tree() const { return *context.tree; }
  [[nodiscard]] bool has_all_grants() const;
  /// Whether all that goes into the column can be seen.
  [[nodiscard]] bool can_compute(Column column) const;
  [[nodiscard]] bool can_compute_tres() const {
    return !unseen.any(Need::kPartitions) || policy().tres_weights().empty();
  }

  /// Its usage as of now, with no job running.
  [[nodiscard]] Books present_books() const;
  /// The plugin's books, or the rebuilt ones. Null if they cannot be read.
  [[nodiscard]] const Books* saved_books() const;
  /// Whether saved_books() have each day's usage, which only the controller's do.
  [[nodiscard]] bool has_daily_usage() const;

  /// The association's row in sshare: the controller's where that is all there is.
  [[nodiscard]] Standing standing(const Snapshot& snapshot, std::uint32_t at) const;

  /// Why the recorded usage would not be the same under these settings, if it would not.
  [[nodiscard]] std::optional<std::string> rewrites_history() const;

  /// What cannot be seen of shares and tables, and with `jobs` of the queue and the machine.
  [[nodiscard]] Caveats caveats(bool jobs) const;
};

/// An error if a ledger is priced from a table that cannot be seen.
Result<void> check_prices_are_known(const Setup& setup);

/// Says where the fair share of an association is not the whole story.
void add_fairshare_caveats(const Setup& setup, Caveats& caveats);

/// A running job's receipt so far, priced in the pricer's ledgers.
Receipt priced_so_far(const LiveView& view, const LiveJob& job, Pricer& pricer);

}  // namespace priority::inline analysis
