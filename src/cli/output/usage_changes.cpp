// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/usage_changes.h"

#include <fmt/format.h>

#include <cstdio>

#include "cli/output/json_writer.h"
#include "cli/output/text.h"

namespace priority::cli {
namespace {

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

std::string book_label(const BookName& book) {
  return book.ledger + (book.partition.empty() ? "" : "/" + book.partition) +
         (book.previous ? " (period before)" : "");
}

}  // namespace

void print_usage_preview(const UsageOutcome& outcome, const Invocation& call) {
  TextTable table(
      {"<ACCOUNT", "<USER", "<PARTITION", "<LEDGER", "BEFORE", "AFTER", "CHANGE_HOURS"});
  const auto amount = [&](double seconds) {
    return call.prose() ? fmt::format("{:.2f}", seconds / 3600) : fmt::format("{:.0f}", seconds);
  };
  for (const MovedUsage& each : outcome.moved) {
    const Association& who = each.association;
    table.add({who.account, who.user, who.partition, book_label(each.book), amount(each.before),
               amount(each.after), fmt::format("{:+.2f}", (each.after - each.before) / 3600)});
  }
  if (call.json) {
    std::fputs(table.render({}).c_str(), stderr);
  } else if (outcome.moved.empty() && call.prose()) {
    print_line("No association's usage moves.");
  } else {
    if (call.prose())
      print_line(outcome.tres.empty() ? "Usage, in hours:"
                                      : "Usage of " + outcome.tres + ", in hours:");
    table.print(call);
  }
  std::fflush(stdout);
  for (const std::string& warning : outcome.warnings) print_notice("warning", warning);
}

void print_usage_outcome(const UsageOutcome& outcome, const Invocation& call) {
  if (call.prose())
    print_line(outcome.id.empty() ? "Nothing was changed."
                                  : "Applied and saved as " + outcome.id + ".");
  if (!call.json) return;
  JsonWriter json;
  json.object().field("id", unless_empty(outcome.id)).field("applied", !outcome.id.empty());
  json.field("tres", unless_empty(outcome.tres)).array("changes");
  for (const MovedUsage& each : outcome.moved) {
    json.object().field("account", each.association.account).field("user", each.association.user);
    json.field("partition", each.association.partition)
        .field("ledger", unless_empty(each.book.ledger));
    json.field("ledger_partition", unless_empty(each.book.partition))
        .field("period", each.book.previous ? -1 : 0);
    json.field("before", each.before).field("after", each.after).end();
  }
  json.end().array("warnings");
  for (const std::string& warning : outcome.warnings) json.object().field("message", warning).end();
  json.print();
}

void print_usage_log(const UsageLog& log, const Invocation& call) {
  if (call.json) {
    JsonWriter json;
    json.object().array("entries");
    for (const UsageEntry& each : log) {
      json.object().field("id", each.id).field("time", each.time).field("by", each.by);
      json.field("action", each.action)
          .field("details", each.details)
          .field("reason", each.reason)
          .end();
    }
    return json.print();
  }
  if (log.empty() && call.prose()) return print_line("No change to usage has been made.");
  TextTable table({"<ID", "<TIME", "<BY", "<ACTION", "<DETAILS", "<REASON"});
  for (const UsageEntry& each : log)
    table.add({each.id, format_time(each.time), each.by, each.action, each.details, each.reason});
  table.print(call);
}

}  // namespace priority::cli
