// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/receipts.h"

#include <fmt/format.h>

#include <cmath>

namespace priority::cli {
namespace {

// Before any decay, in seconds; missing if the ledger's charge had no value.
double paid(const Receipt& run, const Price& price) {
  return price.rate * price.factor * static_cast<double>(run.seconds(price.from));
}

// The main ledger's first.
std::vector<Price> prices_of(const Receipt& run) {
  std::vector<Price> prices{run.price_in(kMainLedger).value_or(Price())};
  std::ranges::copy_if(run.prices, std::back_inserter(prices), [](const Price& each) {
    return each.ledger != kMainLedger && each.ledger != kQosLedger;
  });
  return prices;
}

std::string notes_on(const Receipt& run, bool refunded) {
  std::vector<std::string> notes;
  if (refunded) notes.emplace_back("refunded");
  if (run.has(Receipt::kImported)) notes.emplace_back("imported");
  if (run.has(Receipt::kEndUnseen)) notes.emplace_back("its end was not seen");
  if (run.outage > 0) {
    notes.push_back(format_span(static_cast<double>(run.outage)) + " of an outage not charged");
  }
  return join(notes);
}

}  // namespace

ReceiptPrinter::ReceiptPrinter(const Invocation& call)
    : call_(call),
      table_({"<JOB", "<USER", "<ACCOUNT", "<PARTITION", "<QOS", "<START", "<END", "SECONDS",
              "HOURS", "<LEDGER_HOURS", "<NOTES"}) {
  json_.object().array("receipts");
}

void ReceiptPrinter::add(const Receipt& run, bool refunded) {
  if (++count_ > kMost) return;
  const RunDetails& details = run.details;
  const std::vector<Price> prices = prices_of(run);
  if (!call_.json) {
    std::vector<std::string> named;
    for (const Price& each : std::span(prices).subspan(1)) {
      named.push_back(each.ledger + "=" +
                      (std::isnan(each.rate)
                           ? "unpriced"
                           : fmt::format("{:.2f}", paid(run, each) / kSecondsInHour)));
    }
    return table_.add({run.job(), details.user, details.account, details.partition, details.qos,
                       format_time(run.began()), format_time(run.ended()),
                       std::to_string(run.seconds()),
                       fmt::format("{:.2f}", paid(run, prices[0]) / kSecondsInHour),
                       join(named, ","), notes_on(run, refunded)});
  }
  json_.object().field("job_id", run.job_id).field("job", run.job()).field("user", details.user);
  json_.field("account", details.account).field("partition", details.partition);
  json_.field("qos", details.qos).field("submit", details.submit).field("start", run.began());
  json_.field("end", run.ended()).field("seconds", run.seconds()).field("outage", run.outage);
  json_.field("refunded", refunded).field("imported", run.has(Receipt::kImported)).array("paid");
  for (const Price& each : prices) {
    json_.object().field("ledger", each.ledger.empty() ? std::nullopt : std::optional(each.ledger));
    json_.field("amount", paid(run, each)).end();
  }
  json_.end().end();
}

Result<void> ReceiptPrinter::print(const std::vector<std::string>& warnings) {
  if (count_ > kMost) {
    return failure(
        fmt::format("that is {} receipts, over the limit of {}; choose fewer with -A, -u, "
                    "--from or --to",
                    count_, kMost));
  }
  if (call_.json) {
    json_.end().array("warnings");
    for (const std::string& warning : warnings) json_.object().field("message", warning).end();
    json_.print();
  } else {
    if (!call_.parsable) table_.drop_empty_columns();  // scripts count on their places
    count_ == 0 && call_.prose() ? print_line("There is no such receipt.") : table_.print(call_);
  }
  for (const std::string& warning : warnings) print_notice("warning", warning);
  return {};
}

}  // namespace priority::cli
