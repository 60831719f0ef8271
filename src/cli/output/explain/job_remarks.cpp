// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/explain/job_remarks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "cli/output/explain/limit_words.h"
#include "io/format.h"
#include "priority/rules.h"

namespace priority::cli {
namespace {

bool share_nodes(const ConfPartition& a, const ConfPartition& b) {
  return std::any_of(a.nodes.begin(), a.nodes.end(), [&](std::size_t node) {
    return std::binary_search(b.nodes.begin(), b.nodes.end(), node);
  });
}

std::string state_remark(const LiveJob& job) {
  switch (job.state) {
    case LiveJob::State::kHeld:
      return fmt::format(
          "It is held{}, so its priority is 0 until 'scontrol release {}'.",
          job.wait == LiveJob::Wait::kHeldByUser || job.wait == LiveJob::Wait::kHeldByAdmin
              ? " (" + job.reason + ")"
              : "",
          job.job.id);
    case LiveJob::State::kDependent:
      return fmt::format("It has no rank until its dependency is met: {}.", job.dependency);
    case LiveJob::State::kDeferred:
      return fmt::format("It has no rank until its begin time, {}.", format_time(job.begin));
    case LiveJob::State::kWaiting:
      if (job.reason.empty() || job.reason == "None") return "";
      return fmt::format("Slurm's reason for the wait is {}.",
                         job.reason_detail.empty() ? job.reason : job.reason_detail);
    default:
      return fmt::format("It is {}, not pending, so it has no place in the queue.",
                         job.slurm_state);
  }
}

void add_points(const RankedQueue& queue, std::uint32_t row, JobsAhead& ahead) {
  const Points points = points_of(queue, row);
  if (std::ranges::any_of(points, [](double each) { return std::isnan(each); })) return;
  for (std::size_t term = 0; term < points.size(); ++term) {
    ahead.sums[term] += points[term];
    if (ahead.scored > 0 && points[term] <= ahead.most[term]) continue;
    ahead.most[term] = points[term];
    ahead.best[term] = row;
  }
  ++ahead.scored;
}

}  // namespace

JobRemarks::JobRemarks(const LiveView& view, const RankedQueue& queue,
                       const BlockerFinder& blockers, std::span<const std::uint32_t> rows)
    : view_(view), queue_(queue), blockers_(blockers) {
  std::vector<std::size_t> to_come(view.cluster.partitions.size());
  for (const std::uint32_t row : rows) {
    const std::uint32_t partition = view.rows[row].partition;
    if (queue[row].rank && ahead_.try_emplace(row).second) ++to_come[partition];
    if (!higher_tiers_.contains(partition)) list_higher_tiers(partition);
  }
  std::vector<JobsAhead> so_far(to_come.size());
  std::vector<std::vector<std::uint32_t>> passed(to_come.size());
  std::vector<std::uint32_t> last_rank(to_come.size());
  for (const std::uint32_t row : queue.order()) {
    const std::uint32_t partition = view.rows[row].partition;
    if (to_come[partition] == 0) continue;
    JobsAhead& counts = so_far[partition];
    if (const auto asked = ahead_.find(row); asked != ahead_.end()) {
      asked->second = counts;
      if (counts.all == counts.blocked && !blockers.is_blocked(row)) {
        asked->second.elsewhere = count_elsewhere(row);
      }
      --to_come[partition];
    }
    // A job that has several QOS counts by its best row.
    const std::uint32_t rank = queue[row].rank.value_or(0);
    if (std::exchange(last_rank[partition], rank) == rank) continue;
    const LiveJob& job = view.job_of(row);
    counts.reserved += job.reservation.empty() ? 0 : 1;
    (job.reservation.empty() ? counts.fixed : counts.fixed_and_reserved) += job.fixed ? 1 : 0;
    counts.blocked += blockers.is_blocked(row) ? 1 : 0;
    passed[partition].push_back(row);
    counts.middle = passed[partition][counts.all++ / 2];
    add_points(queue, row, counts);
  }
}

std::size_t JobRemarks::count_elsewhere(std::uint32_t row) const {
  const LiveRow& here = view_.rows[row];
  std::vector<bool> shares;
  for (const ConfPartition& other : view_.conf.partitions) {
    shares.push_back(share_nodes(view_.conf.partitions[here.partition], other));
  }
  std::unordered_set<std::uint32_t> jobs;
  for (const std::uint32_t other : queue_.order()) {
    const LiveRow& there = view_.rows[other];
    if (there.job != here.job && shares[there.partition] && queue_.compare(other, row).first &&
        !blockers_.is_blocked(other)) {
      jobs.insert(there.job);
    }
  }
  return jobs.size();
}

void JobRemarks::list_higher_tiers(std::uint32_t partition) {
  const auto& partitions = queue_.snapshot().context().cluster->partitions;
  std::vector<std::string>& remarks = higher_tiers_[partition];
  for (std::uint32_t other = 0; other < partitions.size(); ++other) {
    if (partitions[other].tier <= partitions[partition].tier ||
        !share_nodes(view_.conf.partitions[partition], view_.conf.partitions[other]) ||
        (!view_.hidden.jobs && queue_.length(other) == 0)) {
      continue;
    }
    remarks.push_back(fmt::format(
        "Partition {} shares its nodes and has a higher PriorityTier ({} against {}): its {} "
        "first, whatever the priority.",
        partitions[other].name, partitions[other].tier, partitions[partition].tier,
        view_.hidden.jobs ? "jobs go"
                          : count_of(queue_.length(other), "waiting job") +
                                (queue_.length(other) == 1 ? " goes" : " go")));
  }
}

const JobsAhead* JobRemarks::ahead_of(std::uint32_t row) const {
  const auto found = ahead_.find(row);
  return found != ahead_.end() ? &found->second : nullptr;
}

void JobRemarks::add_outranking(std::uint32_t row, std::vector<std::string>& remarks) const {
  const auto found = ahead_.find(row);
  const JobsAhead ahead = found != ahead_.end() ? found->second : JobsAhead();
  const bool reserved = !view_.job_of(row).reservation.empty();
  if (ahead.reserved > 0 && !reserved) {
    remarks.push_back("Ahead of it with a reservation, which outranks priority: " +
                      count_of(ahead.reserved, "job") + ".");
  }
  if (const std::size_t fixed = reserved ? ahead.fixed_and_reserved : ahead.fixed; fixed > 0) {
    remarks.push_back("Ahead of it with a priority set by an admin: " + count_of(fixed, "job") +
                      ".");
  }
  const auto& tiers = higher_tiers_.at(view_.rows[row].partition);
  remarks.insert(remarks.end(), tiers.begin(), tiers.end());
}

std::vector<std::string> JobRemarks::on(std::uint32_t row, bool with_state) const {
  const LiveJob& job = view_.job_of(row);
  const RowScore& outcome = queue_[row];
  std::vector<std::string> remarks;
  if (std::string state = state_remark(job); with_state && !state.empty()) {
    remarks.push_back(std::move(state));
  }
  if (!job.pending()) return remarks;
  if (!job.tasks.empty()) {
    remarks.emplace_back("An array's pending tasks share one priority, and count as one job here.");
  }
  if (job.expedited)
    remarks.emplace_back("Its requeue is expedited, which puts it ahead of all others.");
  if (job.fixed) remarks.emplace_back("An admin set its priority, so no factor counts.");
  if (!job.reservation.empty()) {
    remarks.push_back("It has the reservation " + job.reservation +
                      ", which puts it ahead of every job that has none.");
  }
  const double sum = sum_of_columns(outcome.columns, job.job.nice) + outcome.tres;
  if (!view_.rows[row].listed && !job.fixed) {
    remarks.emplace_back("sprio does not list it; the columns are what it would get now.");
  } else if (is_capped(sum)) {
    remarks.emplace_back("Its columns add up past the highest priority, where all jobs tie.");
  } else if (sum < 1) {
    remarks.emplace_back("Its columns add up to less than 1, which is the lowest priority.");
  } else if (view_.conf.settings.flags.incr_only && outcome.priority.value_or(0) > sum + 1) {
    remarks.emplace_back("INCR_ONLY keeps its priority above the sum of its columns.");
  }
  if (const auto limit = blockers_.accrual_limit(row)) {
    remarks.push_back(
        fmt::format("It may start, but earns no age yet: only {:.0f} may at once ({}).",
                    limit->value, limit_title(*limit)));
  }
  if (const site::Reservation* other = outcome.ready ? blockers_.nodes().narrowed_by(row) : nullptr;
      other != nullptr && !blockers_.nodes().blocked_by_reservation(row)) {
    remarks.push_back(fmt::format("The reservation {} keeps some nodes from it until {}.",
                                  other->name, format_time(other->end)));
  }
  if (outcome.ready) add_outranking(row, remarks);
  return remarks;
}

}  // namespace priority::cli
