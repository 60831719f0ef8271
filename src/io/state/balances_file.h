// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "priority/balances.h"

// The balances as the plugin last worked them out. Nothing is recovered from these files.
namespace priority::inline io {

/// In StateSaveLocation, and in `publish_dir` if everybody may see them.
inline constexpr std::string_view kBalancesName = "priority_custom_balances";
/// In `publish_dir` under PrivateData: a folder with a file for each reader, named by their uid.
inline constexpr std::string_view kPrivateBalancesName = "priority_custom_balances.d";

/// One for each ledger that keeps grants.
using AllBalances = std::vector<std::shared_ptr<const GrantBalances>>;

std::string encode_balances(const AllBalances& ledgers);
Result<AllBalances> decode_balances(std::string_view bytes);

/// An error starts with the path.
Result<AllBalances> read_balances(const std::string& path);

}  // namespace priority::inline io
