// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/verify_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/reported_usage.h"
#include "analysis/verify/audit.h"
#include "io/format.h"

namespace priority::cli {

const CauseWords& words_for(Cause cause) {
  static constexpr std::array<CauseWords, 7> kWords{{
      {"", "the cause is not known"},
      {"changed_while_reading",
       "jobs or usage changed after sprio's figure was worked out, so this does not count"},
      {"tied_accounts",
       "multifactor ranks the users of tied accounts one account after the other, and "
       "priority/custom ranks them together"},
      {"new_association", "a user was added after the last recalculation"},
      {"depth_oblivious",
       "under DEPTH_OBLIVIOUS multifactor leaves out the siblings that have no job waiting"},
      {"partitions_changed",
       "multifactor does not scale partitions' factors anew when scontrol creates or deletes one"},
      {"qos_without_priority",
       "in a job with several QOS, multifactor gives a QOS of priority 0 the points of the "
       "highest"},
  }};
  return kWords.at(static_cast<std::size_t>(cause));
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
    return result->unexplained > 0 ? each.unexplained() : each.counts();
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

}  // namespace priority::cli
