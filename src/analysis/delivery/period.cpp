// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/delivery/period.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/format.h"
#include "priority/calendar.h"

namespace priority::inline analysis {
namespace {

struct ChartStep {
  std::string_view name;
  Time length;                                // about
  ResetPeriod calendar = ResetPeriod::kNone;  // else it is counted from midnight

  [[nodiscard]] Time next_edge(Time after) const {
    if (const auto begun = period_start(calendar, after)) {
      return period_start(calendar, *begun + length * 3 / 2).value_or(after + length);
    }
    return after + length - (after - midnight(after)) % length;
  }
};

constexpr std::array<ChartStep, 8> kChartSteps{{
    {"minute", 60},
    {"10 minutes", 600},
    {"hour", 3600},
    {"6 hours", 21600},
    {"day", kDay, ResetPeriod::kDaily},
    {"week", 7 * kDay, ResetPeriod::kWeekly},
    {"month", 30 * kDay, ResetPeriod::kMonthly},
    {"year", 365 * kDay, ResetPeriod::kYearly},
}};

void divide_into_steps(Time begin, Time end, ReportPeriod& period) {
  constexpr Time kMostSteps = 62;
  const ChartStep& step =
      *std::find_if(kChartSteps.begin(), kChartSteps.end() - 1,
                    [&](const ChartStep& each) { return end - begin <= each.length * kMostSteps; });
  period.step = step.name;
  for (Time edge = begin; edge < end; edge = step.next_edge(edge)) period.edges.push_back(edge);
  period.edges.push_back(end);
}

}  // namespace

Result<ReportPeriod> choose_period(const SitePast& past, std::optional<Time> from,
                                   std::optional<Time> until) {
  Time first = INT64_MAX;
  Time last = 0;
  for (const auto* list : {&past.trace.jobs, &past.trace.running}) {
    for (const TraceJob& job : *list) {
      first = std::min(first, start_of_run(job));
      last = std::max(last, start_of_run(job) + std::max(job.run + job.paused, 1U));
    }
  }
  // A collection has jobs that reach outside the time for which it has them all.
  const site::SiteFolder::Facts& facts = past.facts;
  const bool collected = facts.from != 0 && facts.until != 0;
  ReportPeriod period;
  period.from = from.value_or(collected ? std::max(first, facts.from) : first);
  period.until = until.value_or(collected ? std::min(last, facts.until) : last);
  const Time begin = std::max(period.from, first);
  const Time end = std::min(period.until, last);
  if (begin >= end) {
    return failure(
        fmt::format("no job ran in that period: those on record ran from {} to {}{}",
                    format_time(first), format_time(last),
                    from || !collected ? "" : ", before the record is complete; see --from"));
  }
  divide_into_steps(begin, end, period);
  if (collected ? period.from < facts.from || period.until > facts.until
                : period.from < first - kDay || period.until > last + kDay) {
    period.notes.push_back(fmt::format(
        "the trace covers only {} to {}, which is not all the period",
        format_time(collected ? facts.from : first), format_time(collected ? facts.until : last)));
  }
  return period;
}

}  // namespace priority::inline analysis
