// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/trust.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/format.h"
#include "priority/text.h"
#include "replay/leads.h"

namespace priority::replay {
namespace {

// Waits of a few seconds are the scheduler's own delays, and no percentage of them means much.
constexpr double kTrivialWait = 5;

Match::Grade grade_of(double replayed, double recorded, const Agreement& agreement) {
  const double miss = std::abs(replayed - recorded);
  const bool off_by_seconds = agreement.mean_absolute_error <= kTrivialWait;
  const auto within = [&](double part, double correlation) {
    return miss <= part * recorded && (agreement.correlation >= correlation || off_by_seconds);
  };
  if (within(0.15, 0.7)) return Match::Grade::kClose;
  if (within(0.35, 0.5)) return Match::Grade::kRough;
  return off_by_seconds ? Match::Grade::kInconclusive : Match::Grade::kPoor;
}

std::string_view advice_for(Match::Grade grade) {
  switch (grade) {
    case Match::Grade::kClose:
      return "That is a close match.";
    case Match::Grade::kRough:
      return "That is a rough match: trust the direction of a change more than its size.";
    case Match::Grade::kInconclusive:
      return "That is inconclusive: these waits are hardly longer than the scheduler's own delays, "
             "so they cannot show whether the replay is right.";
    case Match::Grade::kPoor:
      return "That is a poor match, so do not change a policy on this replay alone. Was this "
             "policy in force, on these nodes and with these limits?";
  }
  return "";
}

template <class Group, class Name>
std::vector<WaitChange> changes_among(std::vector<Group> Metrics::*groups, const Name& name_of,
                                      const Averaged<Metrics>& base, const Averaged<Metrics>& other,
                                      std::size_t runs) {
  const auto wait_of = [&](const Averaged<Metrics>& metrics, std::size_t at) {
    return Averaged<double>{(metrics.mean.*groups)[at].summary.mean_wait,
                            (metrics.spread.*groups)[at].summary.mean_wait};
  };
  std::map<std::string, Averaged<double>> later;
  for (std::size_t at = 0; at < (other.mean.*groups).size(); ++at) {
    later.emplace(name_of((other.mean.*groups)[at]), wait_of(other, at));
  }
  std::vector<WaitChange> changes;
  for (std::size_t at = 0; at < (base.mean.*groups).size(); ++at) {
    const Group& group = (base.mean.*groups)[at];
    const Averaged<double> before = wait_of(base, at);
    const auto after = later.find(name_of(group));
    if (after == later.end()) continue;
    changes.push_back({after->first, group.summary.jobs, before.mean, after->second.mean,
                       differ_beyond_noise(before, after->second, runs)});
  }
  return changes;
}

template <class Group, class Name>
std::vector<WaitChange> changes_among(std::vector<Group> Metrics::*groups, const Name& name_of,
                                      const ReplayOutcome& base, const ReplayOutcome& other) {
  const std::size_t runs = std::min(base.runs, other.runs);
  auto changes = changes_among(groups, name_of, base.metrics, other.metrics, runs);
  for (const auto& [before, after] : on_resized(base, other)) {
    std::map<std::string, double> again;
    for (WaitChange& each : changes_among(groups, name_of, before, after, runs)) {
      again.emplace(std::move(each.name), each.after - each.before);
    }
    for (WaitChange& each : changes) {
      if (!each.beyond_spread || holds_again(each.after - each.before, again[each.name])) continue;
      each.beyond_spread = false;
      each.only_here = true;
    }
  }
  return changes;
}

std::vector<WaitChange> losers_among(std::vector<WaitChange> changes) {
  std::erase_if(changes, [](const WaitChange& each) { return each.after <= each.before; });
  std::stable_sort(changes.begin(), changes.end(), [](const WaitChange& a, const WaitChange& b) {
    return a.after - a.before > b.after - b.before;
  });
  return changes;
}

// `doubtful` gets those whose loss is greater than any that holds on the resized machines.
void name_losers(const std::vector<WaitChange>& losers, std::string_view kind,
                 std::vector<std::string>& named, std::vector<std::string>& doubtful) {
  constexpr std::size_t kMostNamed = 3;
  std::size_t left = kMostNamed;
  std::size_t doubtful_left = kMostNamed;
  for (const WaitChange& each : losers) {
    const bool worth_naming =
        each.beyond_spread || (each.only_here && left == kMostNamed && doubtful_left > 0);
    if (!worth_naming || each.after - each.before < 1) continue;
    (each.only_here ? doubtful : named)
        .push_back(fmt::format(
            "{} {} ({}), from {} to {}{}", kind, printable(each.name), count_of(each.jobs, "job"),
            format_span(each.before), format_span(each.after),
            each.before > kTrivialWait
                ? fmt::format(" ({:+.0f}%)", 100 * (each.after / each.before - 1))
                : ""));
    --(each.only_here ? doubtful_left : left);
    if (left == 0) break;
  }
}

}  // namespace

std::string_view Match::grade_name() const {
  constexpr std::array<std::string_view, 4> kNames{"close", "rough", "inconclusive", "poor"};
  return kNames.at(static_cast<std::size_t>(grade));
}

std::optional<Match> match_with_record(const ReplayOutcome& outcome) {
  if (!outcome.recorded) return std::nullopt;
  const double recorded = outcome.recorded->overall.mean_wait;
  const double replayed = outcome.metrics.mean.overall.mean_wait;
  const Agreement& agreement = outcome.agreement.mean;
  const Match::Grade grade = grade_of(replayed, recorded, agreement);
  std::vector<std::string> advice{std::string(advice_for(grade))};
  if (grade == Match::Grade::kRough || grade == Match::Grade::kPoor) {
    std::ranges::move(leads_in_record(*outcome.workload), std::back_inserter(advice));
  }
  return Match{
      &outcome, &*outcome.recorded, grade,
      fmt::format(
          "Match with what happened: under {} the replay's mean wait is {}, against a recorded "
          "{}{}. A job's wait is off by {} on average{}. {}",
          outcome.name, format_span(replayed), format_span(recorded),
          recorded > kTrivialWait ? fmt::format(" ({:+.0f}%)", 100 * (replayed / recorded - 1))
                                  : "",
          format_span(agreement.mean_absolute_error),
          std::isnan(agreement.correlation)
              ? ""
              : fmt::format(", and the waits' correlation is {:.2f}", agreement.correlation),
          join(advice, " "))};
}

std::string why_no_match(const ReplayOutcome& outcome) {
  return outcome.recorded
             ? "No policy here is known to be the site's own, so the replay was not checked "
               "against what happened. To check it, give the site's slurm.conf as the first --conf."
             : "The trace has no start times, so the replay cannot be checked against what "
               "happened.";
}

std::size_t warm_up_jobs(const Workload& workload) {
  return std::count_if(workload.jobs.begin(), workload.jobs.end(),
                       [&](const auto& job) { return !job.unfinished && !workload.counts(job); });
}

std::string describe_warm_up(const Workload& workload) {
  return fmt::format("The warm-up, left out of the figures, has the {} from before {}.{}",
                     count_of(warm_up_jobs(workload), "job"), format_time(workload.counted_from),
                     workload.slurm ? " The replay begins then, with the jobs that were really "
                                      "running and waiting."
                                    : "");
}

std::vector<std::pair<const Averaged<Metrics>&, const Averaged<Metrics>&>> on_resized(
    const ReplayOutcome& base, const ReplayOutcome& other) {
  std::vector<std::pair<const Averaged<Metrics>&, const Averaged<Metrics>&>> both;
  for (std::size_t at = 0; at < base.resized.size(); ++at) {
    if (!base.resized[at] || !other.resized[at]) continue;
    both.emplace_back(*base.resized[at], *other.resized[at]);
  }
  return both;
}

bool really_differs(const ReplayOutcome& base, const ReplayOutcome& other,
                    double Summary::*figure) {
  const Averaged<double> before = base.figure(figure);
  const Averaged<double> after = other.figure(figure);
  if (!differ_beyond_noise(before, after, std::min(base.runs, other.runs))) return false;
  return std::ranges::all_of(on_resized(base, other), [&](const auto& each) {
    return holds_again(after.mean - before.mean,
                       each.second.mean.overall.*figure - each.first.mean.overall.*figure);
  });
}

std::string describe_difference(const ReplayOutcome& base, const ReplayOutcome& other) {
  constexpr std::array<std::pair<std::string_view, double Summary::*>, 4> kTold{{
      {"mean wait", &Summary::mean_wait},
      {"95th percentile", &Summary::p95_wait},
      {"worst wait", &Summary::max_wait},
      {"slowdown", &Summary::mean_bounded_slowdown},
  }};
  const std::size_t runs = std::min(base.runs, other.runs);
  std::vector<std::string> changed;
  std::vector<std::string> same;
  std::vector<std::string> fragile;
  for (const auto& [name, figure] : kTold) {
    const Averaged<double> before = base.figure(figure);
    const Averaged<double> after = other.figure(figure);
    if (!really_differs(base, other, figure)) {
      (differ_beyond_noise(before, after, runs) ? fragile : same).emplace_back(name);
      continue;
    }
    const bool is_time = figure != &Summary::mean_bounded_slowdown;
    const auto text = [&](double value) {
      return is_time ? format_span(value) : fmt::format("{:.2f}", value);
    };
    changed.push_back(fmt::format("the {} {} from {} to {}", name,
                                  after.mean > before.mean ? "rises" : "falls", text(before.mean),
                                  text(after.mean)));
  }
  std::string text = fmt::format("{} against {}: ", other.name, base.name);
  const char* none = runs > 1 ? "no difference beyond the spread in " : "no difference in ";
  const bool may_be_chance = runs == 1 && !changed.empty();
  if (!same.empty()) changed.push_back(none + join(same));
  if (!fragile.empty()) {
    changed.push_back(fmt::format("no difference that holds on {} in {}", kResized, join(fragile)));
  }
  return text + join(changed, "; ") +
         (may_be_chance ? ". A single replay has no spread, so this may be chance." : ".");
}

std::string describe_losers(const ReplayOutcome& base, const ReplayOutcome& other) {
  std::vector<std::string> named;
  std::vector<std::string> doubtful;
  name_losers(which_sizes_lose(base, other), "jobs with a CPU count of", named, doubtful);
  name_losers(who_loses(base, other), base.workload->has_accounts ? "the account" : "the user",
              named, doubtful);
  std::vector<std::string> said;
  if (!named.empty()) {
    said.push_back(fmt::format("The mean wait rises {}for {}.", doubtful.empty() ? "most " : "",
                               join(named, "; ")));
  }
  if (!doubtful.empty()) {
    said.push_back(fmt::format("On this machine, but not on {}, the mean wait rises most for {}.",
                               kResized, join(doubtful, "; ")));
  }
  return join(said, " ");
}

std::vector<WaitChange> changes_by_account(const ReplayOutcome& base, const ReplayOutcome& other) {
  const auto key = [](const AccountSummary& account) { return account.name; };
  return changes_among(&Metrics::accounts, key, base, other);
}

std::vector<WaitChange> changes_by_size(const ReplayOutcome& base, const ReplayOutcome& other) {
  const auto key = [](const SizeSummary& size) { return size.name(); };
  return changes_among(&Metrics::sizes, key, base, other);
}

std::vector<WaitChange> who_loses(const ReplayOutcome& base, const ReplayOutcome& other) {
  return losers_among(changes_by_account(base, other));
}

std::vector<WaitChange> which_sizes_lose(const ReplayOutcome& base, const ReplayOutcome& other) {
  return losers_among(changes_by_size(base, other));
}

}  // namespace priority::replay
