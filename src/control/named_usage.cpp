// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/named_usage.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "io/state/named_ledger_sections.h"

namespace priority {

void NamedUsage::load(SavedState& saved) {
  ledgers_ = take_named_ledgers(saved);
  loaded_at_ = saved.ledger.time;
}

bool NamedUsage::wants_runs() {
  const std::lock_guard lock(mutex_);
  return wants_runs_;
}

void NamedUsage::note(DetailedRun run) {
  const std::lock_guard lock(mutex_);
  noted_.push_back(std::move(run));
}

// A run is priced once for each time of resize, so that time must be left for the new size.
void NamedUsage::note_before_resize(DetailedRun run) {
  if (run.run.resized != 0) --run.run.resized;
  note(std::move(run));
}

void NamedUsage::gather(std::vector<DetailedRun>& runs) {
  std::deque<DetailedRun> noted;
  {
    const std::lock_guard lock(mutex_);
    noted.swap(noted_);
  }
  std::ranges::move(noted, std::back_inserter(gathered_));
  if (gathered_.empty()) return;
  // A job may have ended or been resized after the sweep passed it. Slurm reports a resize before
  // it makes it, so within one second what was noted comes first.
  runs.insert(runs.begin(), gathered_.begin(), gathered_.end());
  IdIndex jobs;
  for (std::size_t at = 0; at < gathered_.size(); ++at) jobs.insert(runs[at].run.job_id, 0);
  const auto end = std::stable_partition(runs.begin(), runs.end(), [&](const DetailedRun& each) {
    return jobs.find(each.run.job_id) != kNoIndex;
  });
  std::stable_sort(runs.begin(), end, [](const DetailedRun& a, const DetailedRun& b) {
    return a.run.until < b.run.until;
  });
}

void NamedUsage::step(const Context& context, Holder::Kind kind, std::vector<DetailedRun> runs,
                      Time now, const std::function<bool(std::uint32_t)>& gone) {
  if (const auto saved = std::exchange(loaded_at_, std::nullopt)) {
    // A job that was charged and purged can come back with an older copy of Slurm's job state.
    std::erase_if(runs, [&](const DetailedRun& each) {
      const Run& run = each.run;
      return run.state == Run::State::kFinished && run.start != 0 && run.until < *saved &&
             !ledgers_.knows(run);
    });
  }
  ledgers_.advance(context, kind, runs, now);
  gathered_ = std::vector<DetailedRun>();
  ledgers_.forget_runs(gone);
  context_ = ledgers_.empty() ? Context() : context;
  kind_ = kind;
  const std::lock_guard lock(mutex_);
  wants_runs_ = !ledgers_.empty();
}

void NamedUsage::close(Time now) {
  if (!context_.policy) return;
  std::vector<DetailedRun> runs;
  gather(runs);
  // The last step's tree cannot price a newer association's run. The next start finds it again.
  std::erase_if(runs, [&](const DetailedRun& each) {
    return context_.tree->find(each.run.rate.holder.id) == kNoIndex && !ledgers_.knows(each.run);
  });
  if (!runs.empty()) ledgers_.advance(context_, kind_, runs, now);
}

}  // namespace priority
