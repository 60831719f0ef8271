// SPDX-License-Identifier: GPL-2.0-or-later
#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "core/site.h"
#include "priority/grant_keeper.h"
#include "priority/valuation.h"

namespace priority {
namespace {

// The design's rules as they are written, with a calendar of its own.
class PlainGrants {
 public:
  struct Use {
    std::string account;
    std::string user;
    Day day = 0;
    double seconds = 0;
  };
  struct Sums {
    double granted = 0;
    double used = 0;
  };

  static Sums of(const std::vector<Grant>& rows, const std::vector<Use>& uses,
                 const std::string& account, const std::string& user, Day today) {
    std::vector<GrantPeriod> periods;
    for (const Grant& row : rows) {
      if (row.account == account && row.user == user) expand(row, today, periods);
    }
    std::ranges::sort(periods, {}, [](const GrantPeriod& each) {
      return std::tie(each.end, each.start, each.name);
    });
    std::map<Day, double> days;
    for (const Use& use : uses) {
      const bool below =
          account == use.account || (account == "science" && use.account == "physics");
      if (below && (user.empty() || user == use.user)) days[use.day] += use.seconds;
    }
    for (auto [day, amount] : days) draw(periods, day, amount);
    Sums sums;
    for (const GrantPeriod& each : periods) {
      if (each.start <= today && today <= each.end)
        sums = {sums.granted + each.granted, sums.used + each.used};
    }
    return sums;
  }

 private:
  static Day later(Day day, int months) {
    namespace time = std::chrono;
    const auto date = time::year_month_day(time::sys_days(time::days(day))) + time::months(months);
    return (date.ok() ? time::sys_days(date)
                      : time::sys_days(date.year() / date.month() / time::last))
        .time_since_epoch()
        .count();
  }

  static void expand(const Grant& row, Day today, std::vector<GrantPeriod>& periods) {
    if (row.months == 0)
      return periods.push_back({row.name, row.start, row.end, row.hours * kHour});
    for (int n = 0; later(row.start, n) <= std::min(today, row.end); n += row.months) {
      periods.push_back({row.name, later(row.start, n),
                         std::min(later(row.start, n + row.months) - 1, row.end),
                         row.hours * kHour});
    }
  }

  static void draw(std::vector<GrantPeriod>& periods, Day day, double amount) {
    GrantPeriod* last_in_force = nullptr;
    GrantPeriod* last_ended = nullptr;
    for (GrantPeriod& each : periods) {
      if (each.end < day) last_ended = &each;
      if (each.start > day || each.end < day) continue;
      const double part = std::min(amount, std::max(each.granted - each.used, 0.0));
      each.used += part;
      amount -= part;
      last_in_force = &each;
    }
    if (GrantPeriod* debtor = last_in_force != nullptr ? last_in_force : last_ended)
      debtor->used += amount;
  }
};

class RandomGrants : public testing::TestWithParam<int> {
 protected:
  RandomGrants() {
    add_people(site);
    site.policy_file("[ledger cpu]\ncharge = cpus\ngrants = g");
    context = site.context();
  }

  int pick(int most) { return std::uniform_int_distribution(0, most)(random); }

  // Berlin is one hour ahead, and two from 01:00 UTC on 28 March 2027 until 31 October.
  static Day berlin_day(Time time) {
    return (time + (time >= 1'806'195'600 && time < 1'824'944'400 ? 2 : 1) * kHour) / kDay;
  }

