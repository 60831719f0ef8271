// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/admission.h"

#include <gmock/gmock.h>

#include <cmath>

#include "core/site.h"
#include "priority/grant_keeper.h"

namespace priority {
namespace {

using testing::HasSubstr;

class Starting : public testing::Test {
 protected:
  Starting() {
    add_people(site);
    policy("");
  }

  void policy(const std::string& ledger_keys, const std::string& first = "") {
    site.policy_file(first +
                     "\n[ledger cpu]\ncharge = if(partition == 'free', 0, cpus)\ngrants = g\n" +
                     ledger_keys);
  }
  void grants(std::vector<Grant> rows) {
    site.tables.grants["cpu"] = std::make_shared<Table>(Table::of_grants(std::move(rows)));
  }

  // bob has used this many CPU-hours today.
  const Snapshot& take(double used = 0, const DailyUsage& committed = {}) {
    Context context = site.context();
    context.nodes = std::make_shared<NodeRanges>(ranges);
    site.kept = KeptBooks();
    site.kept.step(context, kNoon - kHour);
    site.kept.step(context, std::array{ran(99, site.id("bob"), used, kNoon - kHour, kNoon)}, kNoon);
    Usage usage = site.kept.usage(context);
    GrantKeeper().add_balances(context, site.kept.books, Holder::kAssociation, today, committed,
                               usage);
    return snapshot.emplace(context, usage, kNoon);
  }

  Job& job(const std::string& user, std::uint32_t cpus, double hours,
           std::vector<Placement> rows = {}) {
    Job& made = site.job(user, cpus, 0, std::move(rows));
    made.time_limit = hours * kHour;
    return made;
  }

  std::string reason(const Admission& admission, const Job& each) {
    const auto stop = admission.judge_whole({&each, 1});
    return stop ? stop->reason(snapshot->policy()) : "starts";
  }

