// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/books.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "core/site.h"

namespace priority {
namespace {

class LedgersOfAPolicy : public testing::Test {
 protected:
  LedgersOfAPolicy() {
    site.settings.half_life = 0;
    site.partition("gpu", 1);
    site.account("physics");
    site.account("arts");
    site.user("ann", "physics");
    site.user("bob", "physics");
    site.user("cy", "arts");
  }

  void start(const std::string& policy, Time now = kNoon) {
    site.policy_file(policy);
    see({}, now);
  }

  void see(const std::vector<DetailedRun>& runs, Time now) {
    site.kept.step(site.context(), runs, now);
  }

  DetailedRun run(std::uint32_t id, const std::string& user, double cpus, Time from, Time until,
                  bool finished = true, const std::string& partition = "main") {
    DetailedRun made{ran(id, site.id(user), cpus, from, until, finished), {}};
    made.details.partition = partition;
    return made;
  }

  double value(const std::string& formula, const std::string& user, std::size_t partition = 0) {
    return site.value(formula, site.job(user, 1, 0, {{&site.cluster.partitions[partition]}}));
  }

  TimeZone zone{"CET-1CEST,M3.5.0,M10.5.0/3"};
  Site site;
};

TEST_F(LedgersOfAPolicy, EachHasItsOwnChargeAndHalfLife) {
  start("[ledger plain]\n[ledger gpu]\ncharge = gpus\nhalf_life = 100s");
  DetailedRun job = run(1, "ann", 8, kNoon, kNoon + 100);
  job.run.rate.usage_factor = 0.5;
  job.run.rate.tres = {8, 0, 0, 1, 8, 0, 0, 0, 3};
  see({job}, kNoon + 200);
  EXPECT_DOUBLE_EQ(value("raw_usage(plain)", "ann"), 400);
  EXPECT_DOUBLE_EQ(value("account_raw_usage(plain)", "bob"), 400);
  EXPECT_NEAR(value("raw_usage(gpu)", "ann"), 3 * 100 / std::numbers::ln2 * 0.25, 1e-9);
  EXPECT_EQ(value("raw_usage", "ann"), 0);
}

TEST_F(LedgersOfAPolicy, EveryVariableOfUsageOrSharesMeansWhatItDoesForTheMainOne) {
  start("[ledger l]");
  see({run(1, "ann", 1, kNoon, kNoon + 100), run(2, "bob", 3, kNoon, kNoon + 100),
       run(3, "cy", 6, kNoon, kNoon + 100)},
      kNoon + 100);
  for (const VariableRow& row : kVariableRows) {
    if (row.spelling != Spelling::kOfLedger && row.spelling != Spelling::kOfPeriod) continue;
    const std::string name(row.name);
    for (const char* user : {"ann", "bob", "cy"}) {
      site.usage = {};
      const double in_ledger = value(name + "(l)", user);
      site.usage = {{"ann", 100}, {"bob", 300}, {"cy", 600}};
      EXPECT_DOUBLE_EQ(in_ledger, value(name, user)) << name << " " << user;
    }
  }
}

TEST_F(LedgersOfAPolicy, UsageThatWasNotGivenIsMissing) {
  site.policy_file("site = raw_usage(l)\n[ledger l]");
  const Snapshot snapshot = prepare(site.context(), {}, {}, kNoon);
  EXPECT_TRUE(std::isnan(snapshot.explain(site.job("ann"), {}, kSite).result));
}

TEST_F(LedgersOfAPolicy, AChargeBelowZeroIsZeroAndAMissingOneIsCounted) {
  start("[ledger a]\ncharge = -1\n[ledger b]\ncharge = sqrt(-1)\n[ledger c]\ncharge = inf");
  see({run(1, "ann", 1, kNoon, kNoon + 10)}, kNoon + 10);
  EXPECT_EQ(value("raw_usage(a) + raw_usage(b)", "ann"), 0);
  EXPECT_TRUE(std::isfinite(value("raw_usage(c)", "ann")));
  EXPECT_EQ(site.kept.books.ledger("a")->unpriced, 0);
  EXPECT_EQ(site.kept.books.ledger("b")->unpriced, 1);
}

TEST_F(LedgersOfAPolicy, AChargeIsWorkedOutAtTheStartAndAtAResize) {
  // kNoon is 13:00 here.
  start("[ledger l]\ncharge = cpus * if(hour < 14, 1, 100) * under('physics')");
  see({run(1, "ann", 4, kNoon, kNoon + 2 * kHour, false)}, kNoon + 2 * kHour);
  EXPECT_DOUBLE_EQ(value("raw_usage(l)", "ann"), 8 * kHour);

  site.policy_file("[ledger l]\ncharge = 10 * cpus");
  see({run(1, "ann", 4, kNoon, kNoon + 3 * kHour, false)}, kNoon + 3 * kHour);
  EXPECT_DOUBLE_EQ(value("raw_usage(l)", "ann"), 12 * kHour);

  DetailedRun shrunk = run(1, "ann", 2, kNoon, kNoon + 5 * kHour);
  shrunk.run.resized = kNoon + 4 * kHour;
  see({shrunk}, kNoon + 5 * kHour);
  EXPECT_DOUBLE_EQ(value("raw_usage(l)", "ann"), (16 + 20) * kHour);
}

TEST_F(LedgersOfAPolicy, ANewOneStartsEmpty) {
  start("[ledger l]");
  see({run(1, "ann", 2, kNoon - 500, kNoon + 10, false), run(2, "ann", 2, kNoon - 500, kNoon - 9)},
      kNoon + 10);
  EXPECT_EQ(value("raw_usage(l)", "ann"), 20);
}

TEST_F(LedgersOfAPolicy, OneWhoseKeysChangeKeepsWhatItHas) {
  start("[ledger l]", kNoon - 40 * kDay);
  see({run(1, "ann", 2, kNoon - 50, kNoon)}, kNoon);
  start("[ledger l]\nreset = monthly\nper = partition\ncharge = cpus", kNoon + 1);
  see({run(2, "ann", 1, kNoon + 1, kNoon + 8, true, "gpu")}, kNoon + 8);
  EXPECT_EQ(value("raw_usage(l)", "ann", 0), 100);
  EXPECT_EQ(value("raw_usage(l)", "ann", 1), 107);
  start("[ledger l]", kNoon + 9);
  EXPECT_EQ(value("raw_usage(l)", "ann"), 107);
}

TEST_F(LedgersOfAPolicy, OneThatIsDroppedIsKeptForThirtyDays) {
  start("[ledger l]");
  see({run(1, "ann", 2, kNoon, kNoon + 10, false)}, kNoon + 10);
  start("", kNoon + 10);
  see({run(1, "ann", 2, kNoon, kNoon + 50)}, kNoon + 30 * kDay);
  start("[ledger l]", kNoon + 30 * kDay);
  EXPECT_EQ(value("raw_usage(l)", "ann"), 100);
  start("", kNoon + 30 * kDay);
  see({}, kNoon + 60 * kDay + 1);
  EXPECT_EQ(site.kept.books.ledger("l"), nullptr);
}

TEST_F(LedgersOfAPolicy, APeriodEndsAtLocalMidnightAcrossAChangeOfSummerTime) {
  // The clocks go forward on 28 March 2027, which has 23 hours.
  const Time began = midnight(2027, 3, 27).value() + 12 * kHour;
  const Time now = midnight(2027, 3, 29).value() + 2 * kHour;
  start("[ledger day]\nreset = daily", began);
  see({run(1, "ann", 1, began, began + 60, false)}, began + 60);
  see({run(1, "ann", 1, began, now, false)}, now);
  EXPECT_EQ(value("raw_usage(day)", "ann"), 2 * kHour);
  EXPECT_EQ(value("raw_usage(day,-1)", "ann"), 23 * kHour);

  // News of a job that ended yesterday comes late.
  see({run(2, "bob", 1, now - 4 * kHour, now - 3 * kHour)}, now + 1);
  EXPECT_EQ(value("account_raw_usage(day,-1)", "bob"), 24 * kHour);
  EXPECT_EQ(value("raw_usage(day)", "bob"), 0);
}

TEST_F(LedgersOfAPolicy, ARowReadsItsOwnPartitionsAndARequeuedJobMayMove) {
  start("[ledger l]\nper = partition");
  see({run(1, "ann", 2, kNoon, kNoon + 10, false),
       run(2, "bob", 1, kNoon, kNoon + 10, true, "gpu")},
      kNoon + 10);
  DetailedRun moved = run(1, "ann", 4, kNoon + 40, kNoon + 50, false, "gpu");
  moved.run.submitted = kNoon + 15;
  see({moved}, kNoon + 50);
  EXPECT_EQ(value("raw_usage(l)", "ann", 0), 30);
  EXPECT_EQ(value("raw_usage(l)", "ann", 1), 40);
  EXPECT_EQ(value("user_usage(l)", "bob", 1), 0.2);
  site.partition("unused", 1);
  EXPECT_EQ(value("raw_usage(l)", "ann", 2), 0);
}

TEST_F(LedgersOfAPolicy, SharesComeFromAColumnWithoutInheriting) {
  site.account("optics", 1, "physics");
  site.user("di", "optics");
  auto table = std::make_shared<Table>(std::vector<std::string>{"gpu"});
  table->add("physics", {3});
  site.tables.accounts = table;
  start("account_data = a\n[ledger a]\nshares = account.gpu\n[ledger b]\nshares = users");
  EXPECT_DOUBLE_EQ(value("account_shares(a)", "ann"), 0.75);
  EXPECT_DOUBLE_EQ(value("account_shares(a)", "di"), 0.25);
  EXPECT_DOUBLE_EQ(value("account_shares(b)", "cy"), 0.25);
  EXPECT_DOUBLE_EQ(value("account_shares", "cy"), 0.5);
}

TEST_F(LedgersOfAPolicy, ARemovedUsersUsageGoesToTheirAccount) {
  start("[ledger l]");
  see({run(1, "ann", 1, kNoon, kNoon + 10)}, kNoon + 10);
  const DetailedRun unseen = run(2, "bob", 1, kNoon + 10, kNoon + 15);
  site.user("di", "physics");
  std::erase_if(site.associations,
                [](const Association& each) { return each.user == "ann" || each.user == "bob"; });
  site.usage.clear();
  see({unseen}, kNoon + 20);
  EXPECT_EQ(value("account_raw_usage(l)", "di"), 15);
}

TEST_F(LedgersOfAPolicy, TheyCountUnixUsersWithNoDatabase) {
  site.policy_file("site = level_fs(l)\n[ledger l]\nshares = users\ncharge = 1 + (user == 'b')");
  Context context = site.context();
  const std::vector<UnixUser> users{{0, "a"}, {1001, "b"}};
  context.tree = std::make_shared<Tree>(Tree::of_users(users, nullptr));
  std::vector<DetailedRun> runs{{ran(1, 0, 1, kNoon, kNoon + 10), {}},
                                {ran(2, 1001, 1, kNoon, kNoon + 10), {}}};
  for (DetailedRun& each : runs) each.run.rate.holder.kind = Holder::kUser;
  KeptBooks kept;
  kept.with_database = false;
  kept.step(context, kNoon);
  kept.step(context, runs, kNoon + 10);
  const Usage usage = kept.usage(context);
  Job job;
  job.association = 1001;
  EXPECT_DOUBLE_EQ(prepare(context, usage, {}, kNoon + 10).explain(job, {}, kSite).result, 0.75);
}

}  // namespace
}  // namespace priority
