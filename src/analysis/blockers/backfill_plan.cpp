// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/backfill_plan.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/blockers/node_fit.h"
#include "io/conf/syntax.h"

namespace priority::inline analysis {
namespace {

// The queue has an order for each partition, and backfill one for all.
std::vector<std::uint32_t> merged_order(const LiveView& view, const RankedQueue& queue) {
  std::vector<std::uint32_t> order = queue.order();
  for (auto begin = order.begin(); begin != order.end();) {
    const std::uint32_t partition = view.rows[*begin].partition;
    const auto end = std::find_if(begin, order.end(), [&](std::uint32_t row) {
      return view.rows[row].partition != partition;
    });
    std::inplace_merge(order.begin(), begin, end,
                       [&](std::uint32_t a, std::uint32_t b) { return queue.compare(a, b).first; });
    begin = end;
  }
  return order;
}

}  // namespace

BackfillPlan::BackfillPlan(const LiveView& view, const RankedQueue& queue,
                           const BlockerFinder& blockers, const site::SchedulerSettings& settings)
    : view_(view),
      settings_(settings),
      places_(view.rows.size()),
      reached_(view.rows.size()),
      claims_(view.nodes.size()) {
  const std::vector<std::uint32_t> order = merged_order(view, queue);
  for (std::uint32_t place = 0; place < order.size(); ++place) places_[order[place]] = place;
  find_reached(order, blockers);
  if (settings.backfills) add_claims(order, blockers.nodes());
}

void BackfillPlan::find_reached(std::span<const std::uint32_t> order,
                                const BlockerFinder& blockers) {
  // With no backfill, the first job that cannot start closes its partition.
  const std::array<std::int64_t, 4> most{settings_.backfills ? settings_.bf_max_job_part : 1,
                                         settings_.bf_max_job_assoc, settings_.bf_max_job_user,
                                         settings_.bf_max_job_user_part};
  std::array<std::unordered_map<std::uint64_t, std::int64_t>, 4> tested;
  std::int64_t in_all = 0;
  for (const std::uint32_t row : order) {
    const LiveJob& job = view_.job_of(row);
    // Backfill has given it a time, whatever the counts here come to.
    reached_[row] = settings_.backfills && job.start != 0;
    if (in_all >= settings_.bf_max_job_test) continue;
    const std::uint64_t partition = view_.rows[row].partition;
    const std::array<std::uint64_t, 4> owners{partition, job.job.association, job.job.uid,
                                              partition << 32U | job.job.uid};
    bool has_quota = true;
    for (std::size_t i = 0; i < most.size(); ++i) {
      has_quota &= most[i] == 0 || tested[i][owners[i]] < most[i];
    }
    if (!has_quota) continue;
    reached_[row] = true;
    if (blockers.is_blocked(row)) continue;
    ++in_all;
    for (std::size_t i = 0; i < most.size(); ++i) ++tested[i][owners[i]];
  }
}

void BackfillPlan::claim(std::size_t node, std::uint32_t row, Time from) {
  from -= from % settings_.bf_resolution;
  std::vector<Claim>& claims = claims_[node];
  if (claims.empty() || from < claims.back().from) claims.push_back({places_[row], from});
}

void BackfillPlan::add_claims(std::span<const std::uint32_t> order, const NodeSupply& supply) {
  std::unordered_map<std::string_view, std::size_t> positions;
  for (std::size_t at = 0; at < claims_.size(); ++at) positions[view_.conf.nodes[at].name] = at;
  std::vector<Time> first_end(claims_.size());
  for (const LiveJob& job : view_.jobs) {
    for (const std::size_t node : job.nodes) {
      if (node < first_end.size() && (first_end[node] == 0 || job.end < first_end[node])) {
        first_end[node] = job.end;
      }
    }
  }
  for (const std::uint32_t row : order) {
    const LiveJob& job = view_.job_of(row);
    if (job.planned_nodes.empty() || !job.expected_start()) continue;
    const auto names = expand_hostlist(job.planned_nodes, claims_.size());
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
      const auto found = positions.find(name);
      if (found != positions.end()) claim(found->second, row, job.start);
    }
    // An array has a plan for several tasks, and a job for each of its partitions, but Slurm tells
    // only the first. The others can begin on any node that serves, once a job there has ended.
    if (job.rows == 1 && count_tasks(job.tasks) <= 1) continue;
    for (const NodeOffer& offer :
         offers_for(view_, job, supply.in_service(row), Occupied::kNotAtAll)) {
      const Time from = std::max(job.start, first_end[offer.node]);
      if (from <= view_.now + 60 * settings_.bf_window) claim(offer.node, row, from);
    }
  }
}

double BackfillPlan::taken_from(std::size_t node, std::uint32_t row) const {
  const std::vector<Claim>& claims = claims_[node];
  const auto behind = std::ranges::lower_bound(claims, places_[row], {}, &Claim::place);
  return behind == claims.begin() ? kInfinity : static_cast<double>(std::prev(behind)->from);
}

}  // namespace priority::inline analysis
