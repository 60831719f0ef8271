// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/files/account_listing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "site/files/account_rules.h"

namespace priority::site {
namespace {

using ListingRow = std::map<std::string, std::string>;

// After `columns` come the others that any row has.
std::string listing_of(std::vector<std::string> columns, std::vector<ListingRow> rows) {
  for (const ListingRow& row : rows) {
    for (const auto& [key, value] : row) {
      if (std::ranges::count(columns, key) == 0) columns.push_back(key);
    }
  }
  std::string text = fmt::format("{}\n", fmt::join(columns, "|"));
  for (ListingRow& row : rows) {
    for (const std::string& column : columns)
      text += row[column] + (&column == &columns.back() ? "\n" : "|");
  }
  return text;
}

void add_to_list(std::string& list, std::string_view item) {
  list.append(list.empty() ? "" : ",").append(item);
}

ListingRow row_with(const Site& site, const AccountRules& rules, bool of_qos) {
  ListingRow row = rules.unread;
  for (const Limit& limit : rules.limits) {
    add_to_list(row[limit.name(of_qos)],
                fmt::format("{}{:.0f}", limit.counts_tres() ? site.tres[limit.tres] + "=" : "",
                            limit.value));
  }
  return row;
}

}  // namespace

std::string association_listing(const Site& site) {
  const auto& all = site.accounting.associations;
  std::vector<ListingRow> rows;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const Association& each = all[at];
    const std::uint32_t parent = site.position_of(each.parent);
    ListingRow& row = rows.emplace_back(row_with(site, site.association_rules[at], false));
    row.insert({{"Account", each.account},
                {"User", each.user},
                {"Partition", each.partition},
                {"ParentName", each.is_user() || parent == kNoIndex ? "" : all[parent].account},
                {"Share", each.use_parent ? "parent" : fmt::format("{:.0f}", each.shares)},
                {"Priority", std::to_string(each.priority)}});
  }
  return listing_of({"Account", "User", "Partition", "ParentName", "Share", "Priority"},
                    std::move(rows));
}

std::string qos_listing(const Site& site) {
  std::vector<ListingRow> rows;
  for (std::size_t at = 0; at < site.qos_rules.size(); ++at) {
    const Qos& qos = site.cluster.qos[at];
    const AccountRules& rules = site.qos_rules[at];
    ListingRow& row = rows.emplace_back(row_with(site, rules, true));
    row.insert({{"Name", qos.name},
                {"Priority", std::to_string(qos.priority)},
                {"UsageFactor", fmt::format("{}", qos.usage_factor)},
                {"Preempt", fmt::format("{}", fmt::join(rules.preempts, ","))},
                {"PreemptMode", rules.preempt_mode},
                {"GraceTime", std::to_string(rules.grace)}});
    if (rules.limit_factor > 0) row["LimitFactor"] = fmt::format("{}", rules.limit_factor);
    if (rules.usage_threshold > 0) row["UsageThreshold"] = fmt::format("{}", rules.usage_threshold);
    for (const auto& [name, flag] : kQosFlags) {
      if (rules.*flag) add_to_list(row["Flags"], name);
    }
  }
  return listing_of({"Name", "Priority", "UsageFactor"}, std::move(rows));
}

std::string usage_listing(const Site& site, std::span<const double> usage) {
  std::string text = "Account|User|Partition|RawUsage\n";
  for (std::size_t at = 0; at < usage.size(); ++at) {
    const Association& each = site.accounting.associations[at];
    if (each.is_user())
      text += fmt::format("{}|{}|{}|{:.0f}\n", each.account, each.user, each.partition, usage[at]);
  }
  return text;
}

}  // namespace priority::site
