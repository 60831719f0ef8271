// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "io/state/state_encoder.h"
#include "priority/named_ledgers.h"

// A named ledger is saved as a `named` section with its rules, and a `ledger` section for each
// book.
namespace priority {

/// Adds what StateEncoder needs to save them.
void list_named_ledgers(NamedLedgers& named, StateEncoder::Ledgers& ledgers,
                        std::vector<state::Section>& sections);

/// Takes them out of the state, as of the time of its main ledger.
NamedLedgers take_named_ledgers(SavedState& saved);

/// Throws state::Damage if the body of a `named` section is not sound.
void check_named_section(std::string_view body);

}  // namespace priority
