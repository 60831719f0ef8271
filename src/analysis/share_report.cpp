// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/share_report.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "priority/text.h"

namespace priority::inline analysis {

ShareReport::ShareReport(const Setup& setup, const std::string& user, const std::string& account,
                         const LedgerView* ledger)
    : setup_(setup), ledger_(ledger), snapshot_(setup_.context, setup_.usage, setup.view.now) {
  list_table_columns();
  const Tree& tree = setup_.tree();
  std::vector<std::size_t> depths(tree.size());
  std::vector<bool> inside(tree.size(), account.empty());
  const std::vector<double> raw = saved_raw_usage();
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    const std::uint32_t parent = tree.node(at).parent;
    if (at > 0) depths[at] = depths[parent] + 1;
    if ((at > 0 && inside[parent]) || equals_ignoring_case(tree[at].account, account)) {
      inside[at] = true;
    }
    if (inside[at] && (user.empty() || tree[at].user == user)) add(at, depths[at], raw);
  }
  if (ledger_ != nullptr) switch_to_ledger();
}

// Slurm's budgets never see a named ledger.
void ShareReport::switch_to_ledger() {
  const std::vector<ShareRow> chosen = std::exchange(rows_, {});
  const Tree& tree = *ledger_->context().tree;
  for (const std::string& partition : ledger_->partitions()) {
    const Snapshot snapshot = ledger_->snapshot(setup_.usage, partition, snapshot_.time());
    for (ShareRow row : chosen) {
      const std::uint32_t at = tree.find(row.association->id);
      row.standing = snapshot.standing(at);
      if (!row.association->is_user()) row.standing.fairshare = kMissing;
      row.raw_usage = row.standing.usage;
      row.counted_shares = tree.node(at).use_parent ? kMissing : tree.node(at).shares;
      row.budgets.clear();
      row.ledger_partition = partition;
      rows_.push_back(std::move(row));
    }
  }
}

// Those with a value somewhere: the others hold free text.
void ShareReport::list_table_columns() {
  const auto add_all = [&](const Table* table, const std::string& prefix) {
    if (table == nullptr) return;
    for (const std::string& column : table->columns()) {
      if (std::any_of(table->names().begin(), table->names().end(), [&](const std::string& name) {
            return !std::isnan(table->value(name, column));
          })) {
        columns_.push_back(prefix + column);
      }
    }
  };
  add_all(setup_.context.tables.accounts.get(), "account.");
  add_all(setup_.context.tables.users.get(), "user.");
}

// RawUsage for a site with no database, where the controller tells none.
std::vector<double> ShareReport::saved_raw_usage() const {
  const Tree& tree = setup_.tree();
  const Book* saved = setup_.cluster.saved_main();
  if (saved != nullptr) return subtree_totals(tree, saved->totals(tree, Holder::kUser));
  return std::vector<double>(tree.size(), setup_.no_usage ? kMissing : 0);
}

void ShareReport::add(std::uint32_t at, std::size_t depth, const std::vector<double>& saved) {
  const Tree& tree = setup_.tree();
  const Association& association = tree[at];
  const LiveAssociation* told = setup_.view.reported(association.id);
  const bool hidden = setup_.view.hidden.associations;
  if (hidden && told == nullptr) return;
  ShareRow row{&association,
               {},
               {},
               depth,
               told != nullptr ? told->raw_usage : saved[at],
               setup_.standing(snapshot_, at),
               {},
               kMissing,
               budgets_over(at)};
  // A count of heads needs the whole tree, and with no slurmdbd shares may come from a table.
  const bool known =
      !setup_.no_formulas &&
      !(setup_.no_usage && (told == nullptr || tree.source() == ShareSource::kUsers));
  if (known && !tree.node(at).use_parent) row.counted_shares = tree.node(at).shares;
  if (at > 0) {
    const Association& parent = tree[tree.node(at).parent];
    row.parent_id = told != nullptr ? told->association.parent : parent.id;
    if (row.parent_id == parent.id) row.parent = parent.account;
  }
  // As in sshare: jobs get their factor from a user's row.
  if (!association.is_user()) row.standing.fairshare = kMissing;
  for (const std::string_view name : columns_) {
    const std::string_view column = name.substr(name.find('.') + 1);
    row.values.push_back(name.starts_with("user.")
                             ? setup_.context.tables.users->value(association.user, column)
                             : snapshot_.account_value(at, column));
  }
  rows_.push_back(std::move(row));
}

std::vector<ShareBudget> ShareReport::budgets_over(std::uint32_t at) const {
  const Tree& tree = setup_.tree();
  std::vector<ShareBudget> budgets;
  for (; at != kNoIndex; at = tree.node(at).parent) {
    const LiveView& view = setup_.view;
    const std::uint32_t told = view.position_of(tree[at].id);
    if (told == kNoIndex) continue;
    for (const site::Limit& limit : view.association_rules[told].limits) {
      if (!limit.is_budget() || !limit.counts_tres()) continue;
      budgets.push_back({&tree[at], view.tres[limit.tres], limit.value / 60,
                         view.associations[told].load.of(limit) / 60});
    }
  }
  return budgets;
}

std::vector<ShareBudget> ShareReport::budgets() const {
  std::vector<ShareBudget> all;
  std::set<std::pair<const Association*, std::string_view>> seen;
  for (const ShareRow& row : rows_) {
    for (const ShareBudget& budget : row.budgets) {
      if (seen.emplace(budget.owner, budget.tres).second) all.push_back(budget);
    }
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const ShareBudget& a, const ShareBudget& b) { return a.owner < b.owner; });
  return all;
}

void ShareReport::add_caveats(Caveats& caveats) const {
  const LiveView& view = setup_.view;
  if (ledger_ != nullptr) {
    const auto change = ledger_change(setup_.running.policy(), setup_.policy());
    if (change) caveats.add_note("usage so far was recorded under the present " + *change);
    return;
  }
  if (view.hidden.associations) {
    caveats.add_unseen("the budgets of accounts that you do not coordinate (PrivateData)");
  }
  if (!view.enforces_limits && !budgets().empty()) {
    caveats.add_note("the budgets stop no job, since AccountingStorageEnforce lacks 'limits'");
  }
  add_fairshare_caveats(setup_, caveats);
}

}  // namespace priority::inline analysis
