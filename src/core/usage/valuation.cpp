// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/valuation.h"

#include <algorithm>

namespace priority {
namespace {

// The eras of one book, which for the period before end with it. A day has one, with no decay.
struct Eras {
  Eras(const Books& books, const Ledger& of, const BookName& name)
      : ledger(of),
        previous(name.previous),
        of_day(name.day != 0),
        end(previous ? of.since : books.time()),
        last(previous ? of.era_before(of.since) : (of_day ? 0 : of.eras.size() - 1)) {}

  [[nodiscard]] Time end_of(std::size_t era) const {
    return era < last ? ledger.eras[era + 1].from : end;
  }
  [[nodiscard]] BookRules rules_of(std::size_t era) const {
    if (of_day) return {};
    return previous ? BookRules{ledger.eras[era].rules.half_life} : ledger.eras[era].rules;
  }

  const Ledger& ledger;
  bool previous;
  bool of_day;
  Time end;
  std::size_t last;
};

}  // namespace

void Valuation::add(const Books::Part& part) {
  const Eras eras(books_, part.ledger, part.book);
  std::vector<std::optional<Book>>& own = by_era_[part.book];
  own.resize(eras.last + 1);
  Time from = part.stretch.from;
  for (std::size_t era = std::min(part.ledger.era_before(from + 1), eras.last);
       from < part.stretch.to; ++era) {
    const Time to = era < eras.last ? std::min(part.stretch.to, eras.end_of(era)) : part.stretch.to;
    if (to <= from) continue;
    if (!own[era]) own[era] = books_.blank(part.book, eras.end_of(era), eras.rules_of(era));
    own[era]->charge(part.holder, part.per_second, from, to);
    from = to;
  }
}

void Valuation::add(const Receipt& receipt, Stretch within, Books::Scope scope) {
  books_.visit(receipt, within, scope, [&](const Books::Part& part) { add(part); });
}

void Valuation::add_debits() {
  books_.visit_debits([&](const Books::Part& part) { add(part); });
}

BookSet Valuation::total() const {
  BookSet result;
  for (const auto& [name, own] : by_era_) {
    const Eras eras(books_, *books_.ledger(name.ledger), name);
    std::optional<Book> sum;
    for (std::size_t era = 0; era < own.size(); ++era) {
      if (!sum) {
        sum = own[era];
        continue;
      }
      sum->configure(eras.rules_of(era));
      sum->advance(eras.end_of(era));
      if (own[era]) sum->add(*own[era]);
    }
    if (sum) result[name] = std::move(*sum);
  }
  return result;
}

void add_books(BookSet& sum, const BookSet& other, double sign, const Books& like) {
  for (const auto& [name, book] : other) {
    const Ledger* ledger = like.ledger(name.ledger);
    if (ledger == nullptr || (name.previous && book.state().time != ledger->since)) continue;
    const Eras eras(like, *ledger, name);
    const BookRules rules = eras.rules_of(eras.last);
    auto own = sum.find(name);
    if (own == sum.end()) own = sum.emplace(name, like.blank(name, eras.end, rules)).first;
    Book added = book;
    added.set_tres(own->second.state().tres);
    added.configure(rules);
    added.advance(eras.end);
    own->second.add(added, sign);
  }
}

}  // namespace priority
