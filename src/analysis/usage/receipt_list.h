// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "control/usage/journal_access.h"
#include "priority/tree.h"

namespace priority::inline analysis {

struct ReceiptFilter {
  std::vector<std::string> jobs{};
  std::string account{};  ///< and those below it
  std::string user{};
  std::optional<Time> from{};  ///< runs that ended before this are left out,
  std::optional<Time> to{};    ///< and those that began at this time or later
};

/// `refund` is null unless the run was refunded. A run that has not `ended` is there up to the last
/// save.
using ReceiptVisit = std::function<void(const Receipt&, const UsageEntry* refund, bool ended)>;

/// Shows each receipt that passes the filter, and returns what it found damaged. `accounts` says
/// which accounts are below which; it may be empty.
Result<std::vector<std::string>> for_each_receipt(const std::string& state_folder,
                                                  UsageState& usage,
                                                  const std::vector<Association>& accounts,
                                                  const ReceiptFilter& filter,
                                                  const ReceiptVisit& visit);

/// The lower-case names of an account and of all below it.
std::set<std::string> accounts_under(const std::string& account,
                                     const std::vector<Association>& all);

}  // namespace priority::inline analysis
