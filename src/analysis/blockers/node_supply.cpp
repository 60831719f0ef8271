// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/node_supply.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/conf/slurm_conf.h"
#include "io/format.h"

namespace priority {
namespace {

Blocker reservation_blocker(const LiveReservation& reservation) {
  Blocker blocker{Blocker::Kind::kReservation};
  blocker.owner = reservation.name;
  blocker.owner_kind = "reservation";
  blocker.from = reservation.start;
  blocker.until = reservation.end;
  return blocker;
}

bool has_node(const std::vector<std::size_t>& sorted, std::size_t node) {
  return std::binary_search(sorted.begin(), sorted.end(), node);
}

}  // namespace

NodeSupply::NodeSupply(const LiveView& view) : view_(view) {
  for (const ConfPartition& partition : view.conf.partitions) {
    std::vector<std::size_t> left = partition.nodes;
    auto& steps = steps_.emplace_back();
    const auto add_step = [&](const LiveReservation* reservation) {
      Step& step = steps.emplace_back(Step{reservation, left.size(), 0});
      for (const std::size_t node : left) {
        // One that is not listed may have any number.
        const bool listed = node < view.nodes.size() && !view.nodes[node].name.empty();
        step.cpus += listed ? view.nodes[node].cpus : kInfinity;
      }
    };
    std::erase_if(left, [&](std::size_t node) {
      return node < view.nodes.size() && view.nodes[node].out_of_service;
    });
    add_step(nullptr);
    for (const LiveReservation& each : view.reservations) {
      if (!each.exclusive || each.end <= view.now) continue;
      std::erase_if(left, [&](std::size_t node) { return has_node(each.nodes, node); });
      add_step(&each);
    }
    out_of_service_.push_back(out_of_service(partition.nodes));
  }
}

std::string NodeSupply::out_of_service(const std::vector<std::size_t>& nodes) const {
  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> named;
  std::size_t count = 0;
  for (const std::size_t at : nodes) {
    if (at >= view_.nodes.size() || !view_.nodes[at].out_of_service || ++count > kMostNamed)
      continue;
    const LiveNode& node = view_.nodes[at];
    named.push_back(node.name + (node.reason.empty() ? "" : " (" + node.reason + ")"));
  }
  return join(named) + (count > kMostNamed ? fmt::format(" and {} more", count - kMostNamed) : "");
}

const LiveReservation* NodeSupply::in_the_way(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  const std::uint32_t partition = view_.rows[row].partition;
  const std::vector<Step>& steps = steps_[partition];
  if (!steps[0].fits(job.job)) return nullptr;
  double seconds = job.time_min > 0 ? job.time_min : job.job.time_limit;
  if (seconds == 0) seconds = view_.cluster.partitions[partition].max_time;
  for (const Step& step : std::span(steps).subspan(1)) {
    const LiveReservation& reservation = *step.reservation;
    if (static_cast<double>(reservation.start - view_.now) >= seconds) break;
    const auto reserved = [&](std::size_t node) { return has_node(reservation.nodes, node); };
    if (!step.fits(job.job) ||
        std::any_of(job.required_nodes.begin(), job.required_nodes.end(), reserved)) {
      return &reservation;
    }
  }
  return nullptr;
}

std::optional<Blocker> NodeSupply::blocked_by_reservation(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  if (!job.reservation.empty()) {
    const auto own = std::find_if(view_.reservations.begin(), view_.reservations.end(),
                                  [&](const auto& each) { return each.name == job.reservation; });
    if (own == view_.reservations.end() || own->start <= view_.now) return std::nullopt;
    Blocker blocker = reservation_blocker(*own);
    blocker.until = own->start;
    blocker.sentences = {fmt::format("It runs in the reservation {}, which lasts from {} to {}.",
                                     own->name, format_time(own->start), format_time(own->end)),
                         "To start sooner, submit it without --reservation."};
    return blocker;
  }
  const LiveReservation* reservation = in_the_way(row);
  if (reservation == nullptr) {
    // Such as one that PrivateData hides, or one on the only nodes that have what the job asks for.
    if (job.reason_detail.find("Reserved for maintenance") == std::string::npos)
      return std::nullopt;
    return Blocker{Blocker::Kind::kReservation,
                   {"The nodes that it needs are reserved for maintenance before it would end.",
                    "A shorter time limit may let it start first."}};
  }
  Blocker blocker = reservation_blocker(*reservation);
  blocker.sentences = {
      fmt::format("The nodes that it needs are set aside from {} to {} ({}reservation {}).",
                  format_time(reservation->start), format_time(reservation->end),
                  reservation->maintenance ? "maintenance, " : "", reservation->name)};
  // Less the time that it takes to read this and change the job.
  const Time minutes = (reservation->start - view_.now - 30) / 60;
  if (minutes > 0) {
    blocker.longest_time_limit = 60 * minutes;
    blocker.sentences.push_back(fmt::format(
        "By its time limit it would not end before then. With a limit of at most {0} it could "
        "still start now: 'scontrol update JobId={1} TimeLimit={0}'.",
        format_slurm_time(60 * minutes), job.job.id));
  }
  blocker.sentences.emplace_back(minutes > 0 ? "Otherwise it waits until the reservation is over."
                                             : "It waits until the reservation is over.");
  return blocker;
}

std::optional<Blocker> NodeSupply::blocked_by_nodes(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  const std::uint32_t at = view_.rows[row].partition;
  const std::string& partition = view_.conf.partitions[at].name;
  const std::string slurm =
      " (" + (job.reason_detail.empty() ? job.reason : job.reason_detail) + ").";
  Blocker blocker{Blocker::Kind::kNodes};
  blocker.owner = partition;
  blocker.owner_kind = "partition";
  const std::string required = out_of_service(job.required_nodes);
  const std::string until_back = "It waits until an admin puts them back in service.";
  if (job.reason == "PartitionDown" || job.reason == "PartitionInactive") {
    blocker.sentences = {"An admin has closed the partition " + partition + slurm,
                         "It waits until that is opened again, unless you use another partition."};
  } else if (job.reason == "BadConstraints" || job.reason == "PartitionConfig") {
    blocker.sentences = {"No nodes in " + partition + " can give what it asks for" + slurm,
                         "Check its features, memory and GPUs, or use another partition."};
  } else if (!required.empty()) {
    blocker.sentences = {"It asks for nodes that are out of service: " + required + ".",
                         until_back};
  } else if (!out_of_service_[at].empty() && !steps_[at][0].fits(job.job)) {
    blocker.sentences = {"Too few of the nodes in " + partition + " are in service for it.",
                         "Out of service: " + out_of_service_[at] + ".", until_back};
  } else if (job.reason == "ReqNodeNotAvail" || job.reason == "NodeDown") {
    blocker.sentences = {"The nodes that could run it are out of service or reserved" + slurm};
    if (!out_of_service_[at].empty())
      blocker.sentences.push_back("Out of service: " + out_of_service_[at] + ".");
  } else {
    return std::nullopt;
  }
  return blocker;
}

}  // namespace priority
