// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/output/csv_text.h"
#include "cli/output/delivery/delivery_output.h"
#include "cli/output/grants/grant_fields.h"
#include "cli/output/text.h"

namespace priority::cli {
namespace {

constexpr std::size_t kDeliveryTextColumns = 2;  // the first of these

std::vector<std::string> delivery_columns(const Delivery& delivery) {
  std::vector<std::string> names{"name",   "parent",    "jobs",        "hours",   "usage",
                                 "shares", "mean_wait", "median_wait", "p95_wait"};
  if (!delivery.ledger.empty()) names.insert(names.end(), {"refunded", "granted"});
  return names;
}

std::vector<std::string> delivery_cells(const Delivery& delivery, const DeliveryRow& row) {
  const auto seconds = [](double wait) {
    return std::isnan(wait) ? "" : fmt::format("{:.1f}", wait);
  };
  const auto hours = [](double amount) {
    return std::isnan(amount) ? "" : fmt::format("{:.4f}", amount);
  };
  std::vector<std::string> cells{row.name,
                                 row.parent,
                                 std::to_string(row.jobs),
                                 hours(row.hours),
                                 format_fraction(row.usage),
                                 format_fraction(row.shares),
                                 seconds(row.waits.mean),
                                 seconds(row.waits.median),
                                 seconds(row.waits.p95)};
  if (!delivery.ledger.empty())
    cells.insert(cells.end(), {hours(row.refunded), hours(row.granted)});
  return cells;
}

void print_delivery_for_programs(const Delivery& delivery, const Invocation& call) {
  std::vector<std::string> headings = delivery_columns(delivery);
  for (std::size_t at = 0; at < kDeliveryTextColumns; ++at) headings[at].insert(0, "<");
  TextTable table(headings);
  for (const DeliveryRow& row : delivery.rows) table.add(delivery_cells(delivery, row));
  table.print(call);
}

std::string part_as_percent(double part) {
  return std::isnan(part) ? "-" : fmt::format("{:.1f}%", 100 * part);
}

std::string wait_as_span(double seconds) {
  return std::isnan(seconds) ? "-" : format_span(seconds);
}

void print_delivery_rows(const Delivery& delivery, const Invocation& call) {
  constexpr std::array<const char*, 4> kHeadings{"<Account", "<User", "<Partition", "<QOS"};
  constexpr std::size_t kDeepestIndent = 16;
  const int decimals = delivery.total.hours < 100 ? 3 : (delivery.total.hours < 1e5 ? 1 : 0);
  std::vector<std::string> headings{kHeadings.at(static_cast<std::size_t>(delivery.by)),
                                    "Jobs",
                                    "Hours",
                                    "Usage",
                                    "Shares",
                                    "MeanWait",
                                    "P95Wait"};
  constexpr int kAfterHours = 3;
  if (!delivery.ledger.empty())
    headings.insert(headings.begin() + kAfterHours, {"Refunded", "Granted"});
  TextTable table(headings);
  const auto hours = [&](double amount) {
    return std::isnan(amount) ? "-" : fmt::format("{:.{}f}", amount, decimals);
  };
  const auto add = [&](const DeliveryRow& row, const std::string& name) {
    std::vector<std::string> cells{std::string(std::min(row.depth, kDeepestIndent), ' ') + name,
                                   std::to_string(row.jobs),
                                   hours(row.hours),
                                   part_as_percent(row.usage),
                                   part_as_percent(row.shares),
                                   wait_as_span(row.waits.mean),
                                   wait_as_span(row.waits.p95)};
    if (!delivery.ledger.empty())
      cells.insert(cells.begin() + kAfterHours, {hours(row.refunded), hours(row.granted)});
    table.add(cells);
  };
  for (const DeliveryRow& row : delivery.rows) add(row, row.name);
  if (call.prose()) add(delivery.total, "(all)");
  table.print(call);
}

void print_waits_by_size(const Delivery& delivery, const Invocation& call) {
  TextTable table({"<CPUs", "Started", "MeanWait", "MedianWait", "P95Wait"});
  for (const auto& [least, most, waits] : delivery.sizes) {
    table.add({most == 1 ? "1" : fmt::format("{}-{}", least, most), std::to_string(waits.started),
               wait_as_span(waits.mean), wait_as_span(waits.median), wait_as_span(waits.p95)});
  }
  table.print(call);
}

}  // namespace

void print_delivery(const Delivery& delivery, const Invocation& call) {
  if (call.parsable) return print_delivery_for_programs(delivery, call);
  if (call.prose()) {
    print_line(
        fmt::format("{}: from {} to {}, in hours of {}", delivery.trace_name,
                    format_time(delivery.period.from), format_time(delivery.period.until),
                    delivery.ledger.empty() ? delivery.tres : "the ledger " + delivery.ledger));
    print_line();
  }
  print_delivery_rows(delivery, call);
  if (call.prose() && !delivery.grants.empty()) {
    print_line();
    TextTable table = table_of_grants();
    for (const DeliveredGrant& each : delivery.grants)
      add_grant(each.account, each.user, each.grant, table);
    table.print(call);
  }
  if (!call.prose() || delivery.sizes.empty()) return;
  print_line();
  print_waits_by_size(delivery, call);
}

std::string delivery_csv(const Delivery& delivery) {
  std::string text = join(delivery_columns(delivery), ",") + "\n";
  for (const DeliveryRow& row : delivery.rows) {
    std::vector<std::string> cells = delivery_cells(delivery, row);
    for (std::size_t at = 0; at < kDeliveryTextColumns; ++at) cells[at] = csv_text(cells[at]);
    text += join(cells, ",") + "\n";
  }
  return text;
}

}  // namespace priority::cli
