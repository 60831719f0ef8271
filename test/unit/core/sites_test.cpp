// SPDX-License-Identifier: GPL-2.0-or-later
// The figures that three sites have published, under the policies that etc/ holds for them.
#include <gtest/gtest.h>

#include <cmath>

#include "core/site.h"
#include "priority/calendar.h"

namespace priority {
namespace {

class Projects : public testing::Test {
 protected:
  Projects() {
    site.settings.weights = {86400, 0, 1'000'000, 0, 345'600, 1'000'000};
    site.settings.max_age = kDay;
    site.settings.parameters =
        "fairshare=2^(-account_usage/account_shares),shares=users,usage_window=14-0,"
        "qos=today<=default(account.end_date,inf),account_data=/etc/slurm/projects.csv";
    site.tables.accounts = end_dates;
  }

  Site site;
  std::shared_ptr<Table> end_dates = std::make_shared<Table>(std::vector<std::string>{"end_date"});
};

TEST_F(Projects, ThePublishedQueue) {
  struct Row {
    const Partition* partition;
    std::uint32_t priority;
    Time age;
    double fairshare;
    double partition_points;
    double qos;
  };
  const Partition* fast = &site.partition("short", 2);
  const Partition* medium = &site.partition("medium", 1);
  const Partition* slow = &site.partition("long", 0);
  const std::vector<Row> rows{
      {fast, 1442165, 439, 96126, 345600, 1e6},     {medium, 1427035, 1724, 252511, 172800, 1e6},
      {medium, 1427033, 1722, 252511, 172800, 1e6}, {medium, 1427031, 1720, 252511, 172800, 1e6},
      {slow, 1026834, 2444, 24390, 0, 1e6},         {slow, 512442, 1682, 510760, 0, 0}};
  // A project of one user for each row, among 100 users, with the usage that gives its fair share.
  site.account("rest");
  double left = 1;
  for (std::size_t i = 0; i < 100; ++i) {
    const std::string name = std::to_string(i);
    if (i >= rows.size()) {
      site.user(name, "rest", 1, std::exchange(left, 0));
      continue;
    }
    const double used = -std::log2((rows[i].fairshare + 0.01) / 1e6) / 100;
    left -= used;
    site.account("p" + name, 1.0 + static_cast<double>(i));
    site.user(name, "p" + name, 1, used);
    end_dates->add("p" + name,
                   {static_cast<double>(midnight(kNoon - (rows[i].qos > 0 ? 0 : kDay)))});
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Score score =
        site.score(site.job(std::to_string(i), 1, rows[i].age, {{rows[i].partition}}));
    EXPECT_EQ(score.priority, rows[i].priority);
    EXPECT_NEAR(score.columns[kAge], static_cast<double>(rows[i].age), 1e-9);
    EXPECT_NEAR(score.columns[kFairshare], rows[i].fairshare, 0.02);
    EXPECT_EQ(score.columns[kPartition], rows[i].partition_points);
    EXPECT_EQ(score.columns[kQos], rows[i].qos);
  }
  EXPECT_EQ(site.score(site.job("99", 1, 3 * kDay)).columns[kAge], 86400);
  EXPECT_EQ(site.score(site.job("99")).columns[kQos], 1e6);
}

TEST_F(Projects, ThePublishedShareIsTheSameForEveryMember) {
  site.account("sample");
  site.user("busy", "sample", 1, 0.364839);
  site.user("idle", "sample");
  site.account("others");
  for (const char* name : {"a", "b", "c", "d"}) site.user(name, "others", 1, (1 - 0.364839) / 4);
  EXPECT_NEAR(site.standing("sample").norm_shares, 0.333333, 1e-6);
  EXPECT_NEAR(site.standing("sample").effective_usage, 0.364839, 1e-9);
  EXPECT_NEAR(site.standing("busy").fairshare, 0.468293, 1e-6);
  EXPECT_NEAR(site.standing("idle").fairshare, 0.468293, 1e-6);
}

class GpuLab : public testing::Test {
 protected:
  GpuLab() {
    site.settings.weights = {30'000, 30'000, 100'000, 10'000, 0, 0};
    site.settings.parameters =
        "fairshare=min(level_fs,1),age=wait/account_sum(wait),jobsize=cpus/account_max(cpus),"
        "assoc=if(assoc_priority>0,assoc_priority/100,0.5)";
    site.account("group");
    for (const char* name : {"A", "B", "C"}) site.user(name, "group", 100);
    site.job("A", 2, 2 * kHour);
    site.job("B", 16, 24 * kHour);
    site.job("C", 4, 24 * kHour);
  }

