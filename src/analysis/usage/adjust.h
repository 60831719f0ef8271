// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/usage/books.h"

namespace priority {

struct Adjustment {
  std::string account;  ///< not needed with no slurmdbd
  std::string user;
  std::string ledger;
  std::string tres;
  double hours = 0;  ///< below 0 is a credit
};

Result<UsageChange> adjust_usage(const UsageBooks& books, const Adjustment& wanted);

/// Makes moves that date from `when`, for as much as is left of them.
void make_moves(UsageBooks& books, std::span<const UsageEntry::Move> moves, Time when);

/// Who has the usage that a move was about: as in a trace, the account pays for a removed user, and
/// the root for a removed account.
Holder holder_today(const UsageBooks& books, const UsageEntry::Move& move);

/// Makes a logged move in books that are being rebuilt, whose tree and ledgers may be others.
void make_move_again(UsageBooks& books, UsageEntry::Move move, Time when);

}  // namespace priority
