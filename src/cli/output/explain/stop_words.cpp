// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/explain/stop_words.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/output/grants/grant_fields.h"
#include "io/format.h"

namespace priority::cli {
namespace {

constexpr const char* kAskForHours = "Ask an admin for more hours; 'spolicy balance' shows them.";

// Where the balances or the policy are out of sight, squeue's reason is all there is.
BlockerWords describe_mark(const Policy& policy, const LiveJob& job) {
  const std::string text = job.reason_detail.substr(kStopPrefix.size());
  const bool of_rule = std::ranges::count(policy.parameters().rules, text, &SiteRule::say) > 0 ||
                       text.find(" hours") == std::string::npos;
  return {of_rule ? "rule" : "grant",
          "The site's policy stops it: " + text + (text.ends_with('.') ? "" : "."),
          "It waits for as long as that holds.",
          of_rule ? "Change the job, or ask an admin." : kAskForHours};
}

void describe_no_grant(const LiveView& view, const GrantBalance& balance, BlockerWords& words) {
  for (const GrantPeriod& each : balance.grants) {
    if (each.start <= day_of(view.now)) continue;
    const auto start = static_cast<Time>(start_of(each.start));
    words.until = std::min(words.until.value_or(start), start);
  }
  words.when = words.until ? "The next begins at " + time_ahead(view, *words.until) + "."
                           : "It waits until there is one.";
}

BlockerWords describe_grant(const LiveView& view, const Snapshot& snapshot, const Stop& stop) {
  const std::string& ledger = snapshot.policy().parameters().ledgers[stop.index].name;
  const GrantBalance& balance = snapshot.grants(stop.index)->all[stop.balance];
  const std::string holder = site::owner_of(balance.account, balance.user);
  BlockerWords words{.kind = "grant",
                     .when = std::string(kWaitingIsNoUse),
                     .remedy = kAskForHours,
                     .limit = ledger,
                     .owner = balance.user.empty() ? balance.account : balance.user,
                     .owner_kind = balance.user.empty() ? "account" : "user",
                     .value = in_hours(balance.granted),
                     .used = in_hours(balance.used),
                     .needed = in_hours(stop.cost)};
  if (stop.kind == Stop::Kind::kNoGrant) {
    words.why = fmt::format("No grant of {} hours is in force for {}.", ledger, holder);
    describe_no_grant(view, balance, words);
  } else if (stop.kind == Stop::Kind::kNoPrice) {
    words.why = fmt::format("The site's policy gives it no price in {} hours.", ledger);
    words.remedy = "Ask an admin.";
  } else if (stop.kind == Stop::Kind::kNoTimeLimit) {
    words.why = fmt::format("It needs a time limit to use the {} hours of {}.", ledger, holder);
  } else {
    const std::string needed = format_hours(words.needed);
    const std::string room = format_hours(in_hours(stop.room < 1 ? 0 : stop.room));
    words.why = fmt::format("It can cost {} {} hours, and the grant of {} has room for {}{}.",
                            needed, ledger, holder, room == needed ? "just under " : "", room);
    if (balance.reserved > 0) {
      words.details = {fmt::format("Another {} hours are set aside for running jobs.",
                                   format_hours(in_hours(balance.reserved)))};
    }
    words.when = stop.cost <= stop.room + balance.reserved
                     ? "It waits until running jobs end early, or there are more hours."
                     : "It waits until there are more hours.";
  }
  return words;
}

}  // namespace

BlockerWords describe_stop(const LiveView& view, const Snapshot& snapshot, const LiveJob& job,
                           const Blocker& blocker) {
  if (!blocker.stop) return describe_mark(snapshot.policy(), job);
  BlockerWords words;
  if (blocker.stop->kind == Stop::Kind::kRule) {
    const SiteRule& rule = snapshot.policy().parameters().rules[blocker.stop->index];
    words = {"rule", "The site's rule " + rule.name + " stops it.",
             "It waits for as long as the rule applies.", "Change the job, or ask an admin."};
    words.limit = rule.name;
  } else {
    words = describe_grant(view, snapshot, *blocker.stop);
  }
  if ((words.longest_time_limit = blocker.time_limit)) {
    words.remedy = fmt::format("With a time limit of {} or less it could wait for its turn.",
                               format_slurm_time(*blocker.time_limit));
  }
  return words;
}

}  // namespace priority::cli
