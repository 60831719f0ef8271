// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "control/run_minutes.h"
#include "plugin/slurm/compat.h"

// Slurm's counters behind GrpTRESRunMins and its kin. All need the association and QOS write
// locks.
namespace priority::plugin {

/// For an association that has no job running.
void clear_run_minutes(slurmdb_assoc_rec_t& idle);

/// Stores what RunMinutes::plan() found, for the QOS and the associations that have jobs running.
void store_run_minutes(RunMinutes& minutes, const Tree& tree,
                       std::span<slurmdb_assoc_rec_t* const> busy);

/// Takes back what is left of a job that ends.
void release_run_minutes(RunMinutes& minutes, const job_record_t& job, const ObservedRun& observed);

/// When a heterogeneous job is submitted, Slurm 26.05 counts each component against the limits on
/// trial, and then reports its end. If this is such a report, undoes the trial and returns true.
bool release_if_on_trial(RunMinutes& minutes, const job_record_t& job, const ObservedRun& observed);

}  // namespace priority::plugin
