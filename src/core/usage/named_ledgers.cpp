// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/named_ledgers.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/usage/pricer.h"
#include "priority/calendar.h"

namespace priority {
namespace {

template <class Ledgers, class Visit>
void for_each_book(Ledgers& ledgers, const Visit& visit) {
  for (auto& ledger : ledgers) {
    for (auto& [partition, book] : ledger.books) visit(book);
    for (auto& [partition, book] : ledger.previous) visit(book);
  }
}

const LedgerState::Mark* mark_in(const Ledger& book, const Run& run) {
  const auto found = book.state().marks.find(run.job_id);
  return found != book.state().marks.end() ? &found->second : nullptr;
}

bool has_marked(const Ledger& book, const Run& run) {
  const LedgerState::Mark* mark = mark_in(book, run);
  return mark != nullptr && mark->start == run.start;
}

Ledger::Rules rules_of(const NamedLedger& ledger, bool previous) {
  return {ledger.half_life, previous ? 0 : ledger.window, previous};
}

// The period before is a closed copy of the books, which goes on taking late news of its runs.
void begin_period(NamedLedger& ledger, Time start) {
  if (const Time before = period_start(ledger.reset, start - 1).value_or(0);
      before > ledger.last_reset) {
    ledger.since = before;
    for (auto& [partition, book] : ledger.books) book.reset(before);
  }
  ledger.previous.clear();
  for (auto& [partition, book] : ledger.books) {
    book.advance({}, start);
    Ledger& closed = ledger.previous[partition] = Ledger(book.state());
    closed.configure(rules_of(ledger, true));
    book.reset(start);
  }
  ledger.previous_since = ledger.since;
  ledger.since = ledger.last_reset = start;
}

void pass_time(NamedLedger& ledger, Time now) {
  for (auto& [partition, book] : ledger.books) book.configure(rules_of(ledger, false));
  for (auto& [partition, book] : ledger.previous) book.configure(rules_of(ledger, true));
  // After a small step of the clock back over midnight, the reset must not come twice.
  if (ledger.last_reset > now + kDay) ledger.last_reset = now;
  ledger.since = std::min(ledger.since, now);
  if (const Time start = period_start(ledger.reset, now).value_or(0); start > ledger.last_reset) {
    begin_period(ledger, start);
  }
  for (auto& [partition, book] : ledger.books) book.advance({}, now);
}

void enter_run(NamedLedger& ledger, const std::string& partition, const Run& run, Time now) {
  Ledger& book = open_book(ledger, false, partition, now);
  // The row notes who inherits, should the association go before it is charged anything.
  if (run.start != 0 && run.rate.holder.id != 0) book.row(run.rate.holder);
  book.observe(run);
  if (ledger.previous_since == 0) return;
  const auto closed = ledger.previous.find(partition);
  const auto* mark = closed != ledger.previous.end() ? mark_in(closed->second, run) : nullptr;
  if (mark != nullptr ? mark->until < ledger.since : run.start != 0 && run.start < ledger.since) {
    open_book(ledger, true, partition, now).observe(run);
  }
}

// `rule` is null for a ledger that was dropped, which can only go on with the runs that it knows.
void observe_in(NamedLedger& ledger, const LedgerRule* rule, const Run& seen,
                const RunDetails& details, Pricer& pricer, Time now) {
  Run run{seen.job_id,  seen.state,   seen.start,     seen.until, seen.seconds,
          seen.resumed, seen.resized, seen.submitted, {}};
  run.rate.holder = seen.rate.holder;
  const std::string own = rule != nullptr && rule->per_partition ? details.partition : "";

  // A run stays in the book that first saw it. Any other that knows the job has an earlier run.
  auto home = ledger.books.find(own);
  if (home == ledger.books.end() || !has_marked(home->second, run)) {
    home = ledger.books.end();
    Run requeued = run;
    requeued.start = 0;
    for (auto book = ledger.books.begin(); book != ledger.books.end(); ++book) {
      if (has_marked(book->second, run)) {
        home = book;
      } else if (mark_in(book->second, run) != nullptr) {
        enter_run(ledger, book->first, requeued, now);
      }
    }
  }
  const auto* mark = home != ledger.books.end() ? mark_in(home->second, run) : nullptr;
  if (mark == nullptr && (rule == nullptr || run.start == 0)) return;
  const bool priced = mark != nullptr && (mark->resized == run.resized || rule == nullptr);
  run.rate.billing = priced ? mark->rate.billing : pricer.price(*rule, seen, details);
  if (std::isnan(run.rate.billing)) return;
  enter_run(ledger, mark != nullptr ? home->first : own, run, now);
}

const LedgerRule* rule_named(const Policy& policy, const std::string& name) {
  for (const LedgerRule& rule : policy.parameters().ledgers) {
    if (rule.name == name) return &rule;
  }
  return nullptr;
}

// With no partition, all the books together. A partition has its own, and what was charged before
// the ledger was split.
std::vector<double> usage_in(const NamedLedger::Books& books, const std::string* partition,
                             const Tree& tree, Holder::Kind kind) {
  std::vector<double> sum;
  for (const auto& [name, book] : books) {
    if (partition != nullptr && !name.empty() && name != *partition) continue;
    const std::vector<double> part = book.usage(tree, kind).raw;
    sum.resize(part.size());
    std::transform(part.begin(), part.end(), sum.begin(), sum.begin(), std::plus<>());
  }
  return sum;
}

}  // namespace

Ledger& open_book(NamedLedger& ledger, bool previous, const std::string& partition, Time now) {
  const auto [found, added] = (previous ? ledger.previous : ledger.books).try_emplace(partition);
  Ledger& book = found->second;
  if (added) {
    book.configure(rules_of(ledger, previous));
    book.advance({}, previous ? ledger.since : now);
    book.reset(previous ? ledger.previous_since : ledger.since);
  }
  return book;
}

void NamedLedgers::take_rules(const Policy& policy, Time now) {
  for (const LedgerRule& rule : policy.parameters().ledgers) {
    if (std::none_of(ledgers_.begin(), ledgers_.end(),
                     [&](const NamedLedger& each) { return each.name == rule.name; })) {
      ledgers_.push_back({.name = rule.name, .since = now, .last_reset = now});
    }
  }
  for (NamedLedger& ledger : ledgers_) {
    const LedgerRule* rule = rule_named(policy, ledger.name);
    if (rule == nullptr) {
      if (ledger.dropped == 0 || ledger.dropped > now) ledger.dropped = now;
      continue;
    }
    ledger.dropped = 0;
    ledger.half_life = rule->half_life.value_or(policy.settings().half_life);
    ledger.window = rule->window;
    // It keeps what it has until the first period of the new kind begins.
    if (std::exchange(ledger.reset, rule->reset) != rule->reset) ledger.last_reset = now;
  }
  std::erase_if(ledgers_, [&](const NamedLedger& each) {
    return each.dropped != 0 && now - each.dropped > kDroppedKeptFor;
  });
}

std::size_t NamedLedgers::rows() const {
  std::size_t count = 0;
  for_each_book(ledgers_, [&](const Ledger& book) { count += book.state().rows.size(); });
  return count;
}

void NamedLedgers::set_tree(const Tree& tree) {
  for_each_book(ledgers_, [&](Ledger& book) { book.set_tree(tree); });
}

// A book has rows only for those who have used it, so it may not know who inherits.
Holder NamedLedgers::heir_of(Holder holder, const Tree& tree) const {
  if (holder.kind != Holder::kAssociation || holder.id == 0 || !tree_) return holder;
  for (std::uint32_t at = tree_->find(holder.id);
       at != kNoIndex && tree.find(holder.id) == kNoIndex;) {
    at = tree_->node(at).parent;
    if (at != kNoIndex) holder.id = (*tree_)[at].id;
  }
  return holder;
}

void NamedLedgers::advance(const Context& context, Holder::Kind kind,
                           std::span<const DetailedRun> runs, Time now) {
  take_rules(*context.policy, now);
  if (ledgers_.empty()) return;
  const Tree& tree = *context.tree;
  // A tree with no association at all has not been read; nobody has left it.
  const bool inherits = kind == Holder::kAssociation && tree.size() > 1;
  if (inherits && tree_ != context.tree) set_tree(tree);

  Pricer pricer(context);
  for (NamedLedger& ledger : ledgers_) pass_time(ledger, now);
  const std::size_t rows_before = rows();
  for (NamedLedger& ledger : ledgers_) {
    const LedgerRule* rule = rule_named(*context.policy, ledger.name);
    for (const DetailedRun& each : runs) {
      const Holder heir = inherits ? heir_of(each.run.rate.holder, tree) : each.run.rate.holder;
      if (heir == each.run.rate.holder) {
        observe_in(ledger, rule, each.run, each.details, pricer, now);
        continue;
      }
      Run inherited = each.run;
      inherited.rate.holder = heir;
      observe_in(ledger, rule, inherited, each.details, pricer, now);
    }
  }
  if (!inherits) return;
  if (rows() != rows_before) set_tree(tree);
  tree_ = context.tree;
}

// The closed books keep their marks, which go with them at the next reset.
void NamedLedgers::forget_runs(const std::function<bool(std::uint32_t)>& gone) {
  for (NamedLedger& ledger : ledgers_) {
    for (auto& [partition, book] : ledger.books) book.forget_runs(gone);
  }
}

void NamedLedgers::catch_up(Time now) {
  // The last charge before a shutdown can be later than the main ledger's last step.
  for_each_book(ledgers_, [&](const Ledger& book) { now = std::max(now, book.state().time); });
  for (NamedLedger& ledger : ledgers_) pass_time(ledger, now);
}

bool NamedLedgers::knows(const Run& run) const {
  bool known = false;
  for_each_book(ledgers_, [&](const Ledger& book) { known |= has_marked(book, run); });
  return known;
}

std::vector<LedgerUsage> NamedLedgers::usage(const Policy& policy, const Tree& tree,
                                             Holder::Kind kind) const {
  std::vector<LedgerUsage> result;
  for (const LedgerRule& rule : policy.parameters().ledgers) {
    LedgerUsage& parts = result.emplace_back();
    parts[""];
    const auto ledger =
        std::find_if(ledgers_.begin(), ledgers_.end(),
                     [&](const NamedLedger& each) { return each.name == rule.name; });
    if (ledger == ledgers_.end()) continue;
    if (rule.per_partition) {
      for (const auto& [partition, book] : ledger->books) parts[partition];
    }
    for (auto& [partition, part] : parts) {
      const std::string* only = rule.per_partition ? &partition : nullptr;
      part = {usage_in(ledger->books, only, tree, kind),
              usage_in(ledger->previous, only, tree, kind)};
    }
  }
  return result;
}

Tree tree_of_ledger(const LedgerRule& rule, const Tree& tree, const Tables& tables) {
  std::vector<double> shares;
  if (rule.shares_column) {
    const Input& column = rule.shares_column->inputs()[0];
    const bool of_users = column.variable == Variable::kUserColumn;
    const Table* table = (of_users ? tables.users : tables.accounts).get();
    shares.assign(tree.size(), kMissing);
    for (std::uint32_t at = 0; table != nullptr && at < tree.size(); ++at) {
      if (tree.node(at).is_user() != of_users) continue;
      shares[at] = table->value(of_users ? tree[at].user : tree[at].account, column.name);
    }
  }
  return tree.reshared(rule.shares, shares);
}

}  // namespace priority
