// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/site.h"
#include "priority/calendar.h"

namespace priority {
namespace {

class Variables : public testing::Test {
 protected:
  Variables() {
    site.account("science", 3);
    site.account("physics", 1, "science");
    site.account("arts", 1);
    site.user("ann", "physics", 1, 100).priority = 7;
    site.user("bob", "physics", 3, 300);
    site.user("ann@arts", "arts", 1, 600);
  }

  void expect(const Job& job, const std::vector<std::pair<std::string, double>>& cases) {
    for (const auto& [formula, expected] : cases) {
      EXPECT_DOUBLE_EQ(site.value(formula, job), expected) << formula;
    }
  }

  Site site;
};

TEST_F(Variables, OfTheJob) {
  Partition& gpu = site.partition("GPU", 4);
  gpu.billing_weights = parse_tres_weights("CPU=1,Mem=0.25G,GRES/gpu=5", site.cluster.tres).value();
  Job& job =
      site.job("ann", 2, 90, {{&gpu, &site.qos("High", 1)}, {site.cluster.partitions.data()}});
  site.request(job, 2, 4096, 1);
  job.restarts = 3;
  job.site_factor = -5;
  expect(job, {{"wait", 90},
               {"cpus", 2},
               {"nodes", 1},
               {"gpus", 1},
               {"mem_gb", 4},
               {"billing", 8},
               {"tres('MEM')", 4096},
               {"time_limit", kInfinity},
               {"deadline", kInfinity},
               {"restarts", 3},
               {"site_factor", -5},
               {"partition_factor", 1},
               {"qos_factor", 1},
               {"age_factor", 90.0 / (7 * kDay)},
               {"jobsize_factor", (0.25 + 2.0 / 64) / 2},
               {"user=='ANN'&&account=='physics'", 1},
               {"partition!='gpu'", 0},
               {"in(qos,'low','high')", 1},
               {"user==account", 0},
               {"now", kNoon},
               {"today", static_cast<double>(midnight(kNoon))}});
  EXPECT_EQ(site.value("billing", job, 1), 2);
  job.time_limit = 600;
  job.deadline = kNoon + 50;
  expect(job, {{"time_limit", 600}, {"deadline-now", 50}});
}

TEST_F(Variables, QosPriorityIsThatOfTheRowAsSet) {
  const Partition* main = site.cluster.partitions.data();
  const Job& job = site.job("ann", 1, 0, {{main, &site.qos("high", 40)}, {main, nullptr}});
  site.qos("higher", 80);
  EXPECT_EQ(site.value("qos_priority", job, 0), 40);
  EXPECT_EQ(site.value("qos_priority", job, 1), 0);
}

TEST_F(Variables, InteractiveIsOneOrZero) {
  Job& job = site.job("ann");
  expect(job, {{"interactive", 0}});
  job.interactive = true;
  expect(job, {{"interactive", 1}});
}

TEST_F(Variables, EachHasAValueWithNothingElseInThePolicy) {
  const Job& job = site.job("ann");
  for (const VariableRow& row : kVariableRows) {
    using enum Spelling;
    if (row.spelling != kWord && row.spelling != kOfLedger && row.spelling != kOfPeriod) continue;
    EXPECT_FALSE(std::isnan(site.value(std::string(row.name), job))) << row.name;
  }
}

TEST_F(Variables, OfArraysReservationsAndUsageFactors) {
  Qos& cheap = site.qos("cheap", 1);
  cheap.usage_factor = 0.25;
  Job& job = site.job("ann", 1, 0, {{site.cluster.partitions.data(), &cheap}});
  expect(job, {{"in_array", 0}, {"usage_factor", 0.25}, {"reservation==''", 1}, {"wckey=='x'", 0}});
  job.in_array = true;
  job.reservation = "Course";
  job.wckey = wckey_name("*x");
  expect(job, {{"in_array", 1}, {"reservation=='course'", 1}, {"wckey=='x'", 1}});
  expect(site.job("bob"), {{"usage_factor", 1}});
}

TEST_F(Variables, OfTheLocalClock) {
  const Job& job = site.job("ann");
  {
    const TimeZone india("IST-5:30");
    expect(job, {{"hour", 17.5}, {"weekday", 5}, {"day_of_month", 15}});
  }
  const TimeZone kiribati("LINT-14");
  expect(job, {{"hour", 2}, {"weekday", 6}, {"day_of_month", 16}});
  EXPECT_EQ(local_time(kNoon + kDay).weekday, 7);
  EXPECT_EQ(local_time(kNoon + 2 * kDay).weekday, 1);
}

TEST_F(Variables, UnderHoldsForTheAccountAndAllAboveIt) {
  expect(site.job("ann"), {{"under('Physics')", 1},
                           {"under('science')", 1},
                           {"under('root')", 1},
                           {"under('arts')", 0},
                           {"under('ann')", 0},
                           {"under('')", 0}});
  Job& stranger = site.job("bob");
  stranger.association = 0;
  stranger.account = "typed";
  expect(stranger, {{"under('typed')", 1}, {"under('root')", 1}, {"under('science')", 0}});
}

TEST_F(Variables, HasFindsWholeWords) {
  expect(site.job("ann"), {{"has('a b,c','b')", 1},
                           {"has('a b, C','c')", 1},
                           {"has('ab c','a')", 0},
                           {"has('a  b','')", 0},
                           {"has('big main',partition)", 1}});
}

TEST_F(Variables, AccountLevelFsIsThatOfTheAccountThatCompetes) {
  site.account("loose", kParent, "arts");
  site.user("cy", "loose");
  site.user("di", "root", 0);
  // arts has a quarter of the shares and 0.6 of the usage.
  expect(site.job("ann@arts"), {{"account_level_fs", 0.25 / 0.6}});
  expect(site.job("cy"), {{"account_level_fs", 0.25 / 0.6}});
  expect(site.job("di"), {{"account_level_fs", 1}});
}

TEST_F(Variables, AccountRankCountsEveryMembersJobs) {
  site.job("bob", 1, 50);
  site.job("ann@arts", 1, 40);
  site.job("ann", 1, 30).eligible = false;
  expect(site.job("ann", 1, 20), {{"account_rank()", 2}, {"10*account_rank()+user_rank()", 22}});
  expect(site.job("bob", 1, 10), {{"account_rank()", 3}});
}

TEST_F(Variables, AColumnIsTextWhereItIsUsedAsText) {
  site.settings.parameters = "account_data=a,partition_data=p,qos_data=q";
  const auto table = [](const std::string& row, const std::string& text, double number) {
    auto made = std::make_shared<Table>(std::vector<std::string>{"text", "number"});
    made->add(row, {kMissing, number});
    made->add_text(0, text);
    return made;
  };
  site.tables = {table("science", "big,main", 7), nullptr, table("main", "Science", 7),
                 table("high", "gold", 3)};
  const Qos* high = &site.qos("high", 1);
  const Job& job = site.job(
      "ann", 1, 0, {{site.cluster.partitions.data(), high}, {&site.partition("other", 1)}});
  expect(job, {{"under(partition.text)", 1},
               {"has(account.text,partition)", 1},
               {"qos.text=='gold'", 1},
               {"'gold'!=qos.text", 0},
               {"in(qos.text,'tin','gold')", 1},
               {"in(account,partition.text,'x')", 0},
               {"partition.number==account.number", 1},
               {"in(qos.number,account.number,3)", 1},
               {"in(7,qos.number,account.number)", 1},
               {"2+1==qos.number", 1},
               {"partition.number-qos.number", 4}});
  EXPECT_EQ(site.value("has(account.text,partition)", job, 1), 0);
  EXPECT_TRUE(std::isnan(site.value("under(partition.text)", job, 1)));
  EXPECT_TRUE(std::isnan(site.value("account.text=='x'", site.job("ann@arts"))));
}

TEST_F(Variables, OfTheAssociation) {
  expect(site.job("ann"), {{"user_usage", 0.1},
                           {"user_shares", 0.1875},
                           {"account_usage", 0.4},
                           {"account_shares", 0.75},
                           {"raw_usage", 100},
                           {"account_raw_usage", 400},
                           {"level_fs", 1},
                           {"assoc_priority", 7},
                           {"assoc_factor", 1},
                           {"fair_tree", 1},
                           {"fairshare_factor", 1},
                           {"classic", std::exp2(-(0.1 + 0.3 * 0.25) / 0.1875)},
                           {"depth_oblivious", std::exp2(-0.4 / 0.75)}});
}

TEST_F(Variables, ATresHasALedgerOfItsOwnAndRunningJobsAreSummed) {
  site.settings.parameters =
      "age=fair_tree('gres/gpu'),qos=user_running,site=account_running,"
      "assoc=user_running_jobs,jobsize=account_running_jobs";
  const Context context = site.context();
  std::vector<priority::Run> runs{ran(1, site.id("ann"), 1, kNoon - 10, kNoon, false),
                                  ran(2, site.id("bob"), 32, kNoon - 10, kNoon, false),
                                  ran(3, site.id("ann@arts"), 4, kNoon - 10, kNoon, false),
                                  ran(4, site.id("ann"), 8, kNoon - 10, kNoon)};
  runs[0].rate.tres = {1, 0, 0, 0, 0, 0, 0, 0, 2};
  site.kept.step(context, runs, kNoon);
  const Snapshot snapshot = prepare(context, site.kept.usage(context), {}, kNoon);
  const Job& job = site.job("ann");
  EXPECT_DOUBLE_EQ(snapshot.explain(job, {}, kAge).result, 1.0 / 3);
  EXPECT_EQ(snapshot.explain(job, {}, kQos).result, 5);
  EXPECT_EQ(snapshot.explain(job, {}, kSite).result, 33);
  EXPECT_EQ(snapshot.explain(job, {}, kAssoc).result, 2);
  EXPECT_EQ(snapshot.explain(job, {}, kJobSize).result, 2);
}

TEST_F(Variables, AnAccountInheritsFromItsNearestAncestor) {
  site.settings.parameters = "account_data=a,user_data=u";
  auto accounts = std::make_shared<Table>(std::vector<std::string>{"Budget", "Bonus"});
  accounts->add("Science", {50, 1});
  accounts->add("physics", {kMissing, 2});
  auto users = std::make_shared<Table>(std::vector<std::string>{"bonus"});
  users->add("ann", {9});
  site.tables = {accounts, users};
  expect(site.job("ann"), {{"account.budget", 50}, {"account.BONUS", 2}, {"user.bonus", 9}});
  EXPECT_TRUE(std::isnan(site.value("account.budget", site.job("ann@arts"))));
  EXPECT_TRUE(std::isnan(site.value("user.bonus", site.job("bob"))));
  EXPECT_TRUE(std::isnan(site.value("account.absent", site.job("bob"))));

  Job& stranger = site.job("bob");
  stranger.association = 0;
  stranger.user = "ann";
  stranger.account = "science";
  expect(stranger, {{"account.bonus+user.bonus", 10}, {"account=='science'", 1}});
}

TEST_F(Variables, GroupsHoldTheEligibleJobs) {
  const Partition* main = site.cluster.partitions.data();
  const Partition* other = &site.partition("other", 1);
  const Qos* qos = &site.qos("a", 1);
  const Job& job = site.job("ann", 2, 10, {{main, qos}, {main, nullptr}, {other, qos}});
  site.job("bob", 4, 30);
  site.job("ann@arts", 8, 20, {{other}});
  Job& held = site.job("ann", 16, 15);
  held.eligible = false;
  expect(job, {{"user_sum(cpus)", 10},
               {"account_sum(cpus)", 6},
               {"queue_sum(cpus)", 14},
               {"partition_sum(cpus)", 6},
               {"queue_count()", 3},
               {"user_max(cpus)", 8},
               {"account_min(wait)", 10},
               {"user_rank()", 2},
               {"queue_sum(sqrt(cpus-4))", 2}});
  EXPECT_EQ(site.value("partition_sum(cpus)", job, 2), 10);
  EXPECT_TRUE(std::isnan(site.value("queue_max(sqrt(-1))", job)));
  expect(held, {{"user_sum(cpus)", 26}, {"user_count()", 3}, {"user_rank()", 2}});
}

TEST_F(Variables, TotalsStayRightAsJobsComeChangeAndGo) {
  const std::vector<std::string> formulas{"user_sum(1/(cpus-1))", "account_max(cpus)",
                                          "queue_min(cpus)", "user_rank()", "partition_count()"};
  site.settings.parameters = "age=" + formulas[0];
  for (std::size_t i = 1; i < formulas.size(); ++i) site.settings.parameters += "+" + formulas[i];
  Snapshot kept = site.snapshot();
  std::mt19937 random(1);
  for (int step = 0; step < 300; ++step) {
    const auto cpus = static_cast<std::uint32_t>(1 + random() % 12);
    const std::array<const char*, 3> users{"ann", "bob", "ann@arts"};
    Job& job = site.jobs.size() < 12 ? site.job(users[random() % 3], cpus, step % 5)
                                     : site.jobs[random() % site.jobs.size()];
    site.request(job, cpus);
    job.eligible = random() % 3 != 0;
    kept.admit(job, kNoon);
    const Snapshot fresh = site.snapshot();
    for (const Job& each : site.jobs) {
      const auto got = kept.explain(each, each.placements[0], kAge).inputs;
      const auto expected = fresh.explain(each, each.placements[0], kAge).inputs;
      for (std::size_t i = 0; i < formulas.size(); ++i) {
        ASSERT_FLOAT_EQ(got.at(i).value, expected.at(i).value) << step << " " << formulas[i];
      }
    }
  }
}

}  // namespace
}  // namespace priority