  void edit_table() {
    const std::array<std::pair<const char*, const char*>, 5> holders{
        {{"science", ""}, {"physics", ""}, {"physics", ""}, {"physics", "ann"}, {"arts", ""}}};
    if (rows.size() > 6) rows.erase(rows.begin() + pick(6));
    const auto [account, user] = holders.at(pick(4));
    Grant row{account, user, "g" + std::to_string(++named), 50.0 * pick(40)};
    // Starts gather round the ends of months.
    if (pick(5) > 0) row.start = berlin_day(kNoon) + (pick(1) == 0 ? 13 + pick(3) : pick(200) - 60);
    if (pick(3) > 0) row.end = std::max(row.start, berlin_day(kNoon) - 20) + pick(150);
    if (row.start != kFirstDay && pick(1) == 0) row.months = std::array{1, 1, 3, 12}.at(pick(3));
    rows.push_back(row);
    std::shuffle(rows.begin(), rows.end(), random);
    context.tables.grants["cpu"] = std::make_shared<Table>(Table::of_grants(rows));
  }

  const TimeZone zone{"CET-1CEST,M3.5.0,M10.5.0/3"};
  std::mt19937 random{static_cast<std::uint32_t>(GetParam())};
  Site site;
  Context context;
  std::vector<Grant> rows;
  int named = 0;
};

TEST_P(RandomGrants, GiveThePlainModelsBalancesThroughEditsRenewalsRefundsAndSummerTime) {
  struct Going {
    std::string user;
    double cpus = 0;
    Time start = 0;
    Time end = 0;
    bool refunded = false;
  };
  std::vector<Going> runs;
  std::vector<Receipt> receipts;
  GrantKeeper keeper;
  edit_table();
  site.kept.step(context, kNoon);
  for (Time before = kNoon, now = 0; before < kNoon + 150 * kDay; before = now) {
    now = before + 1 + pick(4 * kDay);
    if (pick(4) == 0) edit_table();
    const Time start = before + pick(static_cast<int>(now - before) - 1);
    // Half of them start within two hours of midnight.
    const Time late = start - start % kDay + 21 * kHour + pick(4 * kHour);
    const Time begin = pick(1) == 0 && late > before && late < now ? late : start;
    runs.push_back({std::array{"ann", "bob", "cy"}.at(pick(2)), 1.0 + pick(7), begin,
                    begin + 1 + pick(6 * kDay)});
    std::vector<priority::Run> seen;
    for (std::uint32_t id = 1; id <= runs.size(); ++id) {
      const Going& run = runs[id - 1];
      if (run.end <= before) continue;
      seen.push_back(
          ran(id, site.id(run.user), run.cpus, run.start, std::min(run.end, now), run.end <= now));
    }
    site.kept.step(context, seen, now);
    std::ranges::move(site.kept.runs.take_receipts(), std::back_inserter(receipts));
    if (!receipts.empty() && pick(5) == 0) {
      const auto chosen = receipts.begin() + pick(static_cast<int>(receipts.size()) - 1);
      Valuation paid(site.kept.books);
      paid.add(*chosen);
      site.kept.books.correct(paid.total(), -1);
      runs[chosen->job_id - 1].refunded = true;
      receipts.erase(chosen);
    }

    std::vector<PlainGrants::Use> uses;
    for (const Going& run : runs) {
      const auto seconds =
          static_cast<double>(run.refunded ? 0 : std::min(run.end, now) - run.start);
      uses.push_back({run.user == "cy" ? "arts" : "physics", run.user, berlin_day(run.start),
                      run.cpus * seconds});
    }
    Usage usage = site.kept.usage(context);
    keeper.add_balances(context, site.kept.books, Holder::kAssociation, day_of(now), {}, usage);
    ASSERT_FALSE(usage.grants[0]->all.empty());
    for (const GrantBalance& each : usage.grants[0]->all) {
      const auto plain = PlainGrants::of(rows, uses, each.account, each.user, berlin_day(now));
      ASSERT_EQ(each.granted, plain.granted) << each.account << " at " << now;
      ASSERT_NEAR(each.used, plain.used, 1e-3) << each.account << " at " << now;
      double by_members = 0;
      for (const auto& member : each.members) by_members += member.used;
      ASSERT_NEAR(by_members, plain.used, 1e-3);
    }
  }
}
INSTANTIATE_TEST_SUITE_P(Seeds, RandomGrants, testing::Range(1, 41));

}  // namespace
}  // namespace priority
