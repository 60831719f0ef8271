// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/delivery/past.h"

namespace priority::inline analysis {

/// A job whose start was not recorded is taken to have started at once.
inline Time start_of_run(const TraceJob& job) { return job.start == 0 ? job.eligible : job.start; }

/// The time that a report covers, [from, until), and the steps of its charts.
struct ReportPeriod {
  Time from = 0;
  Time until = 0;
  std::string_view step;  ///< such as `day`
  /// Where each step begins, and the last ends. They follow the local calendar, but the first and
  /// the last are cut to the part of the period in which the trace has jobs.
  std::vector<Time> edges;
  std::vector<std::string> notes;
};

/// An end that is not given is the trace's. Fails if the trace has nothing of that time.
Result<ReportPeriod> choose_period(const SitePast& past, std::optional<Time> from,
                                   std::optional<Time> until);

}  // namespace priority::inline analysis