  Site site;
};

TEST_F(GpuLab, TheWholeCalculationPutsBFirst) {
  const Context context = site.context();
  Books ledger;
  ledger.advance(kNoon - 7 * kDay);
  ledger.configure(*context.policy);
  ledger.book({}).overwrite({Holder::kAssociation, site.id("A")}, std::array{15000.0});
  ledger.advance(kNoon - 2 * kDay);
  ledger.book({}).overwrite({Holder::kAssociation, site.id("B")}, std::array{5000.0});
  ledger.advance(kNoon);
  EXPECT_NEAR(site.usage["A"] = counter(ledger, site.id("A")), 7500, 1e-6);
  EXPECT_NEAR(site.usage["B"] = counter(ledger, site.id("B")), 4101.677, 1e-3);

  // Fair share, age, size, association and the score, times 1,000.
  const std::array<std::array<double, 5>, 3> exact{{{51563, 1200, 1250, 15000, 69013},
                                                    {94284, 14400, 10000, 15000, 133684},
                                                    {100000, 14400, 2500, 15000, 131900}}};
  for (std::size_t i = 0; i < exact.size(); ++i) {
    const Score score = site.score(site.jobs[i]);
    EXPECT_NEAR(score.columns[kFairshare], exact[i][0], 0.5);
    EXPECT_NEAR(score.columns[kAge], exact[i][1], 1e-6);
    EXPECT_NEAR(score.columns[kJobSize], exact[i][2], 1e-6);
    EXPECT_NEAR(score.columns[kAssoc], exact[i][3], 1e-6);
    EXPECT_NEAR(score.priority, exact[i][4], 1);
  }
}

TEST_F(GpuLab, ThePrintedFactorsPutCFirst) {
  site.settings.parameters.replace(0, site.settings.parameters.find(",age"),
                                   "fairshare=if(user=='A',0.52,if(user=='B',0.92,1))");
  EXPECT_EQ(site.score(site.jobs[0]).priority, 69450);
  EXPECT_EQ(site.score(site.jobs[1]).priority, 131400);
  EXPECT_EQ(site.score(site.jobs[2]).priority, 131900);
}

TEST_F(GpuLab, TwoCpusFourGigabytesAndAGpuCost4800InTenMinutes) {
  const auto weights = parse_tres_weights("CPU=1,Mem=0.25G,GRES/gpu=5", site.cluster.tres).value();
  site.request(site.jobs[0], 2, 4096, 1);
  site.settings.half_life = 0;
  const double rate = billing(site.jobs[0].tres, weights, site.cluster.tres, {});
  site.kept.step(site.context(), std::array{ran(1, 5, rate, kNoon - 600, kNoon)}, kNoon);
  EXPECT_EQ(counter(site.kept.books, 5), 4800);
}

TEST(Institute, APlaceInTheTreeAndTheQosBothCount) {
  Site site;
  site.settings.weights = {0, 0, 900, 0, 0, 1000};
  site.account("institute", 9);
  site.account("department", 1, "institute");
  site.account("sector", 1, "department");
  site.account("contracts", 1);
  site.user("ann", "sector", 1, 500);
  site.user("bob", "sector", 1, 0);
  site.user("ann@contracts", "contracts", 1, 100);
  EXPECT_EQ(site.score(site.job("ann")).priority, 600);
  EXPECT_EQ(site.score(site.job("ann@contracts")).priority, 300);
  EXPECT_EQ(site.score(site.job("ann", 1, 0, {{nullptr, &site.qos("high256", 10)}})).priority,
            1600);

  const auto weights =
      parse_tres_weights("CPU=1.0,Mem=0.25G,GRES/gpu=2.0", site.cluster.tres).value();
  site.request(site.jobs[0], 4, 8192, 1);
  EXPECT_EQ(billing(site.jobs[0].tres, weights, site.cluster.tres, {}), 8);
}

}  // namespace
}  // namespace priority
