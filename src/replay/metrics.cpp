// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/metrics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

namespace priority {
namespace {

// Between the two nearest values, as spreadsheets do it.
double quantile(std::vector<double>& values, double fraction) {
  const double rank = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(values.begin(), below, values.end());
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), rank - std::floor(rank));
}

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

struct Sample {
  std::vector<double> waits;
  double slowdowns = 0;
  double cpu_seconds = 0;
  Time begin = std::numeric_limits<Time>::max();
  Time end = 0;

  void add(const Workload& workload, const Workload::Entry& job, Time start) {
    waits.push_back(static_cast<double>(start - job.eligible));
    slowdowns += bounded_slowdown(start - job.eligible, job.run);
    cpu_seconds += static_cast<double>(workload.need(job).cpus) * job.run;
    begin = std::min(begin, job.eligible);
    end = std::max(end, start + job.run);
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

// The classes are 1, 2-4, 5-16, 17-64 and so on.
std::int64_t top_of_size_class(std::int64_t cpus) {
  const auto bits = static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(cpus - 1)));
  return std::int64_t{1} << (bits + bits % 2);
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

double bounded_slowdown(Time wait, Time run) {
  constexpr Time kShortestRun = 10;
  return std::max(
      1.0, static_cast<double>(wait + run) / static_cast<double>(std::max(run, kShortestRun)));
}

std::uint32_t reported_under(const Workload& workload, const Workload::Entry& job) {
  const Tree& tree = *workload.context.tree;
  const std::uint32_t at = tree.find(job.association);
  return workload.has_accounts ? tree.account_of(at) : at;
}

Metrics measure(const Workload& workload, const Schedule& schedule) {
  if (workload.jobs.empty()) return {};
  const Tree& tree = *workload.context.tree;
  Sample all;
  std::vector<Sample> accounts(tree.size());
  std::map<std::int64_t, Sample> sizes;
  std::vector<double> billed(tree.size());
  for (std::size_t i = 0; i < schedule.size(); ++i) {
    const Workload::Entry& job = workload.jobs[i];
    const std::uint32_t at = reported_under(workload, job);
    all.add(workload, job, schedule[i]);
    accounts[at].add(workload, job, schedule[i]);
    sizes[top_of_size_class(workload.need(job).cpus)].add(workload, job, schedule[i]);
    billed[at] += workload.billing(job) * workload.payers[job.payer].usage_factor * job.run;
  }

  const double capacity = all.capacity(workload);
  Metrics result{all.summarize(capacity), all.begin, all.end, 0, {}, {}};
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

std::optional<Agreement> compare_with_record(const Trace& trace, const Workload& workload,
                                             const Schedule& schedule) {
  Sample recorded;
  std::vector<double> simulated;
  std::vector<double> errors;
  for (std::size_t i = 0; i < schedule.size(); ++i) {
    const Workload::Entry& job = workload.jobs[i];
    const Time start = trace.jobs[job.source].start;
    if (start == 0) continue;
    recorded.add(workload, job, start);
    simulated.push_back(static_cast<double>(schedule[i] - job.eligible));
    errors.push_back(std::abs(static_cast<double>(schedule[i] - start)));
  }
  if (errors.empty()) return std::nullopt;
  const double correlation = pearson(recorded.waits, simulated);  // while they are still in order
  return Agreement{recorded.summarize(recorded.capacity(workload)), mean(errors),
                   quantile(errors, 0.5), correlation};
}

}  // namespace priority
