// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "io/state/usage_request.h"
#include "priority/ledger_changes.h"
#include "priority/named_ledgers.h"

// The difference between two copies of a book, and adding one to a book that has moved on.
namespace priority {

/// `after` less `before`. Both are at one time, with the same TRES and windows.
BookDelta difference(const BookName& name, const Ledger& before, const Ledger& after,
                     Time half_life);

/// What Ledger::apply() must be given so that `book` has `delta` too, times `sign`. No usage goes
/// below 0. An error says what has happened to the book since, if that makes the delta wrong.
Result<LedgerChanges> with_delta(const Ledger& book, const BookDelta& delta, double sign = 1);

/// A LedgerChanges that leaves `book` as it is, to add rows to.
LedgerChanges no_changes(const Ledger& book);

/// A holder's row as it is, or an empty one.
LedgerChanges::Row whole_row(const Ledger& book, Holder holder);

/// Makes the request's changes: all of them, or with an error none.
Result<void> apply_request(const UsageRequest& request, Ledger& main, NamedLedgers& named);

}  // namespace priority
