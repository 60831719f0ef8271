// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/admission.h"

#include <algorithm>
#include <cmath>

#include "core/scoring/scored_row.h"

namespace priority {

std::string Stop::reason(const Policy& policy) const {
  const std::string start(kStopPrefix);
  if (kind == Kind::kRule) return start + policy.parameters().rules[index].say;
  const std::string hours = policy.parameters().ledgers[index].name + " hours";
  if (kind == Kind::kNoGrant) return start + "no grant of " + hours + " is in force";
  if (kind == Kind::kNoRoom) return start + "the grant has too few " + hours + " left";
  if (kind == Kind::kNoPrice) return start + "the job has no price in " + hours;
  return start + "the job needs a time limit to use " + hours;
}

Admission::Admission(const Snapshot& snapshot)
    : snapshot_(&snapshot),
      now_(snapshot.time()),
      present_{snapshot.clock_, snapshot.running_},
      rules_stop_(std::ranges::any_of(snapshot.policy().parameters().rules, &SiteRule::stops)) {
  for (const LedgerRule& ledger : snapshot.policy().parameters().ledgers) {
    const GrantBalances* grants = snapshot.grants(rooms_.size());
    std::vector<double>& rooms = rooms_.emplace_back();
    if (grants == nullptr || !ledger.stops_jobs()) continue;
    for (const GrantBalance& each : grants->all) {
      // So that rounding does not stop a job that fits exactly.
      constexpr double kSlack = 1e-12;
      rooms.push_back(each.granted * (1 + ledger.overdraft + kSlack) - each.used - each.reserved);
    }
  }
}

void Admission::set_time(Time now) {
  const Policy& policy = snapshot_->policy();
  if (now != now_ && (policy.needs() | policy.needs_of_charges()).any(Need::kClock)) {
    present_.clock = local_time(now);
  }
  now_ = now;
}

Snapshot::ScoredRow Admission::subject_of(const Job& job, const Placement& row) const {
  return {job, row, snapshot_->tree().find(job.association), now_, kNoIndex, nullptr, &present_};
}

std::span<const std::uint32_t> Admission::holders_of(std::size_t ledger,
                                                     std::uint32_t association) const {
  if (rooms_[ledger].empty()) return {};
  return snapshot_->grants(ledger)->balances_of(association);
}

bool Admission::concerns(std::uint32_t association) const {
  for (std::size_t ledger = 0; ledger < rooms_.size(); ++ledger) {
    if (!holders_of(ledger, association).empty()) return true;
  }
  return rules_stop_;
}

void Admission::book(const Job& job, const Placement& row, double seconds) {
  const Snapshot::ScoredRow subject = subject_of(job, row);
  const Policy& policy = snapshot_->policy();
  for (std::size_t ledger = 0; ledger < rooms_.size(); ++ledger) {
    const auto holders = holders_of(ledger, job.association);
    if (holders.empty()) continue;
    const double rate = snapshot_->rate(policy.parameters().ledgers[ledger], subject);
    if (std::isnan(rate)) continue;
    for (const std::uint32_t at : holders)
      rooms_[ledger][at] -= rate * std::min(seconds, kLongestRun);
  }
  if (subject.at == kNoIndex || !policy.needs().any(Need::kRunning)) return;
  const Tree& tree = snapshot_->tree();
  const auto add = [&](Snapshot::Running::Sums& sums, double amount) {
    if (tree.node(subject.at).is_user()) sums.by_user[tree.node(subject.at).user] += amount;
    for (auto at = subject.at; at != kNoIndex; at = tree.node(at).parent) {
      sums.by_subtree[at] += amount;
    }
  };
  add(present_.running.jobs, 1);
  add(present_.running.billing,
      billing(job.tres,
              row.partition != nullptr ? row.partition->billing_weights : std::span<const double>(),
              policy.tres(), policy.settings().flags));
}

std::optional<Stop> Admission::judge_in(std::uint32_t ledger, const Job& job, const Placement& row,
                                        std::span<const Job> components) const {
  const auto holders = holders_of(ledger, job.association);
  const double own = holders.empty() ? 0 : snapshot_->cost(ledger, subject_of(job, row));
  if (own == 0) return std::nullopt;
  if (std::isnan(own)) return Stop{Stop::Kind::kNoPrice, ledger, holders[0], own};
  for (const std::uint32_t at : holders) {
    Stop stop{Stop::Kind::kNoRoom, ledger, at, own, rooms_[ledger][at]};
    for (const Job& other : components) {
      if (other.id == job.id ||
          std::ranges::count(holders_of(ledger, other.association), at) == 0) {
        continue;
      }
      double cheapest = kMissing;
      for (const Placement& each : other.placements) {
        cheapest = std::fmin(cheapest, snapshot_->cost(ledger, subject_of(other, each)));
      }
      if (!std::isnan(cheapest)) stop.cost += cheapest;
    }
    if (stop.cost <= stop.room) continue;
    if (std::isinf(stop.cost)) stop.kind = Stop::Kind::kNoTimeLimit;
    if (!snapshot_->grants(ledger)->all[at].in_force()) stop.kind = Stop::Kind::kNoGrant;
    return stop;
  }
  return std::nullopt;
}

std::optional<Stop> Admission::judge(const Job& job, const Placement& row,
                                     std::span<const Job> components) const {
  const auto& rules = snapshot_->policy().parameters().rules;
  for (std::uint32_t at = 0; at < rules.size(); ++at) {
    if (rules[at].stops && snapshot_->applies(rules[at], subject_of(job, row))) {
      return Stop{Stop::Kind::kRule, at};
    }
  }
  for (std::uint32_t ledger = 0; ledger < rooms_.size(); ++ledger) {
    if (auto stop = judge_in(ledger, job, row, components)) return stop;
  }
  return std::nullopt;
}

std::optional<Stop> Admission::judge_whole(std::span<const Job> components) const {
  for (const Job& job : components) {
    std::optional<Stop> first;
    const bool fits = std::ranges::any_of(job.placements, [&](const Placement& row) {
      const auto stop = judge(job, row, components);
      if (!first) first = stop;
      return !stop;
    });
    if (!fits && first) return first;
  }
  return std::nullopt;
}

}  // namespace priority
