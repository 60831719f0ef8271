// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/share_report.h"

#include <algorithm>
#include <cmath>

#include "priority/text.h"

namespace priority {

ShareReport::ShareReport(const LiveComparison& comparison, const std::string& user,
                         const std::string& account)
    : comparison_(comparison),
      setup_(comparison.wanted()),
      snapshot_(setup_.context, setup_.usage, comparison.view().now) {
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
  const LedgerState* saved = comparison_.saved_ledger();
  std::vector<double> own(tree.size(), setup_.no_usage ? kMissing : 0);
  for (std::size_t i = 0; saved != nullptr && i < saved->rows.size(); ++i) {
    const Holder holder = saved->rows[i].holder;
    const std::uint32_t at = holder.kind == Holder::kUser ? tree.find(holder.id) : kNoIndex;
    if (at != kNoIndex) own[at] = saved->counters[i * (kFirstTresCounter + saved->tres.size())];
  }
  return saved != nullptr ? subtree_totals(tree, own) : own;
}

void ShareReport::add(std::uint32_t at, std::size_t depth, const std::vector<double>& saved) {
  const Tree& tree = setup_.tree();
  const Association& association = tree[at];
  const LiveAssociation* told = comparison_.reported(association.id);
  const bool hidden = comparison_.view().hidden.associations;
  if (hidden && told == nullptr) return;
  ShareRow row{&association,
               {},
               {},
               depth,
               told != nullptr ? told->raw_usage : saved[at],
               comparison_.standing(snapshot_, at),
               {}};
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

}  // namespace priority
