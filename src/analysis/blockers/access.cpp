// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/access.h"

#include <algorithm>
#include <cmath>

#include "analysis/blockers/node_fit.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

// Whether a reservation's list of users or accounts lets in someone who has these names.
bool list_admits(std::string_view list, const std::vector<std::string_view>& names) {
  const auto items = split(list, ',');
  const auto has = [&](const std::string& sign) {
    return std::ranges::any_of(names, [&](std::string_view name) {
      return std::ranges::count(items, sign + std::string(name)) > 0;
    });
  };
  return !has("-") && (items.empty() || items[0].starts_with('-') || has(""));
}

bool list_lets_in(std::string_view allow, std::string_view deny,
                  const std::vector<std::string_view>& names) {
  const auto listed = split(allow.empty() ? deny : allow, ',');
  return (std::ranges::find_first_of(listed, names) != listed.end()) != allow.empty();
}

// The fewest nodes that hold the job, or 0 if none do. Missing if some cannot be seen.
double least_nodes(const LiveView& view, std::uint32_t row) {
  const LiveJob& job = view.job_of(row);
  std::vector<std::size_t> nodes = view.conf.partitions[view.rows[row].partition].nodes;
  const auto own = std::ranges::find(view.reservations, job.reservation, &site::Reservation::name);
  if (own != view.reservations.end() && !own->flex && !own->nodes.empty()) {
    std::erase_if(nodes,
                  [&](std::size_t at) { return !std::ranges::binary_search(own->nodes, at); });
  }
  const auto is_seen = [&](std::size_t at) {
    return at < view.nodes.size() && !view.conf.nodes[at].name.empty();
  };
  if (!std::ranges::all_of(nodes, is_seen)) return kMissing;
  return static_cast<double>(nodes_needed(job, offers_for(view, job, nodes, Occupied::kNotAtAll)));
}

}  // namespace

std::optional<Blocker> partition_objection(const LiveView& view, std::uint32_t row) {
  using enum LiveJob::Wait;
  const LiveJob& job = view.job_of(row);
  const LiveRow& here = view.rows[row];
  if ((!job.quoted && job.rows == 1) || here.partition >= view.terms.size()) return std::nullopt;
  const PartitionTerms& terms = view.terms[here.partition];
  const auto rule = [](LiveJob::Wait wait, const char* reason,
                       Blocker::Kind kind = Blocker::Kind::kRule) {
    return Blocker{.kind = kind, .wait = wait, .reason = reason};
  };
  if (!terms.starts_jobs || (job.quoted && !terms.takes_jobs)) {
    return rule(kPartitionClosed, "PartitionDown", Blocker::Kind::kPartitionClosed);
  }
  if ((job.quoted || !view.hidden.associations) &&
      !list_lets_in(terms.allow_accounts, terms.deny_accounts, accounts_above(view, job))) {
    return rule(kAccountNotAllowed, "AccountNotAllowed");
  }
  if (here.qos != kNoIndex &&
      !list_lets_in(terms.allow_qos, terms.deny_qos, {view.cluster.qos[here.qos].name})) {
    return rule(kQosNotAllowed, "QOSNotAllowed");
  }
  // Slurm has found nodes for a job that it took, and this count knows less than it does.
  const double needed = job.quoted ? least_nodes(view, row) : kMissing;
  const double top = job.layout.top_nodes > 0 ? job.layout.top_nodes : kInfinity;
  if (std::fmax(job.job.size_nodes, needed) > terms.most_nodes || top < terms.least_nodes) {
    return rule(kPartitionNodes, "PartitionNodeLimit");
  }
  const MemoryAmount most = terms.most_memory;
  if (!most.per_cpu && most.megabytes > 0 &&
      job.layout.memory.megabytes * (job.layout.memory.per_cpu ? job.cpus_per_node : 1) >
          most.megabytes) {
    return rule(kPartitionMemory, "MaxMemPerLimit");
  }
  if (needed == 0) {
    return rule(kNoSuchNodes, "sbatch would refuse it, or it would never start",
                Blocker::Kind::kNoSuchNodes);
  }
  const double time = view.shortest_time(row);
  if (std::isfinite(time) && time > view.longest_time(row)) {
    return rule(kPartitionTime, "PartitionTimeLimit");
  }
  return std::nullopt;
}

bool admits(const LiveView& view, const site::Reservation& reservation, const LiveJob& job) {
  return list_admits(reservation.users, {job.user}) &&
         (view.hidden.associations || list_admits(reservation.accounts, accounts_above(view, job)));
}

}  // namespace priority::inline analysis
