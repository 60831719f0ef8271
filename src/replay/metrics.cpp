// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/metrics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "core/statistics.h"
#include "replay/fairness.h"

namespace priority::replay {
namespace {

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

struct Sample {
  std::vector<double> waits;
  double slowdowns = 0;
  double cpu_seconds = 0;
  Time begin = std::numeric_limits<Time>::max();
  Time end = 0;

  void add(const JobTimeline& timeline, std::int64_t cpus) {
    waits.push_back(static_cast<double>(timeline.wait()));
    slowdowns += bounded_slowdown(timeline);
    cpu_seconds += static_cast<double>(cpus) * (timeline.run + timeline.lost);
    begin = std::min(begin, timeline.eligible);
    end = std::max(end, timeline.end);
  }

  [[nodiscard]] double capacity(const Workload& workload) const {
    return static_cast<double>(workload.machine.total.cpus) * static_cast<double>(end - begin);
  }

  Summary summarize(double available) {
    return {waits.size(),
            mean(waits),
            quantile(waits, 0.5),
            quantile(waits, 0.95),
            *std::max_element(waits.begin(), waits.end()),
            slowdowns / static_cast<double>(waits.size()),
            available > 0 ? cpu_seconds / available : 0};
  }
};

// What the jobs outside the period used of [begin, end).
double cpu_seconds_of_others(const Workload& workload, const Schedule& schedule,
                             const Period& period, Time begin, Time end) {
  double sum = 0;
  for (std::uint32_t at = 0; at < workload.jobs.size(); ++at) {
    const Workload::Entry& job = workload.jobs[at];
    if (schedule.starts[at] == 0 || period.takes(workload, job)) continue;
    const JobTimeline timeline = schedule.of(workload, at);
    const Time inside = std::min(end, timeline.end) - std::max(begin, timeline.end - timeline.run);
    sum += static_cast<double>(workload.need(job).cpus) *
           static_cast<double>(std::max<Time>(inside, 0));
  }
  return sum;
}

double pearson(const std::vector<double>& a, const std::vector<double>& b) {
  const double mean_a = mean(a);
  const double mean_b = mean(b);
  double ab = 0, aa = 0, bb = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    ab += (a[i] - mean_a) * (b[i] - mean_b);
    aa += (a[i] - mean_a) * (a[i] - mean_a);
    bb += (b[i] - mean_b) * (b[i] - mean_b);
  }
  return aa > 0 && bb > 0 ? ab / std::sqrt(aa * bb) : kMissing;
}

}  // namespace

const AccountSummary* Metrics::account(std::string_view name) const {
  const auto found = std::find_if(accounts.begin(), accounts.end(),
                                  [&](const AccountSummary& each) { return each.name == name; });
  return found == accounts.end() ? nullptr : &*found;
}

double bounded_slowdown(const JobTimeline& timeline) {
  constexpr std::uint32_t kShortestRun = 10;
  return std::max(1.0, static_cast<double>(timeline.end - timeline.eligible) /
                           std::max(timeline.run, kShortestRun));
}

std::uint32_t reported_under(const Workload& workload, const Workload::Entry& job) {
  const Tree& tree = *workload.context.tree;
  const std::uint32_t at = tree.find(job.association);
  return workload.has_accounts ? tree.account_of(at) : at;
}

Metrics measure(const Workload& workload, const Schedule& schedule, const Period& period) {
  const Tree& tree = *workload.context.tree;
  Metrics result;
  result.fairness = measure_fairness(workload, schedule, period);
  Sample all;
  std::vector<Sample> accounts(tree.size());
  std::map<std::int64_t, Sample> sizes;
  std::vector<double> billed(tree.size());
  for (std::uint32_t i = 0; i < workload.jobs.size(); ++i) {
    const Workload::Entry& job = workload.jobs[i];
    if (schedule.starts[i] == 0 || !period.takes(workload, job)) continue;
    const JobTimeline timeline = schedule.of(workload, i);
    const std::int64_t cpus = workload.need(job).cpus;
    const std::uint32_t at = reported_under(workload, job);
    all.add(timeline, cpus);
    accounts[at].add(timeline, cpus);
    sizes[top_of_size_class(cpus)].add(timeline, cpus);
    billed[at] += workload.billing(job) * workload.payers[job.payer].usage_factor *
                  (timeline.run + timeline.lost);
    result.preemptions += timeline.preemptions;
  }
  if (all.waits.empty()) return result;

  const double capacity = all.capacity(workload);
  all.cpu_seconds += cpu_seconds_of_others(workload, schedule, period, all.begin, all.end);
  result.overall = all.summarize(capacity);
  result.begin = all.begin;
  result.end = all.end;
  const std::vector<double> totals = subtree_totals(tree, billed);
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    if (accounts[at].waits.empty()) continue;
    result.accounts.push_back({workload.has_accounts ? tree[at].account : tree[at].user, at,
                               accounts[at].summarize(capacity),
                               totals[0] > 0 ? totals[at] / totals[0] : 0,
                               tree.node(at).cluster_shares});
    result.worst_account_wait =
        std::max(result.worst_account_wait, result.accounts.back().summary.mean_wait);
  }
  std::stable_sort(result.accounts.begin(), result.accounts.end(),
                   [](const auto& a, const auto& b) { return a.usage > b.usage; });
  for (auto& [top, sample] : sizes) {
    result.sizes.push_back({top / 4 + 1, top, sample.summarize(capacity)});
  }
  return result;
}

Agreement compare_with_record(const Workload& workload, const Schedule& schedule,
                              const Schedule& record, const Period& period) {
  std::vector<double> recorded;
  std::vector<double> replayed;
  for (std::uint32_t at = 0; at < workload.jobs.size(); ++at) {
    if (record.starts[at] == 0 || !period.takes(workload, workload.jobs[at])) continue;
    recorded.push_back(static_cast<double>(record.of(workload, at).wait()));
    replayed.push_back(static_cast<double>(schedule.of(workload, at).wait()));
  }
  const double correlation = pearson(recorded, replayed);
  std::vector<double>& errors = replayed;
  for (std::size_t i = 0; i < errors.size(); ++i) errors[i] = std::abs(errors[i] - recorded[i]);
  return {mean(errors), quantile(errors, 0.5), correlation};
}

}  // namespace priority::replay
