// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/state/usage_request.h"
#include "priority/named_ledgers.h"

namespace priority {

/// All the usage that the plugin has saved, as of one moment, to work a change out on. Copyable.
struct UsageBooks {
  /// Under the context's policy, which need not be the one that they were saved under.
  UsageBooks(SavedState saved, Context under);

  [[nodiscard]] Time time() const { return main.state().time; }

  /// Null if the policy has no such ledger.
  NamedLedger* ledger(const std::string& name);
  /// An error, which lists the ledgers, unless `name` is one or is empty.
  [[nodiscard]] Result<void> check_ledger(const std::string& name) const;

  /// Made if need be. Its ledger must exist.
  Ledger& book(const BookName& name);
  [[nodiscard]] std::vector<BookName> names() const;
  [[nodiscard]] Time half_life(const BookName& name);

  /// With no slurmdbd, puts these Unix users in the tree too.
  void add_users(const std::vector<UnixUser>& users);

  Context context;
  Holder::Kind kind;
  UsageRecords records;
  NamedLedgers named;
  Ledger main;
};

/// A change that is worked out, and not yet made.
struct UsageChange {
  UsageBooks after;
  UsageEntry entry;  ///< with no id, author or reason yet
  std::string tres;  ///< the counter to show; empty for RawUsage
  std::vector<std::string> warnings;
  std::vector<std::string> shortfalls{};  ///< of a rebuild: where its trace may be too short
};

/// What the plugin must do to get from `before` to the change's `after`.
UsageRequest request_for(UsageBooks before, UsageChange change);

/// An association whose usage moves, with all below it, as in sshare. Usage is in seconds.
struct MovedUsage {
  BookName book;
  Association association;
  double before = 0;
  double after = 0;
};
std::vector<MovedUsage> moved_usage(UsageBooks before, UsageChange change);

/// Where a book keeps RawUsage (for an empty name) or a TRES.
std::optional<std::size_t> counter_named(const Ledger& book, const std::string& tres);

/// The holder's RawUsage (for an empty name) or usage of a TRES; 0 if it has no row.
double counter_of(const Ledger& book, Holder holder, const std::string& tres);

/// Each association's own usage as an admin sees it: in sshare for the main ledger, and in
/// `spolicy shares`, so inside its window, for a named one.
std::vector<double> shown_usage(UsageBooks& books, const BookName& name, const std::string& tres,
                                const Tree& tree);

}  // namespace priority
