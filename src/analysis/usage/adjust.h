// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/usage/books.h"

namespace priority::inline analysis {

struct Adjustment {
  std::string account;  ///< not needed with no slurmdbd
  std::string user;
  std::string ledger;
  std::string tres;
  double hours = 0;  ///< below 0 is a credit
};

Result<UsageChange> adjust_usage(const UsageBooks& books, const Adjustment& wanted);

}  // namespace priority::inline analysis
