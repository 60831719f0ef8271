// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "control/usage/journal_access.h"
#include "io/state/usage_request.h"
#include "live/past_jobs.h"
#include "priority/trace.h"

namespace priority::inline analysis {

/// All that a change to usage is worked out from.
struct UsageBooks {
  /// Brings the books under the context's policy, which need not be the one that they were saved
  /// under.
  UsageBooks(UsageState saved, Context under, Holder::Kind holders);

  [[nodiscard]] const Books& books() const { return usage.books; }

  /// An error, which lists the ledgers, unless `name` is one or is empty.
  [[nodiscard]] Result<void> check_ledger(const std::string& name) const;

  UsageState usage;
  Context context;
  Holder::Kind kind;
  JournalReader journal;
  /// Where jobs with no receipt come from. Either may be null.
  JobRecords* records = nullptr;
  const Trace* trace = nullptr;
  JournalDrafts* drafts = nullptr;  ///< takes the receipts that a change makes; null for a dry run
};

/// A change that is worked out, and not yet made.
struct UsageChange {
  UsageRequest request;  ///< its entry has no id, author or reason yet
  std::string tres;      ///< the counter to show; empty for RawUsage
  std::vector<std::string> warnings;
};

/// The books once the plugin has made the change.
Books books_after(const UsageBooks& books, const UsageChange& change);

/// An association whose usage moves, with all below it, as in sshare. Usage is in seconds.
struct MovedUsage {
  BookName book;
  Association association;
  double before = 0;
  double after = 0;
};
std::vector<MovedUsage> moved_usage(const UsageBooks& books, const UsageChange& change);

/// With no slurmdbd, `tree` with every Unix user who has a row in the books.
std::shared_ptr<const Tree> tree_with_users(const Context& context, const Books& books,
                                            Holder::Kind kind);

}  // namespace priority::inline analysis
