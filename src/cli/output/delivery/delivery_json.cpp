// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <cmath>
#include <functional>

#include "cli/output/delivery/delivery_output.h"
#include "cli/output/grants/grant_fields.h"
#include "cli/output/page/page.h"
#include "io/format.h"

namespace priority::cli {
namespace {

// delivery.html with its style and scripts, put together by CMakeLists.txt.
constexpr char kDeliveryPage[] =
#include "delivery_page.inc"
    ;

void write_real_waits(const RealWaits& waits, JsonWriter& json) {
  json.field("started", waits.started).field("mean_wait", waits.mean);
  json.field("median_wait", waits.median).field("p95_wait", waits.p95);
}

void write_delivered(const DeliveryRow& row, JsonWriter& json) {
  json.field("jobs", row.jobs).field("hours", row.hours).field("usage", row.usage);
  json.field("refunded", row.refunded).field("granted", row.granted);
  write_real_waits(row.waits, json);
}

// Each row's part of each step's hours. To keep the page small enough to mail, the parts are
// rounded, and only the heaviest rows have them.
void write_delivery_history(const Delivery& delivery, JsonWriter& json) {
  constexpr std::size_t kMostHistories = 2000;
  constexpr double kPrecision = 1e6;
  std::vector<double> hours{0};
  for (const DeliveryRow& row : delivery.rows) hours.push_back(row.hours);
  std::sort(hours.begin(), hours.end(), std::greater<>());
  const double least = hours[std::min(kMostHistories, hours.size() - 1)];

  const std::vector<double>& all = delivery.total.history;
  json.field("step", delivery.period.step).array("times");
  for (std::size_t step = 0; step < all.size(); ++step) {
    json.value(format_time(delivery.period.edges[step]));
  }
  json.end().field("step_hours", all).array("histories");
  for (const DeliveryRow& row : delivery.rows) {
    json.array();
    for (std::size_t step = 0; row.hours > least && step < all.size(); ++step) {
      json.value(all[step] > 0 ? std::round(row.history[step] / all[step] * kPrecision) / kPrecision
                               : kMissing);
    }
    json.end();
  }
  json.end();
}

}  // namespace

void write_delivery(const Delivery& delivery, JsonWriter& json) {
  json.object().field("trace", delivery.trace_name);
  json.field("from", delivery.period.from).field("to", delivery.period.until);
  json.field("by", kReportByNames.at(static_cast<std::size_t>(delivery.by)));
  json.field("tres", delivery.tres).field("shares_assumed", delivery.shares_assumed);
  write_delivered(delivery.total, json.object("total"));
  json.end().array("rows");
  for (const DeliveryRow& row : delivery.rows) {
    json.object().field("name", row.name).key("parent");
    row.depth == 0 ? json.null() : json.value(row.parent);
    write_delivered(row, json.field("shares", row.shares));
    json.end();
  }
  json.end().field("ledger",
                   delivery.ledger.empty() ? std::nullopt : std::optional(delivery.ledger));
  json.array("grants");
  for (const DeliveredGrant& each : delivery.grants) {
    write_holder(each.account, each.user, json.object());
    write_grant(each.grant, json);
    json.end();
  }
  json.end().array("sizes");
  for (const WaitsOfSize& size : delivery.sizes) {
    json.object().field("min_cpus", size.min_cpus).field("max_cpus", size.max_cpus);
    write_real_waits(size.waits, json);
    json.end();
  }
  json.end().array("warnings");
  for (const std::string& note : delivery.notes) json.object().field("message", note).end();
  json.end();
}

Result<void> write_delivery_page(const std::string& path, const Delivery& delivery) {
  JsonWriter json;
  write_delivery(delivery, json);
  // As the clocks of the site had them, wherever the reader is.
  json.field("from_text", format_time(delivery.period.from));
  json.field("to_text", format_time(delivery.period.until));
  write_delivery_history(delivery, json);
  return write_page(path, {kDeliveryPage, sizeof kDeliveryPage - 1}, json);
}

}  // namespace priority::cli
