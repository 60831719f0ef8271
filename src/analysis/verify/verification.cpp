// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/verify/verification.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "analysis/ranked_queue.h"
#include "analysis/reported_usage.h"
#include "analysis/setup/comparison.h"
#include "analysis/verify/audit.h"
#include "io/format.h"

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

bool is_unexplained(const Difference& difference) { return difference.cause == Cause::kUnknown; }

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
  result.unexplained = count_jobs_with(view, result.differences, is_unexplained);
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

Caveats verification_caveats(const Setup& setup, const Verification& result) {
  const LiveView& view = setup.view;
  Caveats caveats = setup.caveats(true);
  if (!setup.changes.empty()) {
    caveats.add_alert("the settings that were checked are not those in force: " +
                      describe_changes(setup.changes, "checked"));
  }
  if (!result.skipped_columns.empty()) {
    caveats.add_note("these columns were not compared: " + join(result.skipped_columns));
  }
  std::map<Cause, std::size_t> counts;
  for (const Difference& each : result.differences) ++counts[each.cause];
  for (const auto& [cause, count] : counts) {
    if (cause == Cause::kUnknown) continue;
    const CauseWords& words = words_for(cause);
    caveats.add_note(
        fmt::format("{} ({}): {}", words.name, count_of(count, "figure"), words.meaning));
  }
  if (result.unexplained > 0) {
    caveats.add_note(
        "sprio shows a reconfigure, a change of shares or tables, or another job's hold only after "
        "the next recalculation; if there was one, try again in " +
        format_span(static_cast<double>(setup.running.policy().calc_period())));
  }
  if (!setup.custom && !view.conf.has_database()) {
    caveats.add_note("priority/custom will count age and fair share, which are 0 now");
  }
  if (!setup.custom && !setup.conf.settings.parameters.empty()) {
    caveats.add_note(
        "multifactor ignores PriorityParameters, and so does this; try them with 'spolicy whatif "
        "--set PriorityType=priority/custom'");
  }
  caveats.add_note(
      "this checks how priorities follow from today's usage, not how usage is counted");
  return caveats;
}

void alert_unless_sprio_agrees(const Setup& setup, const ReadAgain& again,
                               std::span<const LiveJob* const> jobs, Caveats& caveats) {
  const auto result = verify(setup.running, again, jobs);
  if (!result) return caveats.add_alert("the figures were not checked: " + result.error());
  if (result->differing == 0) return;
  const auto& all = result->differences;
  const auto shown = std::find_if(all.begin(), all.end(), [&](const Difference& each) {
    return result->unexplained > 0 ? is_unexplained(each) : each.counts();
  });
  caveats.add_alert(fmt::format(
      "spolicy works out other figures than sprio for {}, such as {} {:.0f} against sprio's {:.0f} "
      "for job {}; {}; see 'spolicy verify'",
      count_of(result->differing, "job"), shown->column_name(), shown->computed, shown->live,
      setup.view.job_of(shown->row).label(), words_for(shown->cause).meaning));
}

void alert_unless_sshare_agrees(const Setup& setup, const std::string& user, Caveats& caveats) {
  const Setup& running = setup.running;
  const Tree& tree = running.tree();
  const Audit audit(running);
  std::size_t count = 0;
  std::string example;
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    const auto computed =
        user.empty() || tree[at].user == user ? audit.other_fairshare(at) : std::nullopt;
    if (!computed || ++count > 1) continue;
    example = fmt::format(
        "{} against sshare's {} for {} in {}; {}", format_fraction(*computed),
        format_fraction(told_fairshare(running, *setup.view.reported(tree[at].id))), tree[at].user,
        tree[at].account, words_for(audit.causes().of_association(at)).meaning);
  }
  if (count == 0) return;
  caveats.add_alert("spolicy works out another fair share than the controller for " +
                    count_of(count, "association") + ", such as " + example);
}

}  // namespace priority::inline analysis
