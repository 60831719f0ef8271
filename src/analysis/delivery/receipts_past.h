// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/delivery/delivery.h"
#include "analysis/setup/setup.h"

namespace priority::inline analysis {

/// The running cluster's past, from its receipts. With a `ledger` it counts what each run paid in
/// that, and nothing for one that was refunded.
Result<SitePast> past_from_receipts(const Setup& setup, UsageState usage,
                                    const DeliveryQuestion& question, const std::string& ledger);

/// Leaves only the jobs of an account and of those below it, and puts it at the top of the tree.
Result<void> keep_account(SitePast& past, const std::string& account);

}  // namespace priority::inline analysis
