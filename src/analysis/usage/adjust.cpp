// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/adjust.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "control/usage/book_delta.h"
#include "io/format.h"
#include "priority/text.h"

namespace priority {
namespace {

constexpr double kSecondsInHour = 3600;
constexpr double kMostHours = 1e15;

// The positions that an adjustment is about. A debit goes to the first.
Result<std::vector<std::uint32_t>> whose_usage(const UsageBooks& books, const Adjustment& wanted) {
  const Tree& tree = *books.context.tree;
  const bool database = books.kind == Holder::kAssociation;
  if (database && wanted.account.empty()) return failure("say whose usage, with --account");
  if (!database && wanted.user.empty() &&
      (wanted.hours > 0 || !equals_ignoring_case(wanted.account, "root"))) {
    return failure("with no slurmdbd usage is kept for Unix users; name one with --user");
  }
  std::vector<std::uint32_t> found;
  std::vector<bool> below(tree.size());
  std::vector<std::string> known;
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    const Association& each = tree[at];
    const bool in_account = !database || equals_ignoring_case(each.account, wanted.account);
    if (wanted.user.empty()) {
      below[at] = (in_account && !each.is_user()) || (at > 0 && below[tree.node(at).parent]);
      if (below[at]) found.push_back(at);
      if (!each.is_user()) known.push_back(each.account);
    } else if (in_account && each.is_user()) {
      known.push_back(each.user);
      if (equals_ignoring_case(each.user, wanted.user))
        found.insert(each.partition.empty() ? found.begin() : found.end(), at);
    }
  }
  if (!found.empty()) return found;
  if (wanted.user.empty())
    return failure("there is no account " + quote(wanted.account) +
                   suggestion(wanted.account, known));
  return failure((database ? "the account " + quote(wanted.account) + " has no user "
                           : std::string("no job has been seen of the user ")) +
                 quote(wanted.user) + suggestion(wanted.user, known));
}

UsageEntry::Move move_for(const UsageBooks& books, const BookName& book, std::uint32_t at,
                          const std::string& tres, double amount) {
  const Tree& tree = *books.context.tree;
  const std::uint32_t heir = tree[at].is_user() ? tree[tree.node(at).parent].id : 0;
  return {book, {books.kind, tree[at].id}, tres, amount, heir};
}

// Each one's part of a credit is in proportion to their usage, and at most that. Returns the hours.
double spread_credit(UsageBooks& books, const Adjustment& wanted,
                     const std::vector<std::uint32_t>& whose,
                     std::vector<UsageEntry::Move>& moves) {
  double held = 0;
  for (const BookName& name : books.names()) {
    if (name.ledger != wanted.ledger || name.previous) continue;
    const std::vector<double> shown = shown_usage(books, name, wanted.tres, *books.context.tree);
    for (const std::uint32_t at : whose) {
      if (shown[at] <= 0) continue;
      UsageEntry::Move& move = moves.emplace_back(move_for(books, name, at, wanted.tres, 0));
      move.amount = counter_of(books.book(name), move.holder, wanted.tres);
      held += shown[at];
    }
  }
  const double part = std::max(wanted.hours * kSecondsInHour / held, -1.0);
  for (UsageEntry::Move& move : moves) move.amount *= part;
  return part * held / kSecondsInHour;
}

// The book that has the usage of that time by now.
BookName book_at(UsageBooks& books, BookName name, Time when) {
  const NamedLedger* ledger = books.ledger(name.ledger);
  name.previous = ledger != nullptr && when < ledger->since && ledger->previous_since != 0;
  return name;
}

// A credit scales the buckets up to its time, and a debit goes in the bucket of its time.
void move_counter(const Ledger& book, LedgerChanges::Row& row, std::size_t counter, double amount,
                  Time when) {
  const double held = row.counters[counter];
  row.counters[counter] = held + amount > 1e-12 * held ? held + amount : 0;
  for (std::size_t i = 0; i < row.buckets.size(); ++i) {
    const Window& window = book.state().windows[i];
    const double age = std::ceil((window.open_since - static_cast<double>(when)) / window.width());
    if (counter_named(book, window.tres) != counter || age > Window::kBuckets) continue;
    const auto then = row.buckets[i].begin() + static_cast<std::ptrdiff_t>(std::max(age, 0.0));
    if (amount > 0) {
      *then += amount;
      continue;
    }
    const double earlier = held - std::accumulate(row.buckets[i].begin(), then, 0.0);
    const double kept = earlier > -amount ? 1 + amount / earlier : 0;
    std::for_each(then, row.buckets[i].end(), [&](double& usage) { usage *= kept; });
  }
}

}  // namespace

