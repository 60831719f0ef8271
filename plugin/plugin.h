// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "plugin/scoring/scoring.h"
#include "plugin/scoring/sprio_reply.h"
#include "plugin/usage/accounting.h"
#include "plugin/worker.h"

namespace priority::plugin {

/// Everything that lives from init() to fini() inside slurmctld.
class Plugin {
 public:
  /// Reads slurm.conf's settings and the policy file. If they are wrong at a `cold_start`, ends
  /// slurmctld.
  static std::shared_ptr<Plugin> create(bool cold_start);

  Plugin(const Configuration& configuration, PolicySource policy_source, PolicyKeeper policies);

  void start() { worker_.start(); }
  /// Joins the worker and saves. Entry points may still be called, and have no lasting effect.
  void stop();

  std::uint32_t set(job_record_t& job);
  void end_job(job_record_t& job);
  /// `counters_cleared`: slurm.conf was read again; otherwise only the debug settings changed.
  void reconfigure(bool counters_cleared);
  /// sshare or the scheduler has met an association that has no shares worked out yet.
  void set_association_usage(slurmdb_assoc_rec_t& association);

  /// These two come through the companion.
  bool may_start(job_record_t& job);
  void started(const job_record_t& job) { gate_.note_start(job); }

  SlurmList* sprio(const SprioFilter& filter, uid_t uid) {
    return sprio_reply(scoring_, jobs_, filter, uid);
  }

 private:
  const bool has_site_factor_;
  Gate gate_;
  Scoring scoring_;
  StateStore store_;
  Accounting accounting_;
  JobIndex jobs_;
  Worker worker_;
};

}  // namespace priority::plugin
