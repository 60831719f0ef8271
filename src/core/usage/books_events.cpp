// SPDX-License-Identifier: GPL-2.0-or-later
// What moves usage besides jobs and the calendar: the tree, Slurm's counters, and admins.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/usage/ledger_books.h"
#include "priority/valuation.h"

namespace priority {
namespace {

// The part of a row that Slurm still has. Multifactor's sums can come out a little lower than ours.
// Any greater loss means that the row was cleared, and what it has now came later.
double part_left(std::span<const double> ours, std::span<const double> theirs) {
  const double raw = theirs.empty() ? 0 : theirs[kRawCounter];
  if (ours[kRawCounter] > 0) {
    const double part = raw / ours[kRawCounter];
    if (raw > 0 && raw >= ours[kRawCounter] * (1 - 1e-9) - 1e-5) return 1;
    return part > 0.99 ? part : 0;
  }
  // A row with no RawUsage can still hold a debit of one TRES, which Slurm saves in whole seconds.
  const bool had = std::ranges::any_of(ours, [](double each) { return each >= 1; });
  return had && std::ranges::all_of(theirs, [](double each) { return each == 0; }) ? 0 : 1;
}

}  // namespace

void Books::note(UsageEvent event) {
  ++revision_;
  history_.add(std::move(event));
}

// Moves an association's usage to its parent, in every ledger.
void Books::pass_on(Holder holder, std::uint32_t parent, Time until) {
  for (auto& [name, each] : state_.books) each.hand_over(holder, {holder.kind, parent});
  UsageEvent event{UsageEvent::kRemoval, seen(), holder.kind, {holder.id}};
  event.parent = parent;
  event.other = until;
  note(std::move(event));
}

void Books::set_tree(const std::shared_ptr<const Tree>& tree) {
  Book& rows = book({});
  if (tree == tree_ && rows.state().rows.size() == rows_) return;
  // Children go before their parents, so that each hands its usage to its own parent.
  std::vector<std::pair<std::size_t, BookState::Row>> gone;
  for (BookState::Row row : rows.state().rows) {
    if (row.holder.kind != Holder::kAssociation || tree->find(row.holder.id) != kNoIndex) continue;
    std::size_t depth = 0;
    std::uint32_t above = row.parent;
    for (; depth < rows.state().rows.size() && tree->find(above) == kNoIndex; ++depth) {
      const std::uint32_t at = rows.find({Holder::kAssociation, above});
      if (at == kNoIndex) break;
      above = rows.state().rows[at].parent;
    }
    const bool has_parent = rows.find({Holder::kAssociation, row.parent}) != kNoIndex;
    if (!has_parent || depth == rows.state().rows.size()) row.parent = (*tree)[0].id;
    gone.emplace_back(depth, row);
  }
  std::ranges::stable_sort(gone, std::greater<>(), [](const auto& each) { return each.first; });
  std::vector<Holder> removed;
  for (const auto& [depth, row] : gone) {
    pass_on(removed.emplace_back(row.holder), row.parent, UsageEvent::kNotYet);
  }
  for (auto& [name, each] : state_.books) each.remove(removed);

  for (const Association& each : tree->associations()) {
    const Holder holder{Holder::kAssociation, each.id};
    const std::uint32_t at = rows.find(holder);
    const std::uint32_t before = at != kNoIndex ? rows.state().rows[at].parent : kNoParent;
    if (at == kNoIndex && history_.bring_back(each.id, time())) ++revision_;
    rows.set_parent(holder, each.parent);
    if (before == each.parent || before == kNoParent) continue;
    UsageEvent event{UsageEvent::kMove, seen(), holder.kind, {each.id}};
    event.parent = before;
    note(std::move(event));
  }
  tree_ = tree;
  rows_ = rows.state().rows.size();
}

void Books::adopt(std::span<const Counters> theirs) {
  Book& rows = book({});
  const auto book_of = [&](Holder holder) -> Book& {
    return holder.kind == Holder::kQos ? book({std::string(kQosLedger)}) : rows;
  };
  std::map<std::uint32_t, double> gained;  // by association
  for (const Counters& each : theirs) {
    if (each.holder.kind != Holder::kAssociation || each.values.empty()) continue;
    gained[each.holder.id] = each.values[kRawCounter] - rows.value(each.holder);
  }
  std::map<std::pair<Holder::Kind, double>, std::vector<std::uint32_t>> cuts;
  for (const Counters& each : theirs) {
    Book& own = book_of(each.holder);
    const std::uint32_t at = own.row(each.holder);
    const double part = part_left(own.counters(at), each.values);
    if (part == 1) continue;
    // A user who was removed and added again between two looks has left their usage to the account.
    const std::uint32_t parent = own.state().rows[at].parent;
    const double lost = own.value(each.holder);
    if (part == 0 && lost > 0 && std::abs(gained[parent] - lost) <= 1e-6 * lost) {
      pass_on(each.holder, parent, seen());
    } else {
      cuts[{each.holder.kind, part}].push_back(each.holder.id);
    }
  }
  for (auto& [key, ids] : cuts) {
    const auto [kind, part] = key;
    const std::string ledger(kind == Holder::kQos ? kQosLedger : kMainLedger);
    record({UsageEvent::kCut, seen(), kind, std::move(ids), part, ledger});
  }
  for (const Counters& each : theirs) book_of(each.holder).overwrite(each.holder, each.values);
}

void Books::record(UsageEvent event) {
  const auto at = static_cast<std::uint32_t>(history_.events().size());
  note(std::move(event));
  const UsageEvent& made = history_.events().back();
  if (ledger(made.ledger) == nullptr) return;
  if (made.kind == UsageEvent::kDebit) {
    return visit_debit(at, [&](const Part& part) {
      book(part.book).charge(part.holder, part.per_second, part.stretch.from, part.stretch.to);
    });
  }
  if (made.kind != UsageEvent::kCut && made.kind != UsageEvent::kCredit) return;
  for (auto& [name, each] : books_of(state_.books, made.ledger)) {
    if (name.previous) continue;
    const std::vector<std::size_t> counters = counters_moved(made);
    for (const BookState::Row& row : each.state().rows) {
      if (!history_.covers(at, row.holder, main())) continue;
      for (const std::size_t counter : counters) each.scale(row.holder, made.amount, counter);
    }
  }
}

// A change to RawUsage moves the billing TRES too.
std::vector<std::size_t> Books::counters_moved(const UsageEvent& event) const {
  const bool named = event.ledger != kMainLedger && event.ledger != kQosLedger;
  std::vector<std::size_t> counters;
  if (event.kind == UsageEvent::kCut || event.kind == UsageEvent::kReset) {
    for (std::size_t i = 0; i < (named ? std::size_t{kFirstTresCounter} : main().width()); ++i) {
      counters.push_back(i);
    }
    return counters;
  }
  if (event.tres.empty()) counters.push_back(kRawCounter);
  const auto tres = main().counter_of(event.tres.empty() ? "billing" : event.tres);
  if (tres && !named) counters.push_back(*tres);
  return counters;
}

void Books::forget_before(Time time) {
  history_.erase_if([&](const UsageEvent& each) { return each.time < time; });
  for (Ledger& each : state_.ledgers) {
    each.eras.erase(each.eras.begin(),
                    each.eras.begin() + static_cast<std::ptrdiff_t>(each.era_before(time)));
  }
}

void Books::close_gaps() {
  history_.erase_if([](const UsageEvent& each) {
    return each.kind == UsageEvent::kGap || each.kind == UsageEvent::kLoss;
  });
}

void Books::correct(const BookSet& differences, double sign) {
  BookSet fitted;
  add_books(fitted, differences, sign, *this);
  for (const auto& [name, difference] : fitted) {
    if (name.day == 0) {
      book(name).correct(difference);
      continue;
    }
    // In order of id, so that each new cell goes on the end of its day.
    std::vector<BookState::Row> rows = difference.state().rows;
    std::ranges::sort(rows, {}, [](const BookState::Row& row) { return row.holder.id; });
    for (const BookState::Row& row : rows) {
      daily().add({name.ledger, row.holder.kind, name.day}, row.holder.id,
                  difference.value(row.holder));
    }
  }
}

}  // namespace priority
