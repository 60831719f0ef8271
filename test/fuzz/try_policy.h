// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cmath>
#include <cstdlib>

#include "priority/open_runs.h"
#include "priority/snapshot.h"
#include "priority/text.h"

namespace priority {

inline Context make_context(const std::shared_ptr<const Policy>& policy) {
  auto cluster = std::make_shared<Cluster>();
  cluster->tres = policy->tres();
  cluster->cpus = 64;
  cluster->nodes = 2;
  cluster->partitions = {{"short", 2, 1, 3600, {64, 4096}, {1, 0.25}},
                         {"long", 1, 1, kInfinity, {}, {}}};
  cluster->qos = {{1, "high", 10}};
  cluster->normalize();
  auto table = std::make_shared<Table>(std::vector<std::string>{"end_date", "shares"});
  table->add("lab", {2e9, kMissing});
  table->add_text(1, "short lab");
  table->add("ann", {kInfinity, 3});
  const std::vector<Association> associations{{1, kNoParent, "root", "", ""},
                                              {2, 1, "lab", "", ""},
                                              {3, 2, "lab", "ann", ""},
                                              {4, 2, "lab", "bob", "", 0}};
  return {policy,
          cluster,
          std::make_shared<Tree>(associations, policy->parameters().shares),
          {table, table, table, table}};
}

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// The settings are refused with a printable message, or give finite usage and columns.
inline void try_policy(Settings settings) {
  settings.weights.fill(1000000000);
  settings.flags.no_normal_qos = true;
  TresNames tres = default_tres();
  tres.emplace_back("gres/gpu");
  const auto policy = Policy::compile(settings, tres);
  if (!policy) {
    for (const Problem& problem : policy.error()) {
      require(!problem.message.empty() && printable(problem.message) == problem.message);
    }
    return;
  }

  const Context context = make_context(*policy);
  const Cluster& cluster = *context.cluster;
  const std::array<Placement, 2> rows{
      {{&cluster.partitions[0], &cluster.qos[0]}, {&cluster.partitions[1], nullptr}}};
  const std::array<std::uint64_t, 9> counts{4, 2048, 0, 1, 4, 0, 0, 0, 1};
  std::array<Job, 3> jobs;
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    // The last has an association that the tree lacks.
    jobs[i].id = jobs[i].uid = jobs[i].association = i + 3;
    jobs[i].accrue = Time{1000} * i;
    jobs[i].tres = counts;
    jobs[i].placements = rows;
  }
  constexpr Time kNow = 1800000000;
  constexpr Time kStart = kNow - 2 * kDay;
  DetailedRun run{{1,
                   Run::State::kRunning,
                   kStart,
                   kNow,
                   kNow - kStart,
                   0,
                   0,
                   kStart,
                   {{Holder::kAssociation, 3}, 1, 0, 1, 4, {4, 2048}}},
                  {}};
  run.details.partition = "short";
  Books books;
  OpenRuns runs;
  Pricer pricer(context, books);
  books.advance(kStart);
  books.configure(**policy);
  runs.see(books, run.run, run.details);
  runs.settle(books, pricer, kNow);
  Usage usage{{0, 0, 100, 0}, {}, {}};
  usage.named = books.usage(**policy, *context.tree, Holder::kAssociation).named;
  for (const LedgerUsage& parts : usage.named) {
    for (const auto& [partition, part] : parts) {
      for (const double used : part.raw) require(std::isfinite(used) && used >= 0);
    }
  }
  const Snapshot snapshot = prepare(context, usage, jobs, kNow);
  for (const Job& job : jobs) {
    for (const Placement& row : rows) {
      const Score score = snapshot.score(job, row);
      require(score.priority >= 1);
      for (const double column : score.columns) require(std::isfinite(column));
    }
  }
}

}  // namespace priority
