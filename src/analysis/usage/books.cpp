// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/books.h"

#include <algorithm>
#include <cmath>

#include "control/usage/book_delta.h"
#include "io/format.h"
#include "io/state/named_ledger_sections.h"
#include "priority/fairshare.h"
#include "priority/text.h"

namespace priority {
namespace {

// A rebuild can take a ledger further back. Books that `before` lacks must open as the plugin's
// will.
std::vector<UsageRequest::Span> take_over_spans(UsageBooks& before, UsageChange& change) {
  std::vector<UsageRequest::Span> spans;
  for (const std::string& name : change.entry.rebuilt) {
    if (const NamedLedger* fresh = change.after.ledger(name)) {
      before.ledger(name)->since = fresh->since;
      before.ledger(name)->previous_since = fresh->previous_since;
      spans.push_back({name, fresh->since, fresh->previous_since});
    }
  }
  return spans;
}

}  // namespace

UsageBooks::UsageBooks(SavedState saved, Context under)
    : context(std::move(under)),
      kind(saved.header.with_database ? Holder::kAssociation : Holder::kUser),
      records(take_usage_records(saved)),
      named(take_named_ledgers(saved)),
      main(std::move(saved.ledger)) {
  main.configure(*context.policy);
  named.advance(context, kind, {}, time());
}

NamedLedger* UsageBooks::ledger(const std::string& name) {
  const auto found = std::ranges::find(named.all(), name, &NamedLedger::name);
  return found != named.all().end() && found->dropped == 0 ? &*found : nullptr;
}

Result<void> UsageBooks::check_ledger(const std::string& name) const {
  std::vector<std::string> known;
  for (const LedgerRule& rule : context.policy->parameters().ledgers) known.push_back(rule.name);
  if (name.empty() || std::ranges::count(known, name) > 0) return {};
  return failure("the policy in force has no ledger " + quote(name) + "; " +
                 (known.empty() ? "it has only the main one" : "it has " + join(known)) +
                 ", and the main one needs no --ledger");
}

Ledger& UsageBooks::book(const BookName& name) {
  return name.ledger.empty()
             ? main
             : open_book(*ledger(name.ledger), name.previous, name.partition, time());
}

std::vector<BookName> UsageBooks::names() const {
  std::vector<BookName> all(1);
  for (const NamedLedger& each : named.all()) {
    if (each.dropped != 0) continue;
    for (const auto& [partition, part] : each.books) all.push_back({each.name, partition, false});
    for (const auto& [partition, part] : each.previous) all.push_back({each.name, partition, true});
  }
  return all;
}

Time UsageBooks::half_life(const BookName& name) {
  return name.ledger.empty() ? context.policy->settings().half_life
                             : ledger(name.ledger)->half_life;
}

void UsageBooks::add_users(const std::vector<UnixUser>& users) {
  std::vector<UnixUser> all;
  for (const Association& each : context.tree->associations()) {
    if (each.is_user()) all.push_back({each.id, each.user});
  }
  std::ranges::copy_if(users, std::back_inserter(all), [&](const UnixUser& user) {
    return context.tree->find(user.uid) == kNoIndex;
  });
  context.tree = std::make_shared<Tree>(Tree::of_users(all, context.tables.users.get()));
}

std::optional<std::size_t> counter_named(const Ledger& book, const std::string& tres) {
  if (tres.empty()) return kRawCounter;
  const auto at = find_tres(book.state().tres, tres);
  return at ? std::optional(kFirstTresCounter + *at) : std::nullopt;
}

double counter_of(const Ledger& book, Holder holder, const std::string& tres) {
  const std::uint32_t row = book.find(holder);
  return row != kNoIndex ? book.counters(row)[counter_named(book, tres).value_or(kRawCounter)] : 0;
}

std::vector<double> shown_usage(UsageBooks& books, const BookName& name, const std::string& tres,
                                const Tree& tree) {
  const Ledger& book = books.book(name);
  if (!name.ledger.empty()) return book.usage(tree, books.kind).raw;
  std::vector<double> own;
  own.reserve(tree.size());
  for (const Association& each : tree.associations()) {
    own.push_back(counter_of(book, {books.kind, each.id}, tres));
  }
  return own;
}

UsageRequest request_for(UsageBooks before, UsageChange change) {
  UsageRequest request;
  request.follows = static_cast<std::uint32_t>(before.records.log.size());
  request.spans = take_over_spans(before, change);
  for (const BookName& name : change.after.names()) {
    BookDelta delta =
        difference(name, before.book(name), change.after.book(name), before.half_life(name));
    if (!delta.rows.empty()) request.deltas.push_back(std::move(delta));
  }
  request.entry = std::move(change.entry);
  return request;
}

std::vector<MovedUsage> moved_usage(UsageBooks before, UsageChange change) {
  const Tree& tree = *change.after.context.tree;
  const auto totals = [&](UsageBooks& books, const BookName& name) {
    return subtree_totals(tree, shown_usage(books, name, change.tres, tree));
  };
  std::vector<MovedUsage> moved;
  for (const BookName& name : change.after.names()) {
    const std::vector<double> old = totals(before, name);
    const std::vector<double> fresh = totals(change.after, name);
    for (std::uint32_t at = 0; at < tree.size(); ++at) {
      if (std::abs(fresh[at] - old[at]) > 1e-9 * old[at])
        moved.push_back({name, tree[at], old[at], fresh[at]});
    }
  }
  return moved;
}

}  // namespace priority
