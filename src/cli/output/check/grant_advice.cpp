// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/check/grant_advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/format.h"
#include "priority/grant_keeper.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

constexpr std::size_t kMostGrantsNamed = 10;

// Calls `visit(key, table, holders)` for each table that could be read, as if nothing had been
// used.
void for_each_table(const Setup& setup, const auto& visit) {
  if (setup.view.hidden.associations) return;
  Usage usage;
  GrantKeeper().add_balances(setup.context, Books(), setup.view.holder_kind(),
                             day_of(setup.view.now), {}, usage);
  for (const auto& holders : usage.grants) {
    if (holders)
      visit("ledger." + holders->ledger + ".grants",
            *setup.context.tables.grants.at(holders->ledger), *holders);
  }
}

std::string why_stray(const Grant& row, const Tree& tree, bool database) {
  if (!database) {
    return row.account.empty() ? "there is no user " + quote(row.user)
                               : "with no slurmdbd there are no accounts; give only the user";
  }
  std::vector<std::string> accounts;
  std::vector<std::string> users;
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    tree[at].is_user() ? users.push_back(tree[at].user) : accounts.push_back(tree[at].account);
  }
  const auto has = [](const auto& all, const std::string& name) {
    return std::ranges::any_of(
        all, [&](const std::string& each) { return equals_ignoring_case(each, name); });
  };
  if (!row.account.empty() && !has(accounts, row.account)) {
    return "there is no account " + quote(row.account) + suggestion(row.account, accounts);
  }
  if (row.user.empty()) return "no user is in " + quote(row.account) + " or below it";
  if (has(users, row.user)) return quote(row.user) + " is not in " + quote(row.account);
  return "there is no user " + quote(row.user) + suggestion(row.user, users);
}

}  // namespace

std::vector<std::string> stray_grants(const Setup& setup) {
  std::vector<std::string> messages;
  const bool database = setup.view.conf.has_database();
  for_each_table(
      setup, [&](const std::string& key, const Table& table, const GrantBalances& holders) {
        std::set<std::string> reached;
        for (const GrantPayer& payer : holders.payers()) {
          for (const std::uint32_t at : payer.balances) {
            if (!payer.user.empty())
              reached.insert(holder_key(holders.all[at].account, holders.all[at].user));
          }
        }
        std::size_t strays = 0;
        for (const Grant& row : table.grants()) {
          // With no slurmdbd the tree has only the users who have had a job.
          const bool unix_user = !database && row.account.empty() && user_id(row.user);
          if (unix_user || reached.contains(holder_key(row.account, row.user)) ||
              ++strays > kMostGrantsNamed)
            continue;
          messages.push_back(fmt::format("{}: line {} matches nobody: {}", key, row.line,
                                         why_stray(row, setup.tree(), database)));
        }
        if (strays <= kMostGrantsNamed) return;
        messages.push_back(
            fmt::format("{}: {} more rows match nobody", key, strays - kMostGrantsNamed));
      });
  return messages;
}

std::vector<std::string> accounts_with_no_grant(const Setup& setup) {
  std::vector<std::string> messages;
  if (!setup.view.conf.has_database()) return messages;
  for_each_table(setup, [&](const std::string& key, const Table&, const GrantBalances& holders) {
    std::set<std::string> found;
    for (const GrantPayer& payer : holders.payers()) {
      if (!payer.user.empty() && payer.balances.empty() && payer.account != "root")
        found.insert(payer.account);
    }
    if (found.empty()) return;
    std::vector<std::string> named(found.begin(), found.end());
    if (named.size() > kMostGrantsNamed) {
      named.resize(kMostGrantsNamed);
      named.push_back(fmt::format("and {} more", found.size() - kMostGrantsNamed));
    }
    messages.push_back(fmt::format("{}: no grant covers {}, so this ledger does not limit {}: {}",
                                   key, count_of(found.size(), "account"),
                                   found.size() == 1 ? "it" : "them", printable(join(named))));
  });
  return messages;
}

}  // namespace priority::cli
