// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/usage/books.h"
#include "core/usage/pricer.h"
#include "priority/trace.h"

namespace priority {

/// A trace to price.
struct DatedTrace {
  Trace trace;
  Time written = 0;  ///< its file's time; the end of time for a pipe
};
/// From a file, or from the folder that `spolicy collect` wrote.
Result<DatedTrace> read_dated_trace(std::string path);

/// Charges a trace's jobs to books, as the plugin would under the books' policy.
class TracePricing {
 public:
  /// Both must outlive it. With no slurmdbd, the books' tree gains the trace's users.
  TracePricing(UsageBooks& books, const Trace& trace);

  /// The job's run at today's prices. A suspension is taken to have come at its end.
  DetailedRun run_of(const TraceJob& job);

  /// The billing that the trace records, which Slurm cuts to a whole number; 0 if it has none.
  [[nodiscard]] double recorded_billing(const TraceJob& job) const;

  /// The billing under a rebuild's prices; nothing if they lack the job's partition.
  [[nodiscard]] std::optional<double> billing_under(const UsageEntry::Prices& prices,
                                                    const TraceJob& job) const;

  /// Charges a stretch of it to one ledger of these books; the main one has no name.
  void charge(UsageBooks& books, const std::string& ledger, const DetailedRun& each, Time from,
              Time to);

  Holder holder_of(const TraceJob& job);

  /// What had to be assumed so far.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  Holder look_up(const std::string& user, const std::string& account, const std::string& partition);

  UsageBooks& books_;
  const Trace& trace_;
  Pricer pricer_;
  std::vector<std::vector<std::uint64_t>> counts_;  // the trace's resources, in the cluster's TRES
  std::vector<const Partition*> partitions_;        // these two by the trace's positions
  std::vector<const Qos*> qos_;
  std::map<std::tuple<std::string, std::string, std::string>, std::uint32_t> by_name_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, Holder> by_position_;
  std::map<std::string, std::set<std::string>> assumed_;  // and of which names
};

/// Charges a stretch of time to a named ledger's book for a partition, in each period that it
/// meets.
void charge_named(NamedLedger& ledger, const std::string& partition, const Rate& rate, Time from,
                  Time to, Time now);

/// Takes all usage out of a ledger's books. They count from where they did.
void empty_books(UsageBooks& books, const std::string& ledger);

/// The same books with no usage, no marks and no log, so that copies of them cost little.
UsageBooks blank_books(UsageBooks books);

/// Takes what `fed`, a copy of `blank`, was charged out of `books`, down to 0 at most.
Result<void> take_back(UsageBooks& books, UsageBooks blank, UsageBooks fed);

UsageEntry::Prices prices_of(const Context& context, Time until);

/// "" for the main one, and then the policy's.
std::vector<std::string> ledger_names(const UsageBooks& books);

/// What the reader left out of a trace, but for jobs that never ran or run still.
std::vector<std::string> trace_warnings(const Trace& trace);

}  // namespace priority
