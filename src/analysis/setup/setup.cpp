// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/setup/setup.h"

#include <algorithm>

#include "analysis/ledger_view.h"
#include "analysis/reported_usage.h"

namespace priority::inline analysis {

bool Setup::has_all_grants() const {
  const auto& rules = policy().parameters().ledgers;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (!rules[i].grants.empty() && usage.grants_of(i) == nullptr) return false;
  }
  return true;
}

bool Setup::can_compute(Column column) const {
  if (column != kSite && policy().settings().weights[column] == 0) return true;
  return !no_formulas && !policy().needs(column).any(unseen);
}

const Books* Setup::saved_books() const {
  if (rebuilt) return rebuilt.get();
  return cluster.saved.state ? &cluster.saved.state->usage.books : nullptr;
}

bool Setup::has_daily_usage() const {
  const PluginData& saved = cluster.saved;
  return rebuilt || (saved.state ? !saved.copy_header : saved.never_saved);
}

Standing Setup::standing(const Snapshot& snapshot, std::uint32_t at) const {
  Standing standing = snapshot.standing(at);
  const LiveAssociation* told = view.reported(snapshot.tree()[at].id);
  const bool fair_tree = running.policy().algorithm() == Algorithm::kFairTree;
  const bool is_user = snapshot.tree().node(at).is_user();
  if (no_usage) {
    if (told == nullptr) return {kMissing, kMissing, kMissing, kMissing, kMissing, kMissing};
    standing = told->standing;
    if (!fair_tree) standing.level_fs = kMissing;
    standing.fairshare = told_fairshare(running, *told);
    if (!changes.empty()) standing.fairshare = kMissing;
  } else if (told != nullptr && is_user && changes.empty() && (running.custom || fair_tree)) {
    // What jobs get, also where multifactor breaks a tie otherwise or a table is out of sight.
    standing.fairshare = told->standing.fairshare;
  } else if (!can_compute(kFairshare)) {
    standing.fairshare = kMissing;
  }
  if (no_history) standing.usage = kMissing;
  return standing;
}

std::optional<std::string> Setup::rewrites_history() const {
  if (rebuilt) return std::nullopt;
  const Settings& old = running.policy().settings();
  const Settings& fresh = policy().settings();
  if (old.half_life != fresh.half_life) return "PriorityDecayHalfLife";
  if (running.policy().parameters().usage_window != policy().parameters().usage_window) {
    return "usage_window";
  }
  const auto& partitions = view.cluster.partitions;
  const bool weighted =
      std::any_of(partitions.begin(), partitions.end(),
                  [](const Partition& each) { return !each.billing_weights.empty(); });
  if (weighted && (old.flags.max_tres != fresh.flags.max_tres ||
                   old.flags.max_tres_gres != fresh.flags.max_tres_gres)) {
    return "MAX_TRES";
  }
  for (const SettingChange& change : changes) {
    if (change.setting.ends_with("TRESBillingWeights")) return "TRESBillingWeights";
  }
  return ledger_change(running.policy(), policy());
}

Caveats Setup::caveats(bool jobs) const {
  Caveats all = cluster.caveats;
  const PluginData& saved = cluster.saved;
  const Hidden& hidden = view.hidden;
  if (jobs && hidden.jobs) all.add_unseen("other people's jobs (PrivateData=jobs)");
  if (hidden.associations) all.add_unseen("other people's shares and usage (PrivateData)");
  if (jobs && hidden.partitions) all.add_unseen("every partition (PrivateData=partitions)");
  if (jobs && hidden.nodes) all.add_unseen("the size of the cluster (PrivateData=nodes)");
  if (jobs && hidden.cloud_nodes) {
    all.add_unseen("the CPUs of powered-down cloud nodes (PrivateData=cloud would show them)");
  }
  const bool needs_history = policy().needs().any(Need::kHistory);
  const std::string why = saved.state ? "it is not published" : saved.state.error();
  if (view.conf.has_database() ? no_history && needs_history : custom && no_usage && !saved.state) {
    all.add_unseen(
        running.custom
            ? "the usage in the plugin's state file, which only the controller can read (" + why +
                  ")"
            : "everybody's usage (" + why + ")");
  }
  const auto& ledgers = policy().parameters().ledgers;
  const bool only_grants =
      std::ranges::none_of(ledgers, [](const LedgerRule& each) { return each.grants.empty(); });
  if (unseen.any(Need::kLedger) && (!only_grants || policy().needs().any(Need::kLedger))) {
    const bool only_new = saved.state && !saved.copy_header;
    all.add_unseen("the usage in the ledgers (" +
                   (only_new ? "the plugin has not saved them all yet" : why) + ")");
  }
  if (unseen.any(Need::kGrants)) {
    const bool unread = !cluster.balances && !cluster.balances.error().empty();
    all.add_unseen("the balances of the grants (" +
                   (unread
                        ? cluster.balances.error()
                        : "only the controller can work them out, from a table that it can read") +
                   ")");
  }
  if (!view.conf.has_database() && !running.custom) {
    all.add_note("with no slurmdbd, multifactor keeps no usage and gives no age or fair share");
  }
  return all;
}

Result<void> check_prices_are_known(const Setup& setup) {
  for (const LedgerRule& rule : setup.policy().parameters().ledgers) {
    for (const TableKind& table : kTableKinds) {
      if (!rule.charge.needs().any(table.need) || !setup.unseen.any(table.need)) continue;
      return failure("the ledger " + rule.name +
                     " is priced from a table that cannot be read; see spolicy status");
    }
  }
  return {};
}

void add_fairshare_caveats(const Setup& setup, Caveats& caveats) {
  const Formula* formula = setup.policy().formula(kFairshare);
  if (formula != nullptr && formula->varies_by_job()) {
    caveats.add_note("the fairshare formula differs from job to job, so this is fairshare_factor");
  }
  if (const auto setting = setup.rewrites_history()) {
    caveats.add_note("usage so far was recorded under the present " + *setting);
  }
}

}  // namespace priority::inline analysis
