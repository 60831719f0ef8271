// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/books.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "io/format.h"
#include "live/view.h"
#include "priority/fairshare.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

// Usage as an admin sees it: in sshare for the main ledger, and in `spolicy shares`, so inside its
// window, for a named one. The grants are drawn from the days, which a ledger has only since it
// kept grants.
std::vector<double> shown_usage(const Books& books, const BookName& name, const std::string& tres,
                                const Tree& tree, Holder::Kind kind, bool of_grants) {
  if (of_grants) {
    std::vector<double> own(tree.size());
    for (const auto& [key, cells] : books.daily().days()) {
      if (key.ledger != name.ledger || key.kind != kind) continue;
      for (std::size_t i = 0; i < cells->ids.size(); ++i) {
        const std::uint32_t at = tree.find(books.heir({kind, cells->ids[i]}).id);
        own[at != kNoIndex ? at : 0] += cells->amounts[i];
      }
    }
    return subtree_totals(tree, own);
  }
  const auto found = books.books().find(name);
  if (found == books.books().end()) return std::vector<double>(tree.size());
  const Book& book = found->second;
  return subtree_totals(tree,
                        name.ledger == kMainLedger
                            ? book.totals(tree, kind, book.counter_of(tres).value_or(kRawCounter))
                            : book.recent(tree, kind));
}

}  // namespace

UsageBooks::UsageBooks(UsageState saved, Context under, Holder::Kind holders)
    : usage(std::move(saved)), context(std::move(under)), kind(holders) {
  usage.runs.set_tres(usage.books, context.policy->tres());
  usage.books.configure(*context.policy);
}

Result<void> UsageBooks::check_ledger(const std::string& name) const {
  std::vector<std::string> known;
  for (const LedgerRule& rule : context.policy->parameters().ledgers) known.push_back(rule.name);
  if (name.empty() || std::ranges::count(known, name) > 0) return {};
  return failure("the policy in force has no ledger " + quote(name) + "; " +
                 (known.empty() ? "it has only the main one" : "it has " + join(known)) +
                 ", and the main one needs no --ledger");
}

Books books_after(const UsageBooks& books, const UsageChange& change) {
  UsageState after = books.usage;
  after.log.push_back(change.request.entry);
  apply(change.request.correction, books.context, after.log, after.books, after.runs);
  return std::move(after.books);
}

std::shared_ptr<const Tree> tree_with_users(const Context& context, const Books& books,
                                            Holder::Kind kind) {
  if (kind != Holder::kUser) return context.tree;
  std::vector<UnixUser> users;
  for (const Association& each : context.tree->associations()) {
    if (each.is_user()) users.push_back({each.id, each.user});
  }
  for (const BookState::Row& row : books.main().state().rows) {
    if (row.holder.kind != kind || context.tree->find(row.holder.id) != kNoIndex) continue;
    users.push_back({row.holder.id, user_name(row.holder.id)});
  }
  return std::make_shared<Tree>(Tree::of_users(users, context.tables.users.get()));
}

std::vector<MovedUsage> moved_usage(const UsageBooks& books, const UsageChange& change) {
  const Books after = books_after(books, change);
  const auto tree = tree_with_users(books.context, after, books.kind);
  std::set<BookName> names;
  for (const Books* each : {&books.books(), &after}) {
    for (const auto& [name, book] : each->books()) names.insert(name);
  }
  std::vector<MovedUsage> moved;
  for (const BookName& name : names) {
    const bool of_grants = std::ranges::any_of(
        books.context.policy->parameters().ledgers, [&](const LedgerRule& each) {
          return name == BookName{each.name} && !each.grants.empty();
        });
    const auto old = shown_usage(books.books(), name, change.tres, *tree, books.kind, of_grants);
    const auto fresh = shown_usage(after, name, change.tres, *tree, books.kind, of_grants);
    for (std::uint32_t at = 0; at < tree->size(); ++at) {
      if (std::abs(fresh[at] - old[at]) > 1e-9 * old[at] + 1e-9) {
        moved.push_back({name, (*tree)[at], old[at], fresh[at]});
      }
    }
  }
  return moved;
}

}  // namespace priority::inline analysis
