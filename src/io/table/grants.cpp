// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/table/grants.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>

#include "io/table/reader.h"
#include "io/table/writer.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

constexpr double kMostHours = 1e15;
constexpr std::array<std::pair<std::string_view, int>, 3> kRenewals{
    {{"monthly", 1}, {"quarterly", 3}, {"yearly", 12}}};

// Words by which a header is taken to mean one of our columns. Passing over such a column would
// silently give a grant no end, or one member's hours to all.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kLookAlikes{{
    {"account", "account accounts acct project"},
    {"hours", "hours hour amount"},
    {"user", "user users username login member"},
    {"start", "start starts startdate begin begins from"},
    {"end", "end ends enddate until to expires expiry expiration"},
    {"renew", "renew renews renewal period frequency repeat"},
}};

class GrantRows {
 public:
  explicit GrantRows(const Table& records) : records_(records) {}

  [[nodiscard]] Result<void> check_header() const {
    for (const auto& [column, words] : kLookAlikes) {
      if (has(column)) continue;
      for (const std::string& header : records_.columns()) {
        if (!looks_like(header, column, words)) continue;
        return failure(fmt::format(
            "there is no column {0}, but there is {1}; rename it if it is that, and otherwise add "
            "an empty column {0}",
            quote(column), quote(header)));
      }
    }
    for (const std::string column : {"start", "end"}) {
      if (!records_.find_column(column) || !records_.find_column(column + "_date")) continue;
      return failure(fmt::format("there is both '{0}' and '{0}_date'; keep one", column));
    }
    if (!has("hours")) return failure("there is no column 'hours'");
    if (!has("account") && !has("user")) return failure("there is no column 'account' or 'user'");
    return {};
  }

  // Nothing for a row that has none of our cells.
  Result<std::optional<Grant>> read(const std::string& line) {
    const auto text = [&](std::string_view column) {
      return std::string(records_.text(line, column));
    };
    Grant grant{text("account"),
                text("user"),
                text("name"),
                records_.value(line, "hours"),
                day_in(line, "start").value_or(kFirstDay),
                day_in(line, "end").value_or(kLastDay),
                0,
                static_cast<std::uint32_t>(std::stoul(line))};
    const std::string renew = lower(text("renew"));
    if (grant.account.empty() && grant.user.empty()) {
      if (std::isnan(grant.hours)) return std::nullopt;
      return failure("the row names no account and no user");
    }
    if (std::isnan(grant.hours)) {
      return failure(quote(grant.account.empty() ? grant.user : grant.account) +
                     " has no hours; write 0 if it is to have none");
    }
    if (grant.hours < 0 || grant.hours > kMostHours) {
      return failure(
          fmt::format("hours: {} is not between 0 and {:g}; to take hours away, lower "
                      "the row that gave them",
                      grant.hours, kMostHours));
    }
    if (grant.end < grant.start) {
      return failure("it ends on " + format_day(grant.end) + ", before it starts on " +
                     format_day(grant.start));
    }
    if (renew.empty() || renew == "no" || renew == "none" || renew == "-") return grant;
    const auto* renewal = std::ranges::find(kRenewals, renew, [](auto each) { return each.first; });
    if (renewal == kRenewals.end()) {
      return failure("renew: " + quote(renew) + " is not monthly, quarterly or yearly");
    }
    if (grant.start == kFirstDay) return failure("renew needs a start to count from");
    grant.months = renewal->second;
    return grant;
  }

 private:
  [[nodiscard]] bool has(std::string_view column) const {
    const bool is_date = column == "start" || column == "end";
    return records_.find_column(column) ||
           (is_date && records_.find_column(std::string(column) + "_date"));
  }

  static bool looks_like(const std::string& header, std::string_view column,
                         std::string_view words) {
    const auto own = split(header, '_');
    const auto usual = split(words, ' ');
    return std::ranges::find_first_of(own, usual) != own.end() ||
           (header != "name" && nearest(header, std::array{std::string(column)}));
  }

  std::optional<Day> day_in(const std::string& line, const std::string& column) {
    const double time =
        std::fmin(records_.value(line, column), records_.value(line, column + "_date"));
    if (std::isnan(time)) return std::nullopt;
    // Asking for the local date is slow.
    const auto [known, added] = days_.try_emplace(time);
    if (added) known->second = day_of(static_cast<Time>(time));
    return known->second;
  }

  const Table& records_;
  std::map<double, Day> days_;
};

// A spreadsheet's sum of the rows above.
void drop_total(std::vector<Grant>& grants) {
  if (grants.empty() || !equals_ignoring_case(grants.back().account, "total")) return;
  double sum = 0;
  for (const Grant& each : grants) sum += each.hours;
  if (std::abs(sum - 2 * grants.back().hours) <= 1e-6 * sum) grants.pop_back();
}

// As where two exports were joined.
std::string remark_on_twins(const std::vector<Grant>& grants) {
  const auto terms = [](const Grant* each) {
    return std::tie(each->account, each->user, each->hours, each->start, each->end, each->months,
                    each->name);
  };
  std::vector<const Grant*> sorted(grants.size());
  std::ranges::transform(grants, sorted.begin(), [](const Grant& each) { return &each; });
  std::ranges::stable_sort(sorted, {}, terms);
  const auto twin = std::ranges::adjacent_find(sorted, {}, terms);
  if (twin == sorted.end()) return "";
  return fmt::format("line {} repeats line {}, and both count", twin[1]->line, twin[0]->line);
}

}  // namespace

Result<Table> parse_grants(std::string_view bytes, std::string_view file_name) {
  const RecordColumns columns{
      {"hours"}, {"start", "start_date", "end", "end_date"}, {"account", "user", "name", "renew"}};
  const auto records = parse_records(bytes, file_name, columns, kMostGrants);
  if (!records) return failure(records.error());
  GrantRows rows(*records);
  if (const auto sound = rows.check_header(); !sound) {
    return failure(printable(file_name) + ": " + sound.error());
  }
  std::vector<Grant> grants;
  for (const std::string& line : records->names()) {
    auto grant = rows.read(line);
    if (!grant) return failure(printable(file_name) + " line " + line + ": " + grant.error());
    if (std::optional<Grant>& row = *grant) grants.push_back(std::move(*row));
  }
  drop_total(grants);
  Table table = Table::of_grants(std::move(grants));
  table.set_remark(remark_on_twins(table.grants()));
  if (records->declared_empty()) table.declare_empty();
  return table;
}

std::string grants_csv(std::span<const Grant> grants) {
  std::string csv = "account,user,hours,start,end,renew\n";
  for (const Grant& each : grants) {
    const auto* renewal =
        std::ranges::find(kRenewals, each.months, [](auto one) { return one.second; });
    csv += fmt::format("{},{},{},{},{},{}\n", quoted_cell(each.account), quoted_cell(each.user),
                       each.hours, format_day(each.start), format_day(each.end),
                       renewal != kRenewals.end() ? renewal->first : "");
  }
  return csv;
}

}  // namespace priority::inline io
