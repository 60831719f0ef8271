// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/grants/balance_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/output/grants/grant_fields.h"
#include "cli/output/metrics.h"

namespace priority::cli {
namespace {

std::string hours_text(double seconds) { return format_hours(in_hours(seconds)); }

std::string ledger_label(const ListedBalance& each) {
  return each.ledger.empty() ? "GrpTRESMins=" + each.tres : each.ledger;
}

// For a holder with no grant in force.
std::string when_in_force(const ListedBalance& each) {
  Day ended = kFirstDay;
  Day next = kLastDay;
  for (const GrantPeriod& grant : each.balance.grants) {
    if (grant.end < each.today) ended = std::max(ended, grant.end);
    if (grant.start > each.today) next = std::min(next, grant.start);
  }
  return std::string("no grant is in force.") +
         (ended != kFirstDay ? " The last ended on " + format_day(ended) + "." : "") +
         (next != kLastDay ? " The next starts on " + format_day(next) + "." : "");
}

std::string what_is_left(const GrantBalance& balance) {
  std::string amount =
      balance.left() >= 0
          ? fmt::format("{} left of {}.", hours_text(balance.left()), hours_text(balance.granted))
          : fmt::format("none left of {}, and {} over.", hours_text(balance.granted),
                        hours_text(-balance.left()));
  if (balance.reserved <= 0) return amount;
  return fmt::format("{} Running jobs may still take {} {}.", amount, hours_text(balance.reserved),
                     balance.reserved <= balance.left() ? "of those" : "more");
}

std::string how_long(const ListedBalance& each) {
  const GrantBalance& balance = each.balance;
  if (each.ledger.empty())
    return "This is Slurm's GrpTRESMins budget, which decays with fair share.";
  const Day runs_out = balance.runs_out(each.today);
  std::string ending = balance.end == kLastDay ? "he grant has no end"
                                               : "he grant ends on " + format_day(balance.end);
  if (balance.last_day > balance.end) ending += ", and another follows";
  if (balance.left() <= 0 || balance.per_day <= 0) return "T" + ending + ".";
  const bool lasts = runs_out == kLastDay || runs_out > balance.end;
  return fmt::format("At the last {} days' rate they {}; t{}.", GrantBalance::kRecentDays,
                     lasts ? "are enough" : "last until " + format_day(runs_out), ending);
}

void print_in_words(const ListedBalance& each, BalanceDetail detail, const Invocation& call) {
  const GrantBalance& balance = each.balance;
  const std::string holder =
      each.qos.empty() ? holder_name(balance.account, balance.user) : "QOS " + each.qos;
  print_line(fmt::format("{}, {} hours: {}", holder, each.ledger.empty() ? each.tres : each.ledger,
                         balance.in_force() ? what_is_left(balance) : when_in_force(each)),
             balance.left() > 0 ? Style::kPlain : Style::kBad);
  if (balance.in_force()) print_line(how_long(each));
  // The sums hide that a part of the hours ends sooner.
  const auto in_force = [&](const GrantPeriod& grant) { return grant.in_force(each.today); };
  if (!balance.grants.empty() &&
      (detail.all || std::ranges::count_if(balance.grants, in_force) > 1)) {
    TextTable table = table_of_grants();
    for (const GrantPeriod& grant : balance.grants) {
      if (detail.all || in_force(grant)) add_grant(balance.account, balance.user, grant, table);
    }
    table.print(call);
  }
  if (!detail.members || balance.members.empty()) return;
  TextTable table({"<User", "Hours used"});
  for (const GrantBalance::Member& member : balance.members)
    table.add({member.user, hours_text(member.used)});
  table.print(call);
}

void print_as_table(std::span<const ListedBalance> balances, BalanceDetail detail,
                    const Invocation& call) {
  std::vector<std::string> headings{"<LEDGER", "<ACCOUNT", "<USER", "<QOS"};
  if (detail.members) {
    headings.insert(headings.end(), {"<MEMBER", "USED"});
  } else if (detail.all) {
    headings.insert(headings.end(), {"<NAME", "<START", "<END", "GRANTED", "USED", "<IN_FORCE"});
  } else {
    headings.insert(headings.end(), {"GRANTED", "USED", "RESERVED", "LEFT", "<RUNS_OUT", "<END"});
  }
  TextTable table(headings);
  const auto hours = [](double seconds) { return fmt::format("{:.4f}", in_hours(seconds)); };
  for (const ListedBalance& each : balances) {
    const GrantBalance& balance = each.balance;
    const auto add = [&](std::vector<std::string> cells) {
      cells.insert(cells.begin(), {ledger_label(each), balance.account, balance.user, each.qos});
      table.add(cells);
    };
    if (detail.members) {
      for (const auto& member : balance.members) add({member.user, hours(member.used)});
    } else if (detail.all) {
      for (const GrantPeriod& grant : balance.grants) {
        add({grant.name, format_day(grant.start), format_day(grant.end), hours(grant.granted),
             hours(grant.used), grant.in_force(each.today) ? "yes" : "no"});
      }
    } else {
      add({hours(balance.granted), hours(balance.used), hours(balance.reserved),
           hours(balance.left()), format_day(balance.runs_out(each.today)),
           format_day(balance.end)});
    }
  }
  table.print(call);
}

}  // namespace

void print_balances(std::span<const ListedBalance> balances, BalanceDetail detail,
                    const Invocation& call) {
  if (!call.prose()) return print_as_table(balances, detail, call);
  for (const ListedBalance& each : balances) {
    if (&each != balances.data()) print_line();
    print_in_words(each, detail, call);
  }
}

void write_balances(std::span<const ListedBalance> balances, BalanceDetail detail,
                    JsonWriter& json) {
  const auto unless_empty = [](const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
  };
  json.array("balances");
  for (const ListedBalance& each : balances) {
    const GrantBalance& balance = each.balance;
    json.object().field("ledger", unless_empty(each.ledger));
    write_holder(balance.account, balance.user, json);
    json.field("qos", unless_empty(each.qos)).field("tres", unless_empty(each.tres));
    json.field("granted", in_hours(balance.granted)).field("used", in_hours(balance.used));
    json.field("reserved", in_hours(balance.reserved)).field("left", in_hours(balance.left()));
    write_day("runs_out", balance.runs_out(each.today), json);
    json.array("grants");
    for (const GrantPeriod& grant : balance.grants) {
      if (!detail.all && !grant.in_force(each.today)) continue;
      write_grant(grant, json.object());
      json.field("in_force", grant.in_force(each.today)).end();
    }
    json.end().array("members");
    for (const GrantBalance::Member& member : balance.members) {
      json.object().field("user", member.user).field("used", in_hours(member.used)).end();
    }
    json.end().end();
  }
  json.end();
}

void print_balance_metrics(std::span<const ListedBalance> balances, const std::string& cluster) {
  PrometheusText text(cluster);
  const auto gauge = [&](std::string_view name, std::string_view help, const auto& value_of) {
    text.gauge(name, help);
    for (const ListedBalance& each : balances) {
      text.add(value_of(each.balance), PrometheusText::labels({{"ledger", ledger_label(each)},
                                                               {"account", each.balance.account},
                                                               {"user", each.balance.user},
                                                               {"qos", each.qos}}));
    }
  };
  gauge("grant_hours", "The hours of the grants in force.",
        [](const GrantBalance& of) { return in_hours(of.granted); });
  gauge("grant_used_hours", "What has been used of those.",
        [](const GrantBalance& of) { return in_hours(of.used); });
  gauge("grant_reserved_hours", "What running jobs may still take of those.",
        [](const GrantBalance& of) { return in_hours(of.reserved); });
  gauge("grant_end_timestamp_seconds", "When the holder's last grant ends, with its renewals.",
        [](const GrantBalance& of) {
          return of.last_day == kLastDay ? kMissing : start_of(of.last_day + 1);
        });
  write_output(text.text());
}

}  // namespace priority::cli
