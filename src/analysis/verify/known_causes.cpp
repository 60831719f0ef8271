// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/verify/known_causes.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/reported_usage.h"

namespace priority::inline analysis {

KnownCauses::KnownCauses(const Setup& setup) : setup_(setup), in_tie_(setup.tree().size()) {
  const Setup& running = setup.running;
  if (running.policy().algorithm() != Algorithm::kFairTree) return;
  // Fair Tree gives every user that it has seen a rank above 0.
  const auto& all = setup.view.associations;
  has_new_association_ = running.policy().formula(kFairshare) == nullptr &&
                         std::any_of(all.begin(), all.end(), [](const LiveAssociation& each) {
                           return each.association.is_user() && each.standing.fairshare == 0;
                         });
  if (!running.custom) mark_ties();
}

// Marks everything at or below a tie that has an account in it.
void KnownCauses::mark_ties() {
  const Tree& tree = setup_.tree();
  for (std::uint32_t parent = 0; parent < tree.size(); ++parent) {
    std::map<double, std::vector<std::uint32_t>> by_level_fs;
    for (const std::uint32_t at : tree.competitors(parent)) {
      in_tie_[at] = in_tie_[parent];
      const LiveAssociation* told = setup_.view.reported(tree[at].id);
      if (told != nullptr && !std::isnan(told->standing.level_fs)) {
        by_level_fs[told->standing.level_fs].push_back(at);
      }
    }
    for (const auto& [level_fs, tie] : by_level_fs) {
      const auto is_user = [&](std::uint32_t at) { return tree.node(at).is_user(); };
      if (tie.size() < 2 || std::all_of(tie.begin(), tie.end(), is_user)) continue;
      for (const std::uint32_t at : tie) in_tie_[at] = true;
    }
  }
}

Cause KnownCauses::of_association(std::uint32_t at) const {
  const Setup& running = setup_.running;
  if (at == kNoIndex || setup_.policy().formula(kFairshare) != nullptr ||
      setup_.policy().algorithm() != running.policy().algorithm() ||
      setup_.tree().source() != running.tree().source()) {
    return Cause::kUnknown;
  }
  if (has_new_association_) return Cause::kNewAssociation;
  if (in_tie_[at]) return Cause::kTiedAccounts;
  const bool oblivious = running.policy().algorithm() == Algorithm::kDepthOblivious;
  return oblivious && !running.custom ? Cause::kDepthOblivious : Cause::kUnknown;
}

Cause KnownCauses::of_fairshare(std::uint32_t at, double points) const {
  const Cause cause = of_association(at);
  if (cause == Cause::kUnknown) return cause;
  const LiveAssociation* told = setup_.view.reported(setup_.tree()[at].id);
  const double weight = setup_.policy().settings().weights[kFairshare];
  const double slack = 1 + (cause == Cause::kDepthOblivious ? 1e-3 * weight : 0);
  const bool follows =
      told != nullptr && std::abs(told_fairshare(setup_.running, *told) * weight - points) <= slack;
  return follows ? cause : Cause::kUnknown;
}

// A new partition has no factor yet, and the others may still be divided by a deleted one's.
bool KnownCauses::has_stale_scale(const Difference& difference) const {
  const LiveView& view = setup_.view;
  const Partition& partition = view.cluster.partitions[view.rows[difference.row].partition];
  const Settings& settings = setup_.policy().settings();
  if (settings.flags.no_normal_part || difference.live > difference.computed) return false;
  if (difference.live == 0) return true;
  const double divisor =
      1.0 * settings.weights[kPartition] * partition.job_factor / difference.live;
  return std::abs(divisor - std::round(divisor)) < 1e-6;
}

Cause KnownCauses::of_column(const Difference& difference) const {
  const LiveView& view = setup_.view;
  const LiveJob& job = view.job_of(difference.row);
  if (difference.column == kFairshare) {
    return of_fairshare(setup_.tree().find(job.job.association), difference.live);
  }
  if (setup_.running.custom || !setup_.changes.empty()) {
    return Cause::kUnknown;
  }
  if (difference.column == kPartition && has_stale_scale(difference))
    return Cause::kPartitionsChanged;
  const auto rows = std::span(view.rows).subspan(job.first_row, job.rows);
  const bool several_qos = rows.front().qos != rows.back().qos;
  return difference.column == kQos && several_qos && difference.computed == 0
             ? Cause::kQosWithoutPriority
             : Cause::kUnknown;
}

}  // namespace priority::inline analysis
