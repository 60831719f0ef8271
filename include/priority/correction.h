// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "priority/open_runs.h"

namespace priority {

/// One change that `spolicy usage` made.
struct UsageEntry {
  /// One run that was refunded, by the controller's clock.
  struct Refund {
    std::string job;
    Time start = 0;
    Time end = 0;
  };

  std::string id;
  Time time = 0;
  std::string by;
  std::string action;  ///< `adjust`, `refund` or `rebuild`
  std::string reason;
  std::string details;  ///< for people
  std::vector<Refund> refunds{};
};
using UsageLog = std::vector<UsageEntry>;

/// Finds the entry that refunded a run.
class Refunds {
 public:
  /// `log` must outlive it.
  explicit Refunds(const UsageLog& log);

  /// Null if the run is not refunded.
  [[nodiscard]] const UsageEntry* of(const Receipt& receipt) const;

 private:
  std::unordered_multimap<std::string_view, std::pair<const UsageEntry*, Stretch>> by_job_;
};

/// A change to the books, as spolicy works it out. It holds at the books' time or any later one,
/// for as long as their revision stays the same.
struct Correction {
  /// A kDebit, or a kCredit whose amount is still the seconds to give back. Its time is not set.
  std::optional<UsageEvent> adjustment{};
  /// For the receipts that are refunded, or repriced in the journal.
  BookSet differences{};
  /// The ledgers in which the open runs are repriced too, and today's rules come to have always
  /// held.
  std::vector<std::string> rebuilt{};
  /// For named ledgers, how many of the journal's receipts are now unpriced, and the first one's
  /// job.
  struct Unpriced {
    std::string ledger;
    std::uint32_t runs = 0;
    std::uint32_t job_id = 0;
  };
  std::vector<Unpriced> unpriced{};
  bool closes_gaps = false;  ///< it brings the jobs that ran under another plugin
};

/// What a credit is a part of: for a named ledger the usage in its window, and otherwise Slurm's
/// counter.
double usage_to_credit(const Books& books, const Tree& tree, const UsageEvent& credit);

/// Makes the change. The runs must be settled, under this context.
void apply(const Correction& correction, const Context& context, const UsageLog& log, Books& books,
           OpenRuns& runs);

}  // namespace priority
