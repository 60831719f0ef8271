// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/opening_finder.h"

#include <algorithm>
#include <cmath>

#include "analysis/blockers/access.h"
#include "analysis/blockers/node_fit.h"

namespace priority::inline analysis {
namespace {

// For reading the advice and changing the job.
constexpr Time kTimeToAct = 60;

// Whether what Slurm last said of the job is something that its time limit could change.
bool may_hang_on_time(const LiveJob& job) {
  using enum LiveJob::Wait;
  return job.is_marked() || job.wait == kTurn || job.wait == kPartitionTime ||
         job.wait == kNodesUnavailable || (job.wait == kOther && LimitReason::parse(job.reason));
}

// Down to a time that is easy to type, which also leaves some slack.
double rounded_down(double seconds) {
  const double step = seconds >= kDay ? 3600 : (seconds >= 3 * 3600 ? 900 : 60);
  return std::floor(seconds / step) * step;
}

}  // namespace

OpeningFinder::OpeningFinder(const LiveView& view, const RankedQueue& queue,
                             const BlockerFinder& blockers)
    : view_(view),
      queue_(queue),
      blockers_(blockers),
      settings_(site::SchedulerSettings::read(view.conf)) {
  const Hidden& hidden = view.hidden;
  if (hidden.jobs) unseen_.emplace_back("other people's jobs");
  if (hidden.nodes) unseen_.emplace_back("the nodes");
  if (hidden.partitions) unseen_.emplace_back("the partitions");
  if (hidden.reservations) unseen_.emplace_back("the reservations");
  if (hidden.associations && view.enforces_limits) unseen_.emplace_back("the accounts' limits");
}

// The longest run that every limit has room for.
double OpeningFinder::under_limits(std::uint32_t row) const {
  // Slurm tests the limits again once it knows what the job would be given.
  const std::vector<std::uint64_t> given =
      allocation_of(view_, row, blockers_.nodes().in_service(row));
  double longest = kInfinity;
  for (LimitUse use : limit_uses(view_, row)) {
    const site::Limit& limit = *use.limit;
    if (limit.measure == site::Limit::Measure::kAccruing) continue;
    const double asked = site::charge_in(view_, limit, view_.rows[row].qos, given).asked;
    if (limit.counts_time() && use.covers_whole_job) {
      const double room = use.value - std::floor(use.used + use.promised);
      if (asked > 0) longest = std::min(longest, 60 * std::floor(room / asked));
      continue;
    }
    if (limit.counts_tres() && limit.reach != site::Limit::Reach::kNode) use.needed = asked;
    if (use.stops()) return 0;
  }
  return longest;
}

// A reservation of some cores counts as one of the whole node.
double OpeningFinder::until_reserved(std::size_t node, const LiveJob& job) const {
  for (const site::Reservation& each : view_.reservations) {
    if (each.end > view_.now && each.name != job.reservation &&
        std::ranges::binary_search(each.nodes, node) && !blockers_.nodes().draws_in(each, job)) {
      return static_cast<double>(each.start);
    }
  }
  return kInfinity;
}

// The longest run for which the job could have enough of the free nodes.
double OpeningFinder::on_nodes(std::uint32_t row) {
  const LiveJob& job = view_.job_of(row);
  std::vector<NodeOffer> offers =
      offers_for(view_, job, blockers_.nodes().in_service(row), Occupied::kAsNow);
  if (!job.reservation.empty()) {
    const auto own =
        std::ranges::find(view_.reservations, job.reservation, &site::Reservation::name);
    if (own == view_.reservations.end()) return 0;
    std::erase_if(offers, [&](const NodeOffer& offer) {
      return !own->flex &&
             (own->start > view_.now || !std::ranges::binary_search(own->nodes, offer.node));
    });
  }
  if (nodes_needed(job, offers) == 0) return 0;
  if (!plan_) plan_.emplace(view_, queue_, blockers_, settings_);
  if (!plan_->reaches(row)) return 0;
  for (NodeOffer& offer : offers) {
    offer.seconds = std::min(plan_->taken_from(offer.node, row), until_reserved(offer.node, job)) -
                    static_cast<double>(view_.now);
  }
  return longest_fit(job, std::move(offers));
}

Opening OpeningFinder::find(std::uint32_t row) {
  const LiveJob& job = view_.job_of(row);
  const std::uint32_t partition = view_.rows[row].partition;
  // With brackets or counts, a constraint asks for more than that each node meets it.
  if (!unseen_.empty() || !queue_[row].rank || job.het_id != 0 || !may_hang_on_time(job) ||
      job.constraint.find_first_of("[*") != std::string::npos ||
      (partition < view_.terms.size() && !view_.terms[partition].starts_jobs) ||
      blockers_.is_at_cpus_per_node(row)) {
    return {};
  }
  const auto objection = partition_objection(view_, row);
  if (objection && objection->wait != LiveJob::Wait::kPartitionTime) return {};
  const double free = on_nodes(row);
  if (free <= 0) return {};
  const auto stopped = blockers_.of_policy(row);
  if (job.quoted && !blockers_.sees_all_stops()) return {};
  const double admitted =
      stopped ? static_cast<double>(stopped->time_limit.value_or(0)) : kInfinity;
  const double allowed = std::min({under_limits(row), view_.longest_time(row), admitted});
  // Slurm cuts a job with no time limit to its partition's.
  double needed = view_.shortest_time(row);
  if (std::isinf(needed)) needed = view_.longest_time(row);
  if (!stopped && needed <= free && needed <= allowed) {
    return {.as_it_is = true};
  }
  const auto slack = static_cast<double>(kTimeToAct + 2 * settings_.bf_interval);
  const double limit = std::min(allowed, std::isinf(free) ? free : rounded_down(free - slack));
  return limit >= 60 ? Opening{.time_limit = static_cast<Time>(limit)} : Opening();
}

}  // namespace priority::inline analysis
