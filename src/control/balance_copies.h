// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/state/balances_file.h"

namespace priority::inline control {

/// Somebody who may see balances under PrivateData.
struct BalanceReader {
  std::uint32_t uid = 0;
  std::string name;
  bool sees_all = false;
  std::vector<std::string> coordinates{};  ///< these accounts, with each one below them
};
using BalanceReaders = std::vector<BalanceReader>;

/// Cuts a ledger's balances down to what one reader may see: the totals of their own holders with
/// their own use, and all of the accounts that they coordinate.
class BalanceFilter {
 public:
  /// `whole` must outlive it.
  explicit BalanceFilter(const GrantBalances& whole);

  [[nodiscard]] GrantBalances seen_by(const BalanceReader& reader) const;

 private:
  const GrantBalances& whole_;
  // By name in lower case.
  std::multimap<std::string, const GrantPayer*> of_user_;
  std::multimap<std::string, const GrantPayer*> of_account_;
};

/// Keeps the balances in `publish_dir`, and writes only what has changed. Not thread-safe.
class BalanceCopies {
 public:
  /// With no `readers`, everybody may see all. After an error nothing private is left there.
  Result<void> write(const std::string& folder, const AllBalances& ledgers,
                     const BalanceReaders* readers);

 private:
  Result<void> write_private(const std::string& folder, const AllBalances& ledgers,
                             const BalanceReaders& readers);

  std::map<std::string, std::size_t> digests_;  // of the private files, by path
};

}  // namespace priority::inline control
