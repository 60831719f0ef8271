// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/verify/verification.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "analysis/ranked_queue.h"
#include "analysis/setup/comparison.h"
#include "analysis/verify/audit.h"

namespace priority::inline analysis {
namespace {

// Names a column of a row in any reading.
auto cell_of(const LiveView& view, const Difference& difference) {
  const LiveRow& row = view.rows[difference.row];
  return std::tuple(view.jobs[row.job].job.id,
                    std::string_view(view.cluster.partitions[row.partition].name),
                    row.qos != kNoIndex ? view.cluster.qos[row.qos].id : 0, difference.column);
}

// A recalculation may fall between the requests of one reading. Its figure then lies between what
// the two readings give.
bool stands(const Difference& one, const Difference& two) {
  const auto outside = [&](double live) {
    return live < std::min(one.least, two.least) - 1 || live > std::max(one.most, two.most) + 1;
  };
  return two.cause == Cause::kUnknown &&
         (!one.reads_others || (outside(one.live) && outside(two.live)));
}

Result<void> confirm(const Setup& setup, const ReadAgain& again,
                     std::vector<Difference>& differences) {
  std::unordered_set<std::uint32_t> doubted;
  for (const Difference& each : differences) {
    if (each.cause == Cause::kUnknown) doubted.insert(setup.view.job_of(each.row).job.id);
  }
  if (doubted.empty()) return {};
  auto view = again();
  if (!view) return failure(view.error());
  const bool running = &setup == &setup.running;
  const LiveComparison second(std::move(*view),
                              [&](const SlurmConf& conf) { return running ? conf : setup.conf; });
  if (const auto& errors = second.wanted().conf.errors; !errors.empty()) {
    return failure(errors[0].text());
  }
  const Audit audit(running ? second.running() : second.wanted());
  std::vector<Difference> later;
  for (const LiveJob& job : second.running().view.jobs) {
    if (doubted.contains(job.job.id) && audit.can_compare(job)) audit.compare(job, later);
  }
  std::map<decltype(cell_of(second.running().view, {})), const Difference*> by_cell;
  for (const Difference& each : later) by_cell.emplace(cell_of(second.running().view, each), &each);
  for (Difference& each : differences) {
    if (each.cause != Cause::kUnknown) continue;
    const auto found = by_cell.find(cell_of(setup.view, each));
    if (found == by_cell.end() || !stands(each, *found->second)) {
      each.cause = Cause::kChangedWhileReading;
    }
  }
  return {};
}

template <class Matches>
std::size_t count_jobs_with(const LiveView& view, const std::vector<Difference>& differences,
                            Matches matches) {
  std::unordered_set<std::uint32_t> jobs;
  for (const Difference& each : differences) {
    if (matches(each)) jobs.insert(view.rows[each.row].job);
  }
  return jobs.size();
}

}  // namespace

Result<Verification> verify(const Setup& setup, const ReadAgain& again,
                            std::span<const LiveJob* const> jobs) {
  const LiveView& view = setup.view;
  const Audit audit(setup);
  Verification result;
  const auto compare = [&](const LiveJob& job) {
    if (!audit.can_compare(job)) return;
    ++result.compared;
    audit.compare(job, result.differences);
  };
  if (jobs.empty()) std::for_each(view.jobs.begin(), view.jobs.end(), compare);
  for (const LiveJob* job : jobs) compare(*job);
  if (const auto done = confirm(setup, again, result.differences); !done) {
    return failure(done.error());
  }
  result.differing = count_jobs_with(view, result.differences, std::mem_fn(&Difference::counts));
  result.unexplained =
      count_jobs_with(view, result.differences, std::mem_fn(&Difference::unexplained));
  result.skipped_columns = audit.skipped_columns();
  return result;
}

void count_places(const Setup& setup, std::vector<Difference>& differences) {
  std::vector<std::pair<std::uint32_t, double>> gains;
  for (const Difference& each : differences) {
    if (each.counts()) gains.emplace_back(each.row, each.computed - each.live);
  }
  if (gains.empty()) return;
  RankedQueue queue(setup.running, RankedQueue::Source::kController);
  for (Difference& each : differences) {
    if (each.counts()) each.places = queue[each.row].rank;
  }
  queue.add_points(gains);
  for (Difference& each : differences) {
    const auto rank = queue[each.row].rank;
    if (each.places && rank) *each.places -= *rank;
  }
}

}  // namespace priority::inline analysis
