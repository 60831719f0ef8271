// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "priority/books.h"

namespace priority {

/// Works out what is left of some receipts in each book, without changing any.
///
/// It charges them to empty books, one for each era of a ledger's rules, and takes those through
/// the same changes of rules that the real books went through.
class Valuation {
 public:
  /// `books` must outlive it, and stay as they are.
  explicit Valuation(const Books& books) : books_(books) {}

  /// Counts the receipt up to the books' time, or only its time within `within`.
  void add(const Receipt& receipt) { add(receipt, {0, books_.time()}); }
  void add(const Receipt& receipt, Stretch within, Books::Scope scope = Books::kAll);
  void add_debits();

  [[nodiscard]] BookSet total() const;

 private:
  void add(const Books::Part& part);

  const Books& books_;
  std::map<BookName, std::vector<std::optional<Book>>> by_era_;
};

/// Adds `other` times `sign` to `sum`, whose books have the time and the rules of `like`'s. Those
/// of `other` may be older. Where `like` has come to have another period before, that is left out.
void add_books(BookSet& sum, const BookSet& other, double sign, const Books& like);

}  // namespace priority
