// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/batch.h"

#include <algorithm>

#include "core/scoring/scored_row.h"

namespace priority {

Snapshot::Batch::Batch(const Snapshot& snapshot) : snapshot_(snapshot) {}

Snapshot::Batch::~Batch() = default;

void Snapshot::Batch::evaluate(const Formula& formula, std::span<double> results) {
  const std::size_t count = subjects_.size();
  const auto& inputs = formula.inputs();
  if (inputs_.size() < inputs.size() * count) inputs_.resize(inputs.size() * count);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    snapshot_.read(inputs[i], subjects_, std::span(inputs_).subspan(i * count, count));
  }
  formula.evaluate(inputs_, results, stack_);
}

void Snapshot::Batch::admit(std::span<const Job> jobs, Snapshot& snapshot) {
  if (!snapshot.policy().reads_queue()) return;
  subjects_.clear();
  for (const Job& job : jobs) {
    if (!counts_in_totals(job)) continue;
    subjects_.push_back(
        {job, job.placements[0], snapshot.tree().find(job.association), snapshot.now_});
  }
  const std::size_t count = subjects_.size();
  const auto& totals = snapshot.policy().totals();
  values_.assign(totals.size() * count, 1);
  cells_.resize(totals.size() * count);
  for (std::size_t slot = 0; slot < totals.size(); ++slot) {
    for (std::size_t i = 0; i < count; ++i) {
      cells_[slot * count + i] =
          snapshot.queue_.cell(slot, snapshot.group_of(totals[slot].group, subjects_[i]));
    }
    if (const auto& argument = totals[slot].argument) {
      evaluate(*argument, std::span(values_).subspan(slot * count, count));
    }
  }
  std::size_t next = 0;
  for (const Job& job : jobs) {
    if (!counts_in_totals(job)) {
      snapshot.withdraw(job.id);
      continue;
    }
    snapshot.enter(subjects_[next]);
    for (std::size_t slot = 0; slot < totals.size(); ++slot) {
      snapshot.queue_.add(cells_[slot * count + next], values_[slot * count + next]);
    }
    if (job.placements.size() > 1) snapshot.add_further_partitions(subjects_[next]);
    ++next;
  }
}

// Returns whether each can take the factors of its association.
bool Snapshot::Batch::list_rows(std::span<const Job> jobs) {
  const bool reads_queue = snapshot_.policy().reads_queue();
  subjects_.clear();
  bool all_share = true;
  for (const Job& job : jobs) {
    const std::uint32_t entry = reads_queue ? snapshot_.queue_.find(job.id) : kNoIndex;
    for (const Placement& row : job.placements) {
      subjects_.push_back({job, row, kNoIndex, snapshot_.now_, entry});
    }
  }
  // A loop of its own, with no branch to mispredict while it waits for memory.
  for (ScoredRow& subject : subjects_) {
    subject.at = snapshot_.tree().find(subject.job.association);
    all_share &= snapshot_.shares_factors(subject);
  }
  return all_share;
}

}  // namespace priority
