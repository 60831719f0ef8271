// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <vector>

#include "priority/ledger.h"
#include "priority/named_ledgers.h"
#include "replay/workload.h"

namespace priority::replay {

/// Charges running jobs to the core's ledger.
///
/// Usage is linear in the rate, so all the jobs of one payer count as one run that is resized when
/// one of them starts or ends. A recalculation then costs a sighting for each payer, not each job.
/// Named ledgers price each job by itself, so they do see each.
class Meter {
 public:
  /// At `begin` the ledger holds Workload::usage_held.
  Meter(const Workload& workload, const Context& context, Time begin);

  /// `job` is in the workload's list.
  void start(const Workload::Entry& job, Time now, std::uint32_t restarts = 0);
  void finish(const Workload::Entry& job, Time now);

  /// `now` is not before any earlier call's.
  Usage usage_at(Time now);

 private:
  struct Account {
    Run run;
    int jobs = 0;
    std::size_t sighting = kNoIndex;  // its latest in `sightings_`
  };

  void resize(const Workload::Entry& job, int change, Time now);
  void sight(Account& account, Time now);

  [[nodiscard]] bool has_named() const { return !context_.policy->parameters().ledgers.empty(); }
  [[nodiscard]] std::uint32_t id_of(const Workload::Entry& job) const {
    return static_cast<std::uint32_t>(&job - workload_.jobs.data()) + 1;
  }
  std::vector<LedgerUsage> named_usage_at(Time now);

  const Workload& workload_;
  Context context_;
  NamedLedgers named_;
  std::map<std::uint32_t, DetailedRun> running_;  // for those, by job id
  std::vector<DetailedRun> ended_;
  Ledger ledger_;
  std::vector<Account> accounts_;  // by payer
  std::vector<Run> sightings_;     // the first `count_`; the rest keep their memory
  std::size_t count_ = 0;
};

}  // namespace priority::replay
