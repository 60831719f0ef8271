// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/balance_copies.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "io/state/durable_file.h"
#include "io/state/public_folder.h"
#include "io/state/state_folder.h"
#include "priority/text.h"

namespace priority::inline control {

BalanceFilter::BalanceFilter(const GrantBalances& whole) : whole_(whole) {
  for (const GrantPayer& payer : whole.payers()) {
    if (!payer.user.empty()) of_user_.emplace(lower(payer.user), &payer);
    of_account_.emplace(lower(payer.account), &payer);
  }
}

GrantBalances BalanceFilter::seen_by(const BalanceReader& reader) const {
  GrantBalances seen;
  seen.ledger = whole_.ledger;
  seen.today = whole_.today;
  seen.since = whole_.since;
  const auto coordinates = [&](const std::string& account) {
    return std::ranges::any_of(reader.coordinates, [&](const std::string& each) {
      return equals_ignoring_case(each, account);
    });
  };
  std::map<std::uint32_t, std::uint32_t> positions;
  const auto position_of = [&](std::uint32_t at) {
    const auto [entry, added] = positions.emplace(at, seen.all.size());
    if (!added) return entry->second;
    const GrantBalance& balance = whole_.all[at];
    GrantBalance& copy = seen.all.emplace_back(balance);
    if (coordinates(balance.account)) return entry->second;
    std::erase_if(copy.members, [&](const GrantBalance::Member& each) {
      return !equals_ignoring_case(each.user, reader.name);
    });
    return entry->second;
  };
  const auto add_payers = [&](const auto& index, const std::string& name) {
    for (auto [each, end] = index.equal_range(lower(name)); each != end; ++each) {
      GrantPayer payer = *each->second;
      // A cap on a member may be set above the account that the reader coordinates.
      std::erase_if(payer.balances, [&](std::uint32_t at) {
        const GrantBalance& balance = whole_.all[at];
        return !balance.user.empty() && !equals_ignoring_case(balance.user, reader.name) &&
               !coordinates(balance.account);
      });
      for (std::uint32_t& at : payer.balances) at = position_of(at);
      seen.add(std::move(payer));
    }
  };
  add_payers(of_user_, reader.name);
  for (const std::string& account : reader.coordinates) add_payers(of_account_, account);
  return seen;
}

Result<void> BalanceCopies::write(const std::string& folder, const AllBalances& ledgers,
                                  const BalanceReaders* readers) {
  const std::string own_files = path_in(folder, kPrivateBalancesName);
  const bool is_public = !ledgers.empty() && readers == nullptr;
  if (!is_public) unlink(path_in(folder, kBalancesName).c_str());
  Result<void> written;
  if (is_public) {
    written = publish_file(folder, kBalancesName, encode_balances(ledgers));
  } else if (!ledgers.empty()) {
    written = write_private(own_files, ledgers, *readers).map_error([](const std::string& cause) {
      return cause + ", so under PrivateData no balance is published";
    });
    if (written) return written;
  }
  digests_.clear();
  keep_only(own_files, [](std::string_view) { return false; });
  rmdir(own_files.c_str());
  return written;
}

Result<void> BalanceCopies::write_private(const std::string& folder, const AllBalances& ledgers,
                                          const BalanceReaders& readers) {
  auto earlier = std::exchange(digests_, {});
  if (!file_size(folder)) earlier.clear();
  if (auto made = make_unlisted_folder(folder); !made) return made;
  std::vector<BalanceFilter> filters;
  for (const auto& each : ledgers) filters.emplace_back(*each);
  for (const BalanceReader& reader : readers) {
    AllBalances seen = ledgers;
    for (std::size_t at = 0; !reader.sees_all && at < seen.size(); ++at) {
      seen[at] = std::make_shared<GrantBalances>(filters[at].seen_by(reader));
    }
    const std::string name = std::to_string(reader.uid);
    const std::string path = path_in(folder, name);
    const std::string bytes = encode_balances(seen);
    const auto [entry, added] = digests_.emplace(path, std::hash<std::string>{}(bytes));
    if (!added || earlier[path] == entry->second) continue;
    if (auto written = publish_file(folder, name, bytes, reader.uid); !written) return written;
  }
  keep_only(folder,
            [&](std::string_view name) { return digests_.contains(path_in(folder, name)); });
  return {};
}

}  // namespace priority::inline control
