// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/delivery/period.h"
#include "analysis/delivery/recipients.h"

// What `spolicy report` works out: shares against what was really delivered, and real waits.
namespace priority::inline analysis {

struct DeliveryQuestion {
  std::optional<Time> from{};
  std::optional<Time> until{};
  std::optional<ReportBy> by{};  ///< by default accounts, or users where there are none
  std::string tres = "billing";
  bool with_history = false;
};

/// Of the jobs that first started in the period: the seconds since each became eligible.
struct RealWaits {
  std::size_t started = 0;
  double mean = kMissing;
  double median = kMissing;
  double p95 = kMissing;
};

/// An account's figures include those of the accounts below it.
struct DeliveryRow {
  std::string name;
  std::string parent;  ///< empty at the top
  std::size_t depth = 0;
  std::size_t jobs = 0;       ///< that ran in the period, if only in part
  double hours = 0;           ///< of the TRES, inside the period
  double refunded = 0;        ///< hours that were given back, and are not among those
  double granted = kMissing;  ///< by its own grants that were in force at any time in the period
  double usage = 0;           ///< its part of all hours
  double shares = kMissing;   ///< its part of the cluster, if it has one
  RealWaits waits;
  std::vector<double> history;  ///< the hours in each step; empty if none, or not asked for
};

struct WaitsOfSize {
  std::int64_t min_cpus = 0;
  std::int64_t max_cpus = 0;
  RealWaits waits;
};

/// A grant that was in force at some time in the period, as `spolicy balance` has it.
struct DeliveredGrant {
  std::string account;
  std::string user;
  GrantPeriod grant;
};

struct Delivery {
  std::string ledger;  ///< empty unless the hours are those paid in one
  std::vector<DeliveredGrant> grants;
  std::string trace_name;
  ReportBy by = ReportBy::kAccount;
  std::string tres;
  ReportPeriod period;
  bool shares_assumed = false;
  DeliveryRow total;
  std::vector<DeliveryRow> rows;   ///< the heaviest first, each followed by its sub-accounts
  std::vector<WaitsOfSize> sizes;  ///< the smallest first
  std::vector<std::string> notes;  ///< what a reader must know to trust the figures
};

Result<Delivery> measure_delivery(const SitePast& past, const DeliveryQuestion& question);

}  // namespace priority::inline analysis
