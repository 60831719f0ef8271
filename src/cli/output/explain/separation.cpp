// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/explain/separation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/format.h"

namespace priority::cli {
namespace {

void add_parting(const Setup& setup, const Snapshot& snapshot, const Job& a, const Job& b,
                 Separation& verdict) {
  const Tree& tree = snapshot.tree();
  const auto one = share_path(tree, tree.find(a.association));
  const auto two = share_path(tree, tree.find(b.association));
  const auto [left, right] = std::mismatch(one.begin(), one.end(), two.begin(), two.end());
  if (setup.no_usage || left == one.end() || right == two.end()) return;
  verdict.parting_account = tree[*(left - 1)].account;
  verdict.sentences.push_back("In the account tree they part under " + verdict.parting_account +
                              ":");
  for (const std::uint32_t at : {*left, *right}) {
    const Standing standing = snapshot.standing(at);
    const double level_usage = snapshot.standing(*(left - 1)).usage;
    const bool is_user = tree[at].is_user();
    verdict.branches.push_back(is_user ? tree[at].user : tree[at].account);
    verdict.sentences.push_back(fmt::format(
        "  {} {} has {:.1f}% of the shares there and {:.1f}% of the usage{}",
        is_user ? "user" : "account", verdict.branches.back(), 100 * tree.node(at).level_shares,
        level_usage > 0 ? 100 * standing.usage / level_usage : 0,
        std::isnan(standing.level_fs) ? ""
                                      : " (LevelFS " + format_number(standing.level_fs) + ")"));
  }
}

// The column in which `first` gains most, and what that does to the order.
void weigh_columns(const Setup& setup, const RankedQueue& queue, std::uint32_t first,
                   std::uint32_t second, Separation& verdict) {
  std::vector<std::string> names(kColumnNames.begin(), kColumnNames.end());
  names.insert(names.end(), {"tres", "nice"});
  Points gains = points_of(queue, first);
  const Points others = points_of(queue, second);
  for (std::size_t i = 0; i < gains.size(); ++i) {
    gains[i] = std::isnan(gains[i] - others[i]) ? 0 : gains[i] - others[i];
  }
  auto* const best = std::max_element(gains.begin(), gains.end());
  auto* const worst = std::min_element(gains.begin(), gains.end());
  if (*best <= 0) {
    verdict.decided_by = "priority";
    return;
  }
  verdict.decided_by = names[best - gains.begin()];
  std::string sentence = fmt::format("The term that decides is {}, where it has {} more",
                                     verdict.decided_by, format_number(std::round(*best)));
  if (*worst <= -1) {
    sentence += fmt::format("; that outweighs {}, where it has {} less",
                            names[worst - gains.begin()], format_number(std::round(-*worst)));
  }
  verdict.sentences.push_back(sentence + ".");
  if (gains[kFairshare] != 0) {
    add_parting(setup, queue.snapshot(), queue.job(first), queue.job(second), verdict);
  }
}

}  // namespace

std::vector<std::uint32_t> share_path(const Tree& tree, std::uint32_t at) {
  std::vector<std::uint32_t> path;
  for (; at != kNoIndex; at = at == 0 ? kNoIndex : tree.node(at).share_parent) path.push_back(at);
  std::reverse(path.begin(), path.end());
  return path;
}

Points points_of(const RankedQueue& queue, std::uint32_t row) {
  Points points{};
  std::ranges::copy(queue[row].columns, points.begin());
  points[kTresTerm] = queue[row].tres;
  points[kNiceTerm] = -static_cast<double>(queue.job(row).nice);
  return points;
}

Separation compare_rows(const Setup& setup, const RankedQueue& queue, std::uint32_t a,
                        std::uint32_t b) {
  const LiveView& view = setup.view;
  const auto job_of = [&](std::uint32_t row) -> const LiveJob& {
    return view.jobs[view.rows[row].job];
  };
  Separation verdict;
  if (!queue[a].ready || !queue[b].ready) {
    verdict.decided_by = "state";
    if (queue[a].ready != queue[b].ready && job_of(a).pending() && job_of(b).pending()) {
      verdict.first = queue[a].ready ? a : b;
    }
    verdict.sentences.push_back(
        fmt::format("Job {} is not waiting for its turn, so priority does not separate the two.",
                    job_of(queue[a].ready ? b : a).label()));
    return verdict;
  }
  if (!queue[a].priority || !queue[b].priority) {
    verdict.sentences.emplace_back("Their order depends on what this view cannot see.");
    return verdict;
  }
  using Rule = site::QueueOrder::Rule;
  const auto [rule, a_is_first] = queue.compare(a, b);
  if (!a_is_first) std::swap(a, b);
  verdict.first = a;
  const LiveJob& first = job_of(a);
  const LiveJob& second = job_of(b);
  const Partition& here = *queue.placement(a).partition;
  const Partition& there = *queue.placement(b).partition;
  const std::uint32_t high = queue[a].priority.value_or(0);
  const std::uint32_t low = queue[b].priority.value_or(0);
  const auto decide = [&](const char* by, const std::string& why) {
    verdict.decided_by = by;
    verdict.sentences.push_back(
        fmt::format("Job {} goes before job {}: {}.", first.label(), second.label(), why));
  };
  if (rule == Rule::kExpedited) {
    decide("expedited", "its requeue is expedited, which outranks everything else");
  } else if (rule == Rule::kPreemption) {
    decide("preemption", fmt::format("QOS {} may preempt QOS {}, which outranks priority",
                                     queue.placement(a).qos->name, queue.placement(b).qos->name));
  } else if (rule == Rule::kReservation) {
    decide("reservation",
           "it has the reservation " + first.reservation + ", which outranks priority");
  } else if (rule == Rule::kTier) {
    decide("tier",
           fmt::format("partition {} has PriorityTier {} and {} has {}, which outranks priority",
                       here.name, here.tier, there.name, there.tier));
  } else if (rule != Rule::kPriority) {
    const bool earlier = rule == Rule::kSubmitTime;
    decide(earlier ? "submit_time" : "job_id",
           fmt::format("their priorities tie at {}, and it {}", high,
                       earlier ? "was submitted first" : "has the lower id"));
  } else if (first.fixed || second.fixed) {
    decide("admin", fmt::format("its priority is {} against {}, and an admin set that of job {}",
                                high, low, (first.fixed ? first : second).label()));
  } else {
    decide("", fmt::format("its priority is {} against {}", high, low));
    weigh_columns(setup, queue, a, b, verdict);
  }
  if (&here != &there) {
    verdict.sentences.emplace_back(
        "They wait in different partitions, so the order matters only for nodes that both can "
        "use.");
  }
  return verdict;
}

std::pair<std::uint32_t, std::uint32_t> rows_to_compare(const LiveView& view,
                                                        const RankedQueue& queue,
                                                        const LiveJob& one, const LiveJob& two) {
  const auto in_order = [&](const LiveJob& job) {
    std::vector<std::uint32_t> rows;
    for (std::uint32_t i = 0; i < job.rows; ++i) rows.push_back(job.first_row + i);
    std::sort(rows.begin(), rows.end(), [&](auto a, auto b) { return queue.compare(a, b).first; });
    return rows;
  };
  const auto first = in_order(one);
  const auto second = in_order(two);
  for (const std::uint32_t a : first) {
    for (const std::uint32_t b : second) {
      if (view.rows[a].partition == view.rows[b].partition) return {a, b};
    }
  }
  return {first[0], second[0]};
}

}  // namespace priority::cli
