// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "priority/ledger.h"
#include "replay/workload.h"

namespace priority {

/// Charges running jobs to the core's ledger.
///
/// Usage is linear in the rate, so all the jobs of one payer count as one run that is resized when
/// one of them starts or ends. A recalculation then costs a sighting for each payer, not each job.
class Meter {
 public:
  /// At `begin` the ledger holds Workload::usage_held.
  Meter(const Workload& workload, const Policy& policy, Time begin);

  void start(const Workload::Entry& job, Time now) { resize(job, 1, now); }
  void finish(const Workload::Entry& job, Time now) { resize(job, -1, now); }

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

  const Workload& workload_;
  Ledger ledger_;
  std::vector<Account> accounts_;  // by payer
  std::vector<Run> sightings_;     // the first `count_`; the rest keep their memory
  std::size_t count_ = 0;
};

}  // namespace priority
