// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>

#include "priority/run.h"
#include "priority/snapshot.h"

namespace priority {

/// What a formula is being worked out for.
struct Snapshot::ScoredRow {
  const Job& job;
  const Placement& row;
  std::uint32_t at;  ///< its association's position in the tree, or kNoIndex
  Time now;
  std::uint32_t entry = kNoIndex;    ///< its place in the group totals, if it has one
  const Rate* rate = nullptr;        ///< of a run that is being priced; `now` is then its start
  const Present* present = nullptr;  ///< in place of the snapshot's

  [[nodiscard]] double tres(std::size_t index) const {
    return index < job.tres.size() ? tres_amount(job.tres[index]) : 0;
  }

  [[nodiscard]] double wait() const {
    return job.accrue == 0 ? 0 : static_cast<double>(std::max<Time>(0, now - job.accrue));
  }

  [[nodiscard]] double time_limit() const {
    if (job.time_limit > 0) return job.time_limit;
    return row.partition != nullptr ? row.partition->max_time : kInfinity;
  }
};

/// Whether the factors that were worked out for its association hold for it.
inline bool Snapshot::shares_factors(const ScoredRow& subject) const {
  return subject.at != kNoIndex && subject.job.account.empty() && subject.job.user.empty() &&
         (subject.now == now_ || !policy().reads(Variable::kNow));
}

inline QueueTotals::Key Snapshot::group_of(Group group, const ScoredRow& subject) const {
  switch (group) {
    case Group::kUser:
      return {subject.job.uid, {}};
    case Group::kAccount:
      return {subject.at != kNoIndex ? tree().account_of(subject.at) : kNoIndex,
              subject.job.account};
    case Group::kPartition:
      if (subject.row.partition != nullptr) return {0, subject.row.partition->name};
      break;
    case Group::kQueue:
      break;
  }
  return {};
}

}  // namespace priority
