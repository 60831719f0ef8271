// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/caveats.h"
#include "analysis/plugin_data.h"
#include "analysis/written_conf.h"
#include "io/conf/load_policy.h"
#include "io/state/state_file.h"
#include "live/view.h"
#include "priority/snapshot.h"
#include "priority/trace.h"

namespace priority {

/// Settings, with the cluster's data as they would use it.
struct Setup {
  SlurmConf conf;
  Context context;
  Usage usage;
  bool other_tree = false;               ///< than the controller's
  bool custom = false;                   ///< the plugin is ours
  std::shared_ptr<const Books> rebuilt;  ///< stands in for what was recorded, if it is set

  // What is unknown.
  bool no_formulas = false;
  bool no_usage = false;
  bool no_history = false;  ///< usage inside the window is known only as fractions
  Needs unseen;             ///< all that no formula can be worked out from

  bool new_users = false;  ///< with no slurmdbd: the queue has users that the plugin has not saved

  [[nodiscard]] const Policy& policy() const { return *context.policy; }
  [[nodiscard]] const Tree& tree() const { return *context.tree; }
  [[nodiscard]] bool has_all_grants() const;
  /// Whether all that goes into the column can be seen.
  [[nodiscard]] bool can_compute(Column column) const;
  [[nodiscard]] bool can_compute_tres() const {
    return !unseen.any(Need::kPartitions) || policy().tres_weights().empty();
  }
};

/// An error if a ledger is priced from a table that cannot be seen.
Result<void> check_prices_are_known(const Setup& setup);

/// The running cluster, under its own settings and under those of --conf and --set.
class LiveComparison {
 public:
  /// Errors are in wanted().conf, and leave the setups unfit for use.
  LiveComparison(LiveView view, const std::function<SlurmConf(const SlurmConf& running)>& change);

  /// Gives the wanted setup the share tree that `sacctmgr load` would make of `dumped`: its shares,
  /// and the accounts and users that it moves or adds. Those that it leaves out stay as they are.
  Result<void> try_shares(const std::vector<Association>& dumped);

  /// Gives the wanted setup the usage that `spolicy usage rebuild` would make, with slurmdbd's
  /// records and a trace if they are given. Call it after try_shares().
  Result<void> try_rebuild(JobRecords* records, const Trace* trace);

  /// Adds to caveats().
  void add_note(std::string note) { caveats_.add_note(std::move(note)); }

  [[nodiscard]] const LiveView& view() const { return view_; }
  [[nodiscard]] const Setup& running() const { return running_; }
  [[nodiscard]] const Setup& wanted() const { return wanted_; }

  [[nodiscard]] const std::vector<SettingChange>& changes() const { return changes_; }

  /// Why the recorded usage would not be the same under the wanted settings, if it would not.
  [[nodiscard]] std::optional<std::string> rewrites_history() const;

  /// The plugin's own main book, where it has more than the controller tells and can be read.
  [[nodiscard]] const Book* saved_main() const;
  /// The setup's usage as of now, with no job running.
  [[nodiscard]] Books present_books(const Setup& setup) const;
  /// The plugin's books, or the rebuilt ones. Null if they cannot be read.
  [[nodiscard]] const Books* saved_books(const Setup& setup) const;
  [[nodiscard]] Holder::Kind holder_kind() const;

  /// A running job's receipt so far, priced in the pricer's ledgers.
  [[nodiscard]] Receipt priced_so_far(const LiveJob& job, Pricer& pricer) const;
  /// Whether saved_books() have each day's usage, which only the controller's do.
  [[nodiscard]] bool has_daily_usage(const Setup& setup) const {
    return setup.rebuilt || (saved_.state ? !saved_.copy_header : saved_.never_saved);
  }

  /// No priority in the view is older; 0 if that is unknown.
  [[nodiscard]] Time recalculated() const { return view_.plugin.recalculated; }

  /// Null for a made-up association.
  [[nodiscard]] const LiveAssociation* reported(std::uint32_t id) const {
    return view_.reported(id);
  }

  /// The association's row in sshare: the controller's where that is all there is.
  [[nodiscard]] Standing standing(const Snapshot& snapshot, std::uint32_t at) const;

  /// What cannot be seen of shares and tables, and with `jobs` of the queue and the machine.
  [[nodiscard]] Caveats caveats(bool jobs) const;

 private:
  void read_state();
  void correct_priority_type();
  static void limit_to_multifactor(SlurmConf& conf);
  void find_policy_text(Settings& settings);
  void compile_running();
  void list_changes();
  void complete(Setup& setup, const Setup* earlier);
  [[nodiscard]] Result<std::shared_ptr<const Table>> load_table(const TableSource& source,
                                                                bool is_new) const;
  void load_tables(Setup& setup, bool is_new);
  [[nodiscard]] std::shared_ptr<const Tree> make_tree(const Setup& setup) const;
  [[nodiscard]] std::vector<double> own_reported(
      const Tree& tree, const std::function<double(const LiveAssociation&)>& total_of) const;
  [[nodiscard]] std::vector<double> reported_tres(const Tree& tree, std::size_t tres) const;
  [[nodiscard]] Books reported_books(const Policy& policy, const Tree& tree,
                                     std::vector<double> raw) const;
  void find_usage(Setup& setup) const;
  [[nodiscard]] std::vector<LedgerUsage> named_usage(const Setup& setup) const;
  void find_grants(Setup& setup) const;
  void list_unseen(Setup& setup) const;

  LiveView view_;

  bool state_read_ = false;
  PluginData saved_;
  Result<FoundBalances> balances_ = failure("");  // read if the running policy keeps grants
  Setup running_;
  Setup wanted_;
  std::vector<SettingChange> changes_;
  Caveats caveats_;
};

/// Says where the fair share of an association is not the whole story.
void add_fairshare_caveats(const LiveComparison& comparison, Caveats& caveats);

}  // namespace priority
