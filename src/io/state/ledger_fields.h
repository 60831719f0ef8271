// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "io/state/fields.h"
#include "priority/ledger_changes.h"

// A ledger, and the changes to one, as fields. Reading throws Damage.
namespace priority::state {

void write_ledger(Writer& out, const LedgerState& ledger);
LedgerState read_ledger(Reader& in);

void write_changes(Writer& out, const LedgerChanges& changes);
LedgerChanges read_changes(Reader& in);

}  // namespace priority::state
