// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/usage/books.h"
#include "priority/valuation.h"

// Jobs that the plugin has no receipt for.
namespace priority::inline analysis {

inline constexpr const char* kOtherZone =
    "the trace's times are not the controller's; if it is from another time zone, export it with "
    "SLURM_TIME_FORMAT=%s";

/// Says that a trace lacks what a ledger's charge reads.
std::string unfit_trace(const std::string& ledger);

/// A row of a trace as a record.
PastJob past_job_of(const Trace& trace, const TraceJob& job, bool running, const TresNames& tres);

/// Tells which records are of runs that have a receipt.
class KnownRuns {
 public:
  void add(const Receipt& receipt);
  /// Call this after the last add().
  void seal();

  /// Returns false if the run has a receipt. Where that stops short, since the plugin never saw the
  /// run end, `job` is cut down to the rest.
  bool is_missing(PastJob& job) const;
  [[nodiscard]] bool has_start(const PastJob& job) const;
  /// Whether a run of this job has a receipt that differs only as by another time zone.
  [[nodiscard]] bool is_shifted(const PastJob& job) const;

 private:
  struct Known {
    std::uint64_t job;
    std::uint32_t start;
    std::uint32_t seconds : 31;  // to its end
    std::uint32_t end_unseen : 1;
  };
  [[nodiscard]] std::span<const Known> of_job(std::uint64_t key) const;

  std::vector<Known> runs_;
};

/// Makes receipts of records, at the prices that they are taken to have paid: the recorded billing
/// in the main ledger, and today's `charge` in each named one that was kept then.
class Importer {
 public:
  /// `books` must outlive it.
  explicit Importer(const UsageBooks& books);

  /// Nothing if nobody can pay for it.
  std::optional<Receipt> receipt_of(const PastJob& job);

  /// The named ledgers that some record lacked the columns for.
  [[nodiscard]] const std::set<std::string>& unfit() const { return unfit_; }
  /// What had to be assumed so far.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  std::optional<Holder> payer_of(const PastJob& job);
  [[nodiscard]] bool ran_in_gap(const Receipt& receipt) const;

  const UsageBooks& books_;
  Pricer pricer_;
  std::vector<Stretch> gaps_;
  using Names = std::tuple<std::string, std::string, std::string>;  // user, account, partition
  std::map<Names, std::optional<Holder>> by_name_;
  std::set<std::string> unfit_;
  std::map<std::string, std::set<std::string>> assumed_;  // and of which names
};

/// What imported runs can be taken out of. `paid` is what they are taken to have paid, and `held`
/// what the receipts and debits account for; the rest of each row is its opening balance.
struct Repaid {
  BookSet books;       ///< `paid`, but in no row more than its opening balance
  double lacking = 0;  ///< the seconds of the main ledger that this leaves out
};
Repaid within_opening_balances(const Books& books, BookSet paid, const BookSet& held);

/// What the receipts that are not in the journal yet, and the debits, account for.
void add_open_runs(UsageBooks& books, const Refunds& refunds, Valuation& held);

/// What the reader left out of a trace, but for jobs that never ran or run still.
std::vector<std::string> trace_warnings(const Trace& trace);

}  // namespace priority::inline analysis
