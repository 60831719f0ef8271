// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/node_supply.h"

#include <algorithm>

#include "analysis/blockers/access.h"
#include "priority/text.h"

namespace priority::inline analysis {

NodeSupply::NodeSupply(const LiveView& view) : view_(view) {
  const auto& nodes = view.conf.nodes;
  for (std::uint32_t at = 0; at < nodes.size(); ++at) {
    for (const std::string& feature : nodes[at].features) {
      features_.try_emplace(feature, nodes.size()).first->second.set(at);
    }
  }
}

bool NodeSupply::is_out_of_service(std::size_t node) const {
  return node < view_.conf.nodes.size() && view_.conf.nodes[node].out_of_service;
}

bool NodeSupply::draws_in(const site::Reservation& reservation, const LiveJob& job) const {
  return reservation.magnetic && admits(view_, reservation, job);
}

NodeSupply::Step NodeSupply::total_of(const std::vector<std::size_t>& nodes) const {
  Step step{nullptr, std::vector<double>(view_.tres.size())};
  for (const std::size_t at : nodes) {
    if (at >= view_.conf.nodes.size() || view_.conf.nodes[at].name.empty()) {
      std::ranges::fill(step.tres, kInfinity);  // a node that is not listed may have anything
      break;
    }
    const ConfNode& node = view_.conf.nodes[at];
    step.tres[kCpu] += static_cast<double>(node.cpus);
    for (const auto& [name, count] : node.gres) {
      if (const auto found = find_tres(view_.tres, name)) step.tres[*found] += tres_amount(count);
    }
  }
  step.tres[kNode] = static_cast<double>(nodes.size());
  return step;
}

bool NodeSupply::fits(const Step& step, const Job& job) const {
  for (std::size_t at = kBilling + 1; at < job.tres.size(); ++at) {
    if (tres_amount(job.tres[at]) > step.tres[at] && view_.tres[at].starts_with("gres/"))
      return false;
  }
  return step.tres[kNode] >= job.size_nodes && step.tres[kCpu] >= job.size_cpus;
}

const NodeSupply::Supply& NodeSupply::supply_for(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  const auto& nodes = view_.conf.nodes;
  std::vector<const site::Reservation*> open;
  for (const site::Reservation& each : view_.reservations) {
    if (draws_in(each, job)) open.push_back(&each);
  }
  const auto [found, added] =
      supplies_.try_emplace({view_.rows[row].partition, job.constraint, open});
  Supply& supply = found->second;
  if (!added) return supply;

  std::vector<std::size_t> left = view_.conf.partitions[view_.rows[row].partition].nodes;
  // With brackets or counts, different nodes may meet different parts of a constraint.
  const bool plain =
      !job.constraint.empty() && job.constraint.find_first_of("[*") == std::string::npos;
  if (const auto meeting =
          plain ? site::nodes_meeting(job.constraint, features_, nodes.size()) : std::nullopt) {
    std::erase_if(left, [&](std::size_t at) {
      return at < nodes.size() && !nodes[at].name.empty() && !meeting->has(at);
    });
  }
  supply.all = total_of(left);
  for (const std::size_t at : left) {
    if (is_out_of_service(at)) supply.out_of_service.push_back(at);
  }
  std::erase_if(left, [&](std::size_t at) { return is_out_of_service(at); });
  supply.in_service = left;
  supply.steps.push_back(total_of(left));

  double reserved_cpus = 0;
  for (const site::Reservation& each : view_.reservations) {
    if (each.end <= view_.now || std::ranges::count(open, &each) > 0) continue;
    const auto is_reserved = [&](std::size_t at) {
      return std::ranges::binary_search(each.nodes, at);
    };
    if (std::ranges::none_of(left, is_reserved)) continue;
    if (each.cpus == 0) {
      std::erase_if(left, is_reserved);
      reserved_cpus = 0;  // they may have been on these nodes
    } else if (std::ranges::includes(left, each.nodes)) {
      reserved_cpus = std::max(reserved_cpus, static_cast<double>(each.cpus));
    }
    Step& step = supply.steps.emplace_back(total_of(left));
    step.reservation = &each;
    step.tres[kCpu] -= reserved_cpus;
  }
  return supply;
}

bool NodeSupply::begins_before_end(const site::Reservation& reservation, std::uint32_t row) const {
  return static_cast<double>(reservation.start - view_.now) < view_.shortest_time(row);
}

const site::Reservation* NodeSupply::narrowed_by(std::uint32_t row) const {
  if (!view_.job_of(row).reservation.empty()) return nullptr;
  const auto& steps = supply_for(row).steps;
  return steps.size() > 1 && begins_before_end(*steps[1].reservation, row) ? steps[1].reservation
                                                                           : nullptr;
}

std::optional<Blocker> NodeSupply::blocked_by_partition(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  const ConfPartition& partition = view_.conf.partitions[view_.rows[row].partition];
  if (view_.hidden.partitions) return std::nullopt;
  if (partition.nodes.empty()) return Blocker{Blocker::Kind::kPartitionEmpty};
  if (!job.constraint.empty() && job.job.size_nodes <= partition.nodes.size() &&
      supply_for(row).all.tres[kNode] < job.job.size_nodes) {
    return Blocker{Blocker::Kind::kConstraint};
  }
  return std::nullopt;
}

std::optional<Blocker> NodeSupply::blocked_by_reservation(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  if (!job.reservation.empty()) {
    const auto own =
        std::ranges::find(view_.reservations, job.reservation, &site::Reservation::name);
    if (own == view_.reservations.end() || own->start <= view_.now || own->flex)
      return std::nullopt;
    return Blocker{
        .kind = Blocker::Kind::kOwnReservation, .reservation = &*own, .until = own->start};
  }
  const auto& steps = supply_for(row).steps;
  for (const Step& step : std::span(steps).subspan(1)) {
    const site::Reservation& reservation = *step.reservation;
    if (!fits(steps[0], job.job) || !begins_before_end(reservation, row)) break;
    const auto is_reserved = [&](std::size_t node) {
      return reservation.cpus == 0 && std::ranges::binary_search(reservation.nodes, node);
    };
    if (!fits(step, job.job) || std::ranges::any_of(job.required_nodes, is_reserved)) {
      return Blocker{.kind = Blocker::Kind::kOtherReservation,
                     .reservation = &reservation,
                     .until = reservation.end};
    }
  }
  // Only this text tells of a reservation that PrivateData hides.
  if (job.reason_detail.find("Reserved for maintenance") == std::string::npos) return std::nullopt;
  return Blocker{Blocker::Kind::kUnseenMaintenance};
}

std::optional<Blocker> NodeSupply::blocked_by_nodes(std::uint32_t row) const {
  using Kind = Blocker::Kind;
  const LiveJob& job = view_.job_of(row);
  if (job.wait == LiveJob::Wait::kPartitionClosed) return Blocker{Kind::kPartitionClosed};
  if (job.wait == LiveJob::Wait::kNoSuchNodes) return Blocker{Kind::kNoSuchNodes};
  std::vector<std::size_t> required = job.required_nodes;
  std::erase_if(required, [&](std::size_t at) { return !is_out_of_service(at); });
  if (!required.empty()) return Blocker{.kind = Kind::kRequiredNodesOut, .nodes = required};
  const Supply& supply = supply_for(row);
  if (fits(supply.all, job.job) && !fits(supply.steps[0], job.job)) {
    return Blocker{.kind = Kind::kTooFewInService, .nodes = supply.out_of_service};
  }
  if (job.wait != LiveJob::Wait::kNodesUnavailable) return std::nullopt;
  return Blocker{.kind = Kind::kNodesUnavailable, .nodes = supply.out_of_service};
}

}  // namespace priority::inline analysis
