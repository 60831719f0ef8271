// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "io/format.h"
#include "priority/calendar.h"
#include "replay/slurm/model.h"

namespace priority::tune {
namespace {

template <class Trait>
bool jobs_differ_in(const replay::Workload& workload, const Trait& trait) {
  return std::any_of(workload.jobs.begin(), workload.jobs.end(),
                     [&](const auto& job) { return trait(job) != trait(workload.jobs[0]); });
}

// Empty if the column can tell some jobs from others.
std::string_view why_column_is_flat(const replay::Workload& workload, Column column) {
  const Policy& policy = *workload.context.policy;
  const Tree& tree = *workload.context.tree;
  const auto unless = [&](std::string_view reason, const auto& trait) {
    return policy.formula(column) != nullptr || jobs_differ_in(workload, trait) ? "" : reason;
  };
  const auto row = [&](const auto& job) { return workload.placements[job.placement]; };
  switch (column) {
    case kAssoc:
      return unless("every job's association has the same priority",
                    [&](const auto& job) { return tree[tree.find(job.association)].priority; });
    case kFairshare:
      return unless("every job is of one user and account",
                    [](const auto& job) { return job.association; });
    case kJobSize:
      return unless("every job is of one size", [&](const auto& job) {
        const replay::Workload::Shape& shape = workload.shapes[job.requested];
        return std::tuple(shape.amount.cpus, shape.size_nodes,
                          policy.settings().flags.small_relative_to_time ? job.limit : 0);
      });
    case kPartition:
      return unless("every job's partition has the same PriorityJobFactor",
                    [&](const auto& job) { return row(job).partition->job_factor; });
    case kQos:
      return unless("every job's QOS has the same priority",
                    [&](const auto& job) { return row(job).qos->priority; });
    case kAge:
    case kSite:
      break;
  }
  return "";
}

// The half-life acts through usage, and the maximum age through age.
std::string_view why_duration_is_idle(const replay::Workload& workload, const Range& range,
                                      const std::vector<Range>& ranges) {
  const Policy& policy = *workload.context.policy;
  const bool is_half_life = range.key() == "PriorityDecayHalfLife";
  for (std::size_t at = 0; at < kColumns; ++at) {
    const auto column = static_cast<Column>(at);
    const auto varied = [&](const Range& each) { return each.setting == at && each.high > 0; };
    const bool weighs = column == kSite || policy.settings().weights[at] > 0 ||
                        std::any_of(ranges.begin(), ranges.end(), varied);
    if (weighs && why_column_is_flat(workload, column).empty() &&
        policy.needs(column).any(is_half_life ? Need::kUsage | Need::kLedger : Need::kWait)) {
      return "";
    }
  }
  return is_half_life ? "past usage does not tell these jobs apart" : "age has no weight";
}

Time span_of_arrivals(const replay::Workload& workload) {
  const auto [first, last] =
      std::minmax_element(workload.jobs.begin(), workload.jobs.end(),
                          [](const auto& a, const auto& b) { return a.eligible < b.eligible; });
  return last->eligible - std::max(first->eligible, workload.counted_from);
}

}  // namespace

Judged judge_ranges(const replay::Workload& workload, const std::vector<Range>& ranges) {
  // A duration shows its effect only if it runs out a few times.
  constexpr Time kTimesOver = 2;
  const Time span = span_of_arrivals(workload);
  const Time longest = span / kTimesOver / 60 * 60;
  const std::string spanned = format_span(static_cast<double>(span));
  Judged judged;
  for (Range range : ranges) {
    const bool is_weight = range.setting < kWeightedColumns;
    std::string reason(is_weight ? why_column_is_flat(workload, static_cast<Column>(range.setting))
                                 : why_duration_is_idle(workload, range, ranges));
    if (!is_weight && range.low > longest) {
      reason = fmt::format(
          "the trace is too short: the earlier jobs span {}, and to judge {} they "
          "must span twice that",
          spanned, format_duration(range.low));
    }
    if (!reason.empty()) {
      judged.left_alone.push_back({std::string(range.key()), reason});
      continue;
    }
    if (!is_weight && range.high > longest) {
      range.high = longest;
      judged.notes.push_back(
          fmt::format("{} is tried only up to {}, since the earlier jobs span {}", range.key(),
                      format_span(static_cast<double>(longest)), spanned));
    }
    judged.ranges.push_back(range);
  }
  return judged;
}

std::optional<std::string> why_too_idle(const replay::Workload& workload,
                                        const replay::Schedule& schedule) {
  // Up to this, a wait is only the time that the scheduler took to look.
  const Time delay = workload.slurm ? workload.slurm->settings.batch_sched_delay + 1 : 0;
  std::size_t jobs = 0;
  std::size_t waited = 0;
  for (std::uint32_t at = 0; at < workload.jobs.size(); ++at) {
    if (!workload.counts(workload.jobs[at])) continue;
    ++jobs;
    waited += schedule.of(workload, at).wait() > delay ? 1 : 0;
  }
  constexpr std::size_t kOneIn = 100;
  constexpr std::size_t kAlwaysEnough = 100;
  if (waited >= std::clamp<std::size_t>(jobs / kOneIn, 2, kAlwaysEnough)) return std::nullopt;
  return fmt::format("the machine is too idle: {} of the {} earlier jobs had to wait", waited,
                     jobs);
}

}  // namespace priority::tune
