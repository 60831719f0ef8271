// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>

#include "analysis/grants/balance_list.h"
#include "cli/command.h"
#include "cli/output/json_writer.h"

namespace priority::cli {

struct BalanceDetail {
  bool members = false;
  bool all = false;  ///< past and coming grants too
};

void print_balances(std::span<const ListedBalance> balances, BalanceDetail detail,
                    const Invocation& call);
/// Adds `balances` to the open object.
void write_balances(std::span<const ListedBalance> balances, BalanceDetail detail,
                    JsonWriter& json);
void print_balance_metrics(std::span<const ListedBalance> balances, const std::string& cluster);

}  // namespace priority::cli
