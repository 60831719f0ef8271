// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "control/run_minutes.h"
#include "plugin/slurm/compat.h"

// Slurm's counters behind GrpTRESRunMins and its kin. Both need the association and QOS write
// locks.
namespace priority::plugin {

/// Stores what RunMinutes::plan() found.
void store_run_minutes(RunMinutes& minutes, const Tree& tree);

/// Takes back what is left of a job that ends.
void release_run_minutes(RunMinutes& minutes, const job_record_t& job, const ObservedRun& observed);

/// When a heterogeneous job is submitted, Slurm 26.05 counts each component against the limits on
/// trial, and then reports its end. If this is such a report, undoes the trial and returns true.
bool release_if_on_trial(RunMinutes& minutes, const job_record_t& job, const ObservedRun& observed);

}  // namespace priority::plugin