void make_moves(UsageBooks& books, std::span<const UsageEntry::Move> moves, Time when) {
  for (const UsageEntry::Move& move : moves) {
    if (!move.book.ledger.empty() && books.ledger(move.book.ledger) == nullptr) continue;
    const BookName name = book_at(books, move.book, when);
    Ledger& book = books.book(name);
    const auto counter = counter_named(book, move.tres);
    const bool known =
        move.holder.kind == books.kind && books.context.tree->find(move.holder.id) != kNoIndex;
    if (!counter || !known || when < book.state().cleared) continue;
    const double amount =
        move.amount * decay(static_cast<double>(std::max<Time>(book.state().time - when, 0)),
                            static_cast<double>(books.half_life(name)));
    LedgerChanges changes = no_changes(book);
    LedgerChanges::Row& row = changes.rows.emplace_back(whole_row(book, move.holder));
    move_counter(book, row, *counter, amount, when);
    if (const auto billing = counter_named(book, "billing"); billing && move.tres.empty()) {
      move_counter(book, row, *billing, amount, when);
    }
    book.apply(changes);
  }
}

Holder holder_today(const UsageBooks& books, const UsageEntry::Move& move) {
  const Tree& tree = *books.context.tree;
  if (move.holder.kind != Holder::kAssociation || books.kind != Holder::kAssociation ||
      tree.find(move.holder.id) != kNoIndex) {
    return move.holder;
  }
  return {books.kind, tree.find(move.heir) != kNoIndex ? move.heir : tree[0].id};
}

void make_move_again(UsageBooks& books, UsageEntry::Move move, Time when) {
  move.holder = holder_today(books, move);
  const auto& rules = books.context.policy->parameters().ledgers;
  const auto rule = std::ranges::find(rules, move.book.ledger, &LedgerRule::name);
  const bool split = rule != rules.end() && rule->per_partition;
  if (!split) move.book.partition.clear();
  const BookName own = book_at(books, move.book, when);
  if (!split || move.amount > 0 || !own.partition.empty() ||
      counter_of(books.book(own), move.holder, "") > 0) {
    return make_moves(books, {&move, 1}, when);
  }
  // A credit from before the ledger was split is spread over its partitions.
  std::vector<UsageEntry::Move> parts;
  double held = 0;
  for (const BookName& name : books.names()) {
    if (name.ledger != own.ledger || name.previous != own.previous) continue;
    const double usage = counter_of(books.book(name), move.holder, "");
    if (usage > 0) parts.push_back({name, move.holder, "", usage});
    held += usage;
  }
  for (UsageEntry::Move& part : parts) part.amount *= move.amount / held;
  make_moves(books, parts, when);
}

Result<UsageChange> adjust_usage(const UsageBooks& books, const Adjustment& wanted) {
  if (!(std::abs(wanted.hours) <= kMostHours) || wanted.hours == 0) {
    return failure(fmt::format(
        "--hours must be a number other than 0, of at most {:g}; below 0 gives hours back",
        kMostHours));
  }
  if (auto known = books.check_ledger(wanted.ledger); !known) return failure(known.error());
  if (!wanted.tres.empty()) {
    if (!wanted.ledger.empty())
      return failure("a named ledger has one counter, so --tres does not go with --ledger");
    if (auto tres = require_tres(books.main.state().tres, wanted.tres); !tres)
      return failure(tres.error());
  }
  const auto whose = whose_usage(books, wanted);
  if (!whose) return failure(whose.error());

  UsageChange change{books, {}, wanted.tres, {}};
  UsageEntry& entry = change.entry;
  entry.action = "adjust";
  entry.time = books.time();
  double hours = wanted.hours;
  if (hours > 0) {
    entry.moves = {move_for(books, {wanted.ledger, "", false}, whose->front(), wanted.tres,
                            hours * kSecondsInHour)};
  } else {
    hours = spread_credit(change.after, wanted, *whose, entry.moves);
    if (entry.moves.empty()) return failure("there is no usage there to give back");
  }
  if (hours > wanted.hours * (1 - 1e-9) && wanted.hours < 0) {
    change.warnings.push_back("only " + format_number(-hours) +
                              " hours are there to give back, since usage never goes below 0");
  }
  entry.details =
      format_number(hours) + (wanted.tres.empty() ? "" : " " + wanted.tres) + " hours for";
  for (const auto& [what, name] :
       {std::pair(" account ", wanted.account), std::pair(" user ", wanted.user),
        std::pair(" in ledger ", wanted.ledger)}) {
    if (!name.empty()) entry.details += what + name;
  }
  make_moves(change.after, entry.moves, entry.time);
  return change;
}

}  // namespace priority
