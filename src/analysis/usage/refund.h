// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/usage/books.h"
#include "priority/trace.h"

namespace priority {

/// Every run of these jobs, through sacct. An error if one has none that has ended.
Result<Trace> jobs_from_slurmdbd(const std::vector<std::string>& jobs);

/// Takes back what is left of each run of these jobs, from every counter of every ledger. A job is
/// named as sacct names it; an array or a heterogeneous job stands for all its parts. With no
/// names, it is all the trace's jobs.
Result<UsageChange> refund_jobs(const UsageBooks& books, const Trace& trace,
                                const std::vector<std::string>& jobs);

}  // namespace priority