  const TimeZone zone{"UTC"};
  const Day today = kNoon / kDay;
  Site site;
  NodeRanges ranges;
  std::optional<Snapshot> snapshot;
};

TEST_F(Starting, NeedsRoomBesideWhatIsUsedAndWhatRunningJobsMayStillCost) {
  grants({{"physics", "", "", 100}});
  DailyUsage committed;
  committed.add({"cpu", Holder::kAssociation, today}, site.id("bob"), 20 * kHour);
  Admission admission(take(30, committed));
  EXPECT_EQ(reason(admission, job("ann", 10, 5)), "starts");
  EXPECT_EQ(reason(admission, job("ann", 51, 1)), "Policy: the grant has too few cpu hours left");
  const Job& started = job("bob", 40, 1);
  admission.book(started, started.placements[0], kHour);
  EXPECT_EQ(reason(admission, job("ann", 10, 1)), "starts");
  EXPECT_NE(reason(admission, job("ann", 11, 1)), "starts");
  EXPECT_EQ(reason(admission, job("cy", 64, 1000)), "starts");
}

TEST_F(Starting, NeedsRoomWithEveryHolderAndMayGoAsFarAsTheOverdraft) {
  policy("overdraft = 0.25");
  grants({{"science", "", "", 80}, {"physics", "", "", 1000}, {"physics", "ann", "", 8}});
  const Admission admission(take(40));
  EXPECT_EQ(reason(admission, job("ann", 10, 1)), "starts");
  EXPECT_NE(reason(admission, job("ann", 11, 1)), "starts");
  EXPECT_EQ(reason(admission, job("bob", 60, 1)), "starts");
  EXPECT_NE(reason(admission, job("bob", 61, 1)), "starts");
}

TEST_F(Starting, SaysWhyAndLetsAJobThatCostsNothingGo) {
  grants({{"physics", "", "", 100}, {"arts", "", "", 100, kFirstDay, today - 1}});
  const Placement free{&site.partition("free", 1)};
  const Placement main{site.cluster.partitions.data()};
  const Admission admission(take());
  EXPECT_EQ(reason(admission, job("cy", 1, 1)), "Policy: no grant of cpu hours is in force");
  EXPECT_EQ(reason(admission, job("ann", 1, 0)),
            "Policy: the job needs a time limit to use cpu hours");
  EXPECT_EQ(reason(admission, job("cy", 1, 0, {free})), "starts");
  const Job& either = job("cy", 1, 1, {main, free});
  EXPECT_EQ(reason(admission, either), "starts");
  EXPECT_TRUE(admission.judge(either, main));
  policy("overdraft = inf");
  EXPECT_EQ(reason(Admission(take()), job("cy", 1, 0)), "starts");
}

TEST_F(Starting, AddsUpTheComponentsOfAHeterogeneousJob) {
  grants({{"physics", "", "", 100}});
  const Admission admission(take());
  EXPECT_FALSE(
      admission.judge_whole(std::array{job("ann", 60, 1), job("ann", 40, 1), job("cy", 60, 1)}));
  EXPECT_TRUE(admission.judge_whole(std::array{job("ann", 60, 1), job("ann", 41, 1)}));
}

TEST_F(Starting, ARuleStopsWhileItIsTrueAndCountsTheStartsSinceTheSnapshot) {
  policy(
      "[rule two]\nwhen = user_running_jobs >= 2\nsay = 'Two at a time'\nstop = yes\n"
      "[rule unknown]\nwhen = sqrt(-1)\nsay = 'Never'\nstop = yes\n"
      "[rule remark]\nwhen = 1\nsay = 'Only a remark'");
  grants({});
  Admission admission(take());
  const Job& each = job("ann", 1, 1);
  for (int started = 0; started < 2; ++started) {
    EXPECT_EQ(reason(admission, each), "starts");
    admission.book(each, each.placements[0], kHour);
  }
  EXPECT_EQ(reason(admission, each), "Policy: Two at a time");
  EXPECT_EQ(reason(admission, job("bob", 1, 1)), "starts");
}

TEST_F(Starting, FormulasReadTheHolderWithLeastLeft) {
  grants({{"science", "", "", 50, today - 3, today + 5}, {"physics", "", "", 1000}});
  const auto value = [&](const std::string& formula, const std::string& user) {
    policy("", "site = " + formula);
    const Job& each = job(user, 4, 2);
    return take(10).explain(each, each.placements[0], kSite).result;
  };
  EXPECT_EQ(value("granted(cpu) / 1h", "ann"), 50);
  EXPECT_EQ(value("grant_used(cpu) / 1h", "ann"), 10);
  EXPECT_EQ(value("grant_left(cpu) / 1h", "ann"), 40);
  EXPECT_EQ(value("grant_start(cpu) == 2027-01-12 && grant_end(cpu) == 2027-01-20", "ann"), 1);
  EXPECT_EQ(value("cost(cpu) / 1h", "ann"), 8);
  EXPECT_EQ(value("year * 100 + month", "ann"), 202701);
  EXPECT_EQ(value("user_raw_usage(cpu) / 1h", "bob"), 10);
  EXPECT_TRUE(std::isnan(value("grant_left(cpu)", "cy")));
}

TEST_F(Starting, ACostIsOfTheMostThatTheJobCanBeGiven) {
  NodeRange& range = ranges["main"];
  range.read_select_parameters(0x4, 0);  // CR_Core
  for (const std::uint64_t cpus : {16, 16, 32, 32})
    range.add_node(std::vector<std::uint64_t>{cpus, 65536, 0, 1, cpus, 0, 0, 0, 0}, 8, 2);
  grants({});
  const auto cpus_for = [&](std::uint32_t asked, const Growth& growth) {
    Job& each = job("ann", asked, 1);
    each.growth = growth;
    return take().cost(0, each, each.placements[0]) / kHour;
  };
  EXPECT_EQ(cpus_for(1, {}), 2);
  EXPECT_EQ(cpus_for(3, {.cpus_per_node = 3}), 4);
  EXPECT_EQ(cpus_for(1, {.whole_nodes = true}), 32);
  EXPECT_EQ(cpus_for(1, {.most_nodes = 3, .whole_nodes = true}), 96);
  EXPECT_EQ(cpus_for(1, {.most_nodes = 2}), 4);
  // Each of four tasks may get a core on a node of its own.
  EXPECT_EQ(cpus_for(4, {.tasks_given = true}), 8);
}

TEST(GrantKeys, AreRefusedWhereTheyCannotApply) {
  const auto error = [](const std::string& text) {
    Site site;
    site.policy_file(text);
    const auto policy = Policy::compile(site.settings, tres_with_gpu());
    return policy ? "accepted" : policy.error()[0].message;
  };
  for (const std::string key :
       {"half_life = 3d", "window = 3d", "reset = monthly", "per = partition"}) {
    EXPECT_THAT(error("[ledger a]\ngrants = g\n" + key),
                HasSubstr("a ledger with grants takes none"));
  }
  EXPECT_THAT(error("[ledger a]\noverdraft = 1"), HasSubstr("keeps no grants"));
  EXPECT_THAT(error("[ledger a]\ngrants = g\noverdraft = -1"), HasSubstr("overdraft"));
  EXPECT_THAT(error("qos = granted(a)\n[ledger a]"), HasSubstr("keeps no grants"));
  EXPECT_THAT(error("[ledger a]\ngrants = g\ncharge = cost(a)"), HasSubstr("prices a run once"));
  EXPECT_THAT(error("[rule a]\nwhen = 1"), HasSubstr("needs both 'when' and 'say'"));
  EXPECT_THAT(error("[rule a]\nwhen = user_count() > 1\nsay = 'x'\nstop = yes"),
              HasSubstr("cannot read waiting jobs"));
}

}  // namespace
}  // namespace priority
