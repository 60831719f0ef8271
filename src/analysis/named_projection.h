// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "analysis/live_comparison.h"

namespace priority {

/// The named ledgers' part of a Projection. Copy it to branch.
class NamedProjection {
 public:
  /// Does nothing if the ledgers are out of sight.
  NamedProjection(const LiveComparison& comparison, const Setup& setup);

  /// Each job goes on until its end, at `load` times its price.
  struct Continued {
    const LiveJob* job;
    Rate rate;
    double load;
    Time end;
  };
  void add_jobs(const std::vector<Continued>& jobs);

  /// These positions run for ever, at `load` times the rate that holds their usage where it is.
  void add_steady(const std::vector<std::uint32_t>& positions, double load);

  /// For Usage::named. Times must not go back.
  std::vector<LedgerUsage> advance(Time time);

 private:
  DetailedRun& add_run(Holder holder, Time end);

  const LiveView* view_;
  const Setup* setup_;
  Holder::Kind kind_;
  bool active_;
  NamedLedgers ledgers_;
  std::vector<DetailedRun> runs_;
  std::vector<Time> ends_;
};

}  // namespace priority
