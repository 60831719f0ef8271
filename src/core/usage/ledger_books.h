// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "priority/books.h"

namespace priority {

/// The entries of one ledger in a BookSet, for a loop.
template <class Set>
auto books_of(Set& books, const std::string& ledger) {
  struct Range {
    decltype(books.begin()) first, last;
    [[nodiscard]] auto begin() const { return first; }
    [[nodiscard]] auto end() const { return last; }
  };
  return Range{books.lower_bound({ledger}), books.lower_bound({ledger + '\0'})};
}

}  // namespace priority
