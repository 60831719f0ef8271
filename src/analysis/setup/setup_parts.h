// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/setup/setup.h"

// The steps by which a Setup that has a policy gets the cluster's data, in their order.
namespace priority::inline analysis {

/// `is_new` makes a broken table an error in its `conf`. What cannot be read goes to `caveats`.
void load_tables(Setup& setup, bool is_new, Caveats& caveats);

std::shared_ptr<const Tree> make_tree(const Setup& setup);

/// Fills in `usage`, and what is unknown of it. It calls find_grants().
void find_usage(Setup& setup);
void find_grants(Setup& setup);

/// Books whose main ledger has the usage that the controller tells, under the policy in force.
Books controllers_books(const Setup& running);

}  // namespace priority::inline analysis
