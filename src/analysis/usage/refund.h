// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/usage/books.h"

namespace priority::inline analysis {

/// Takes back what is left of each run of these jobs, from every counter that it fed. A job is
/// named as sacct names it, and an array or a heterogeneous job stands for all its parts. An id
/// means the latest job that had it, of those submitted before `before`.
Result<UsageChange> refund_jobs(UsageBooks& books, const std::vector<std::string>& jobs,
                                std::optional<Time> before);

}  // namespace priority::inline analysis
