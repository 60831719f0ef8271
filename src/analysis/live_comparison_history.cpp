// SPDX-License-Identifier: GPL-2.0-or-later
// Other usage than the controller's: what a rebuild from a trace would make of it.
#include <algorithm>
#include <map>

#include "analysis/live_comparison.h"
#include "analysis/usage/rebuild.h"
#include "io/format.h"
#include "priority/text.h"

namespace priority {
namespace {

constexpr Time kStaleTrace = 3600;

std::uint32_t position_of(std::vector<std::string>& names, const std::string& name) {
  if (names.empty()) names.emplace_back();
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = names.insert(found, name);
  return static_cast<std::uint32_t>(found - names.begin());
}

TraceJob run_so_far(const LiveView& view, const LiveJob& live, Trace& trace) {
  TraceJob job;
  job.id = live.label();
  job.start = live.start;
  job.run = static_cast<std::uint32_t>(std::max<Time>(view.now - live.start, 0));
  job.limit =
      static_cast<std::uint32_t>(std::min<double>(live.job.time_limit, TraceJob::kUnlimited));
  job.user = position_of(trace.users, live.user);
  job.account = position_of(trace.accounts, live.account);
  job.reservation = position_of(trace.reservations, live.reservation);
  job.wckey = position_of(trace.wckeys, live.wckey);
  job.interactive = live.job.interactive;
  job.in_array = live.job.in_array;
  if (live.rows > 0) {
    const LiveRow& row = view.rows[live.first_row];
    job.partition = position_of(trace.partitions, view.cluster.partitions[row.partition].name);
    if (row.qos != kNoIndex) job.qos = position_of(trace.qos, view.cluster.qos[row.qos].name);
  }
  job.allocated = static_cast<std::uint32_t>(trace.resources.size());
  std::vector<std::uint64_t>& counts = trace.resources.emplace_back(trace.tres.size());
  for (std::size_t at = 0; at < live.job.tres.size(); ++at) {
    counts[*find_tres(trace.tres, view.conf.tres[at])] = live.job.tres[at];
  }
  return job;
}

// Takes each job that runs as if it ended now, whether the trace knows of it or not.
void end_running_jobs(const LiveView& view, Trace& trace, Time written) {
  for (const std::string& name : view.conf.tres) {
    if (!find_tres(trace.tres, name)) trace.tres.push_back(name);
  }
  for (std::vector<std::uint64_t>& counts : trace.resources) counts.resize(trace.tres.size());
  std::map<std::string, std::size_t> recorded;
  for (TraceJob& job : std::exchange(trace.running, {})) {
    recorded[job.id] = trace.jobs.size();
    trace.jobs.push_back(std::move(job));
  }
  for (const LiveJob& live : view.jobs) {
    if (live.state != LiveJob::State::kRunning) continue;
    const auto found = recorded.find(live.label());
    if (found == recorded.end() || trace.jobs[found->second].start < live.start) {
      trace.jobs.push_back(run_so_far(view, live, trace));
      continue;
    }
    // The trace's Elapsed leaves out its suspensions so far.
    TraceJob& job = trace.jobs[found->second];
    const Time known_until = std::max(std::min(written, view.now), job.start + job.run);
    job.run += static_cast<std::uint32_t>(std::max<Time>(view.now - known_until, 0));
  }
}

}  // namespace

Result<void> LiveComparison::try_history(Trace trace, Time written) {
  // With no database, multifactor has no usage of its own that the trace would have to join.
  const bool needs_recorded = running_.custom || view_.conf.has_database();
  const bool usage_hidden =
      (wanted_.no_usage && needs_recorded) || view_.hidden.jobs || view_.hidden.partitions;
  if (running_.custom) read_state();
  if (usage_hidden || wanted_.no_formulas) {
    return failure("past usage cannot be priced here, for want of " +
                   join(caveats(true).unseen, "; "));
  }
  if (auto whole = check_prices_are_known(wanted_); !whole) return whole;

  Time last = 0;
  for (const TraceJob& job : trace.jobs) last = std::max(last, job.start + job.run);
  if (const Time made = std::max(last, written); made < view_.now - kStaleTrace) {
    caveats_.add_alert("the trace is from " + format_time(made) +
                       ", so the jobs that have ended since then are left out");
  }
  end_running_jobs(view_, trace, written);

  SavedState saved;
  saved.header.with_database = view_.conf.has_database();
  saved.ledger = present_ledger(running_).release();
  if (saved_.state) saved.sections = saved_.state->sections;
  UsageBooks books(std::move(saved), wanted_.context);
  // Nothing here is told apart by marks.
  books.records.reach.since = books.records.reach.forgotten = 0;
  if (saved_.named) {
    books.named = *saved_.named;
    books.named.advance(books.context, books.kind, {}, view_.now);
  }
  if (running_.custom && (!saved_.state || saved_.imprint)) {
    caveats_.add_unseen("refunds and adjustments, which only the controller's log has");
  }
  auto change = rebuild_usage(books, trace, {.force = true});
  if (!change) return failure(change.error());
  for (std::string& warning : change->warnings) caveats_.add_note(std::move(warning));
  for (std::string& shortfall : change->shortfalls) caveats_.add_alert(std::move(shortfall));
  caveats_.add_note("the new usage is that of 'spolicy usage rebuild': " + change->entry.details);

  wanted_.context.tree = change->after.context.tree;
  wanted_.rebuilt = std::make_shared<const UsageBooks>(std::move(change->after));
  find_usage(wanted_);
  wanted_.unseen = wanted_.unseen.without(Need::kHistory | Need::kLedger);
  if (!wanted_.no_usage) wanted_.unseen = wanted_.unseen.without(Need::kShares | Need::kUsage);
  for (std::size_t i = 0; i < kColumns; ++i) {
    const auto column = static_cast<Column>(i);
    if (!wanted_.can_compute(column) && wanted_.policy().needs(column).any(Need::kUsage)) {
      return failure("a formula that reads usage cannot be worked out here, for want of " +
                     join(caveats(true).unseen, "; "));
    }
  }
  return {};
}

}  // namespace priority
