// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/correction.h"

#include <algorithm>
#include <cmath>

#include "core/usage/ledger_books.h"
#include "priority/fairshare.h"
#include "priority/valuation.h"

namespace priority {
namespace {

void adjust(UsageEvent event, const Tree& tree, Books& books) {
  event.time = books.time();
  if (event.kind == UsageEvent::kCredit) {
    const double held = usage_to_credit(books, tree, event);
    event.amount = held > event.amount ? 1 - event.amount / held : 0;
  }
  books.record(std::move(event));
}

// Returns how that changes the books. The debits are taken along, since they decay by the same
// rules.
BookSet reprice_open_runs(const std::vector<std::string>& ledgers, Pricer& pricer,
                          const Refunds& refunds, Books& books, OpenRuns& runs) {
  const auto value = [&] {
    Valuation valuation(books);
    valuation.add_debits();
    runs.revise(books, [&](const Receipt& receipt, bool) {
      if (refunds.of(receipt) == nullptr) valuation.add(receipt);
    });
    BookSet total = valuation.total();
    std::erase_if(total, [&](const auto& each) {
      return std::ranges::count(ledgers, each.first.ledger) == 0;
    });
    return total;
  };
  const BookSet before = value();
  for (const std::string& ledger : ledgers) books.backdate_rules(ledger);
  runs.revise(books, [&](Receipt& receipt, bool) {
    if (refunds.of(receipt) != nullptr) return;
    pricer.reprice(receipt, ledgers);
    for (const Price& price : receipt.prices) {
      if (std::isnan(price.rate) && std::ranges::count(ledgers, price.ledger) > 0) {
        books.count_unpriced(price.ledger, receipt.job_id);
      }
    }
  });
  BookSet difference = value();
  add_books(difference, before, -1, books);
  return difference;
}

}  // namespace

Refunds::Refunds(const UsageLog& log) {
  for (const UsageEntry& entry : log) {
    for (const UsageEntry::Refund& run : entry.refunds) {
      by_job_.emplace(run.job, std::pair(&entry, Stretch{run.start, run.end}));
    }
  }
}

const UsageEntry* Refunds::of(const Receipt& receipt) const {
  if (by_job_.empty()) return nullptr;
  // The job completion log names an array's task by its own id. sacct starts each piece of a
  // resized run anew.
  for (const std::string& name : {receipt.job(), std::to_string(receipt.job_id)}) {
    for (auto [each, end] = by_job_.equal_range(name); each != end; ++each) {
      const auto [entry, run] = each->second;
      if (receipt.start == run.from || (receipt.start > run.from && receipt.start < run.to)) {
        return entry;
      }
    }
  }
  return nullptr;
}

double usage_to_credit(const Books& books, const Tree& tree, const UsageEvent& credit) {
  double held = 0;
  for (const auto& [name, book] : books_of(books.books(), credit.ledger)) {
    const auto counter = book.counter_of(credit.tres);
    if (name.previous || !counter) continue;
    const std::vector<double> totals = subtree_totals(
        tree, credit.ledger == kMainLedger ? book.totals(tree, credit.holders, *counter)
                                           : book.recent(tree, credit.holders));
    if (credit.ids.empty()) held += totals[0];
    for (const std::uint32_t id : credit.ids) {
      if (const std::uint32_t at = tree.find(id); at != kNoIndex) held += totals[at];
    }
  }
  return held;
}

void apply(const Correction& correction, const Context& context, const UsageLog& log, Books& books,
           OpenRuns& runs) {
  if (correction.adjustment) adjust(*correction.adjustment, *context.tree, books);
  for (const Correction::Unpriced& each : correction.unpriced) {
    if (books.ledger(each.ledger) == nullptr) continue;
    books.count_unpriced(each.ledger, 0);
    if (each.runs > 0) books.count_unpriced(each.ledger, each.job_id, each.runs);
  }
  Pricer pricer(context, books);
  BookSet differences;
  if (!correction.rebuilt.empty()) {
    differences = reprice_open_runs(correction.rebuilt, pricer, Refunds(log), books, runs);
  }
  // Added up first, since usage stops at 0.
  add_books(differences, correction.differences, 1, books);
  books.correct(differences);
  if (correction.closes_gaps) books.close_gaps();
  runs.settle(books, pricer, books.time());
}

}  // namespace priority
