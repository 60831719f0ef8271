// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "control/observed_run.h"
#include "control/state_store.h"
#include "priority/ledger.h"

namespace priority {

/// Where accounting picks up after a start. docs/state-file.md gives the reasons.
struct Recovery {
  enum class Source : std::uint8_t {
    kSlurm,          ///< Slurm's counters, with no record of ours of what they include
    kSlurmAndMarks,  ///< Slurm's counters, which match the ledger's marks
    kLedger,         ///< the ledger's copy of the counters, which is newer than Slurm's
  };

  Source source = Source::kSlurm;
  LedgerState ledger;
  Time since = 0;  ///< up to when a run without a mark was charged

  /// Chooses, and logs what it chose.
  static Recovery from(FoundState found, bool with_database, Environment& environment);

  /// Marks what was charged already of a run that the first sweep found.
  void account_for(const ObservedRun& sighting, Ledger& target) const;
};

}  // namespace priority
