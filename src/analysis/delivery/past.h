// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "io/conf/slurm_conf.h"
#include "priority/balances.h"
#include "priority/trace.h"
#include "site/files/site_folder.h"
#include "site/files/site_reader.h"

namespace priority::inline analysis {

/// What a site's jobs did, and its shares. Unlike the inputs of a replay it has no machine, so no
/// job is left out for not fitting one.
struct SitePast {
  std::string name;
  Trace trace;  ///< read with TraceOptions::as_recorded
  Accounting accounting;
  SlurmConf conf;  ///< for billing weights, where the trace recorded no billing
  ShareSource share_source = ShareSource::kAssigned;
  std::shared_ptr<const Table> user_data;  ///< has the shares of a site with no accounts
  site::SiteFolder::Facts facts;
  std::vector<std::string> notes;
  /// From receipts: the ledger that is counted, and by TraceJob::line what each row paid in it.
  std::string ledger;
  struct Payment {
    double rate = 0;  ///< for each second
    bool refunded = false;
    Time run_start = 0;
  };
  std::vector<Payment> payments;
  /// If that ledger keeps grants. A run then counts wholly in the period in which it started.
  std::shared_ptr<const GrantBalances> grants;
  std::string account;  ///< to which it has been cut down, if it has
};

/// Reads the trace, shares and settings that `files` name. Faults in a slurm.conf that they do
/// not name become notes.
Result<SitePast> load_past(const site::SiteFiles& given);

}  // namespace priority::inline analysis
