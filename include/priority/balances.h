// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "priority/calendar.h"
#include "priority/id_index.h"

// What is left of a ledger's grants. Amounts are in the ledger's units times seconds.
namespace priority {

/// A row of the table, or one period of a row that renews.
struct GrantPeriod {
  std::string name;
  Day start = kFirstDay;
  Day end = kLastDay;
  double granted = 0;
  double used = 0;

  [[nodiscard]] bool in_force(Day day) const { return start <= day && day <= end; }
};

/// An account that has rows, or a user in one. Its sums are over the grants in force.
struct GrantBalance {
  struct Member {
    std::string user;
    double used = 0;
  };

  std::string account;  ///< as in the table
  std::string user;
  double granted = 0;
  double used = 0;
  double reserved = 0;  ///< what running jobs may still take of them
  double per_day = 0;   ///< its usage in the last kRecentDays, from any grant, for each day
  Day start = kLastDay;
  Day end = kFirstDay;
  Day last_day = kFirstDay;  ///< of all its rows, with their renewals
  /// In the order in which they are drawn on. A row that renews has its periods from the ledger's
  /// first usage to the one after today's.
  std::vector<GrantPeriod> grants{};
  std::vector<Member> members{};  ///< those who have used any, the heaviest first

  static constexpr Day kRecentDays = 30;

  [[nodiscard]] bool in_force() const { return start <= end; }
  [[nodiscard]] double left() const { return granted - used; }
  /// When what is left is gone at the rate `per_day`; kLastDay if it never is.
  [[nodiscard]] Day runs_out(Day today) const;
};

/// An association, and the balances in which its jobs need room.
struct GrantPayer {
  std::uint32_t id = 0;
  std::string account;
  std::string user;
  /// Its own usage, as fair share sees it: what it has drawn from the grants in force of its
  /// nearest account that has rows, or with no rows all that it has used.
  double drawn = 0;
  std::vector<std::uint32_t> balances{};  ///< positions, the nearest first
};

/// One ledger's balances on one day.
class GrantBalances {
 public:
  std::string ledger;
  Day today = 0;
  Time since = 0;  ///< the ledger lacks earlier usage; 0 after a rebuild
  std::vector<GrantBalance> all;

  void add(GrantPayer payer) {
    const auto at = static_cast<std::uint32_t>(lists_.size());
    if (list_of_.insert(payer.id, at) != at) return;
    lists_.push_back(static_cast<std::uint32_t>(payer.balances.size()));
    lists_.insert(lists_.end(), payer.balances.begin(), payer.balances.end());
    payers_.push_back(std::move(payer));
  }
  [[nodiscard]] const std::vector<GrantPayer>& payers() const { return payers_; }
  [[nodiscard]] std::span<const std::uint32_t> balances_of(std::uint32_t id) const {
    const std::uint32_t at = list_of_.find(id);
    return at != kNoIndex ? std::span(lists_).subspan(at + 1, lists_[at])
                          : std::span<const std::uint32_t>();
  }
  /// Of the association's balances, the one with least left; null if it has none.
  [[nodiscard]] const GrantBalance* tightest(std::uint32_t id) const;

 private:
  std::vector<GrantPayer> payers_;
  // Each payer's balances again, after their count. Judging a queue reads these for every job, and
  // close together they stay in the cache.
  std::vector<std::uint32_t> lists_;
  IdIndex list_of_;
};

}  // namespace priority
