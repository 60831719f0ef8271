// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>

#include "priority/calendar.h"

namespace priority {

/// A row of a ledger's `grants` table.
struct Grant {
  std::string account;  ///< it covers all below it too; empty for the whole cluster
  std::string user;     ///< empty unless it covers only this user's jobs
  std::string name;
  double hours = 0;
  Day start = kFirstDay;  ///< both days are included
  Day end = kLastDay;
  int months = 0;  ///< after so many it is given anew; 0 for never
  std::uint32_t line = 0;
};

/// The same for all rows of one holder.
std::string holder_key(const std::string& account, const std::string& user);

}  // namespace priority
