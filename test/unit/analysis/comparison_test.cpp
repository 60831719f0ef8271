// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include "analysis/scene.h"
#include "analysis/share_report.h"
#include "io/trace/trace_file.h"

namespace priority {
namespace {

using enum LiveScene::Id;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(LiveComparison, ListsWhatChangesAndWhatWouldRewriteHistory) {
  const auto comparison =
      LiveScene().compare({"PriorityWeightAge=5", "PartitionName=long PriorityTier=2"});
  ASSERT_EQ(comparison->wanted().changes.size(), 2);
  EXPECT_EQ(describe_changes(comparison->wanted().changes, "here"),
            "PriorityWeightAge (0 in force, 5 here), PartitionName=long PriorityTier (1 in force, "
            "2 here)");
  EXPECT_EQ(comparison->wanted().rewrites_history(), std::nullopt);
  EXPECT_EQ(LiveScene().compare({"PriorityDecayHalfLife=1-0"})->wanted().rewrites_history(),
            "PriorityDecayHalfLife");
}

TEST(LiveComparison, AfterARefusedReconfigureItWorksFromThePolicyInForce) {
  LiveScene scene;
  scene.settings().parameters = "age=wiat";
  scene.view.plugin.status.emplace().in_force.parameters = "age=0.5";
  const auto comparison = scene.compare();
  EXPECT_EQ(comparison->wanted().policy().settings().parameters, "age=0.5");
  EXPECT_THAT(comparison->wanted().caveats(true).alerts, ElementsAre(HasSubstr("not in force")));
}

TEST(LiveComparison, ComputesNothingIfThePolicyInForceIsOutOfSight) {
  LiveScene scene;
  scene.settings().parameters = "age=wiat";
  scene.settings().weights[kAge] = 1;
  EXPECT_FALSE(scene.compare()->wanted().can_compute(kAge));
}

TEST(LiveComparison, GoesByThePluginThatIsLoadedNotTheOneThatIsNamed) {
  LiveScene scene;
  scene.settings().parameters = "age=0.5";
  scene.view.plugin.plugin = PluginRecord::Plugin::kOther;
  const auto comparison = scene.compare();
  EXPECT_EQ(comparison->wanted().policy().formula(kAge), nullptr);
  EXPECT_THAT(comparison->wanted().caveats(true).alerts,
              ElementsAre(HasSubstr("until slurmctld restarts")));
}

TEST(LiveComparison, HiddenJobsHideOtherPeoplesTotalsOnly) {
  LiveScene scene;
  scene.view.hidden.jobs = true;
  scene.settings().weights.fill(1);
  scene.settings().parameters = "age=1/user_count(),qos=1/account_count()";
  const auto comparison = scene.compare();
  EXPECT_TRUE(comparison->wanted().can_compute(kAge));
  EXPECT_FALSE(comparison->wanted().can_compute(kQos));
}

TEST(LiveComparison, AnAccountThatADumpMovesTakesItsUsageAlong) {
  LiveScene scene;
  scene.charge(kAnn, 300);
  scene.charge(kDan, 100);
  const auto comparison = scene.compare();
  ASSERT_TRUE(comparison->try_shares(
      {{1, kNoParent, "root", "", ""}, {2, 1, "Geology", "", ""}, {3, 2, "physics", "", "", 7}}));
  EXPECT_EQ(describe_changes(comparison->wanted().changes, "here"),
            "Account=physics Fairshare (1 in force, 7 here), Account=physics Parent (science in "
            "force, geology here)");
  const Tree& tree = comparison->wanted().tree();
  const auto totals = subtree_totals(tree, comparison->wanted().usage.raw);
  EXPECT_EQ(totals[tree.find(kGeology)], 400);
  EXPECT_EQ(totals[tree.find(kScience)], 0);
}

TEST(LiveComparison, PricesATraceAndTheRunningJobsUnderTheWantedSettings) {
  LiveScene scene;
  scene.run(kCat, 2, 100);
  const auto comparison =
      scene.compare({"PartitionName=short TRESBillingWeights=CPU=3", "PriorityDecayHalfLife=0",
                     "PriorityUsageResetPeriod=NONE"});
  ASSERT_TRUE(comparison->wanted().rewrites_history());
  const Time start = LiveScene::kNow - 2 * kDay;
  const Trace trace =
      read_trace(bytes_of(fmt::format("JobID|User|Account|Partition|Submit|Start|End|NCPUS\n"
                                      "7|ann|physics|short|{0}|{0}|{1}|4\n",
                                      start, start + 100)))
          .value();
  ASSERT_TRUE(comparison->try_rebuild(nullptr, &trace));
  const auto& wanted = comparison->wanted();
  EXPECT_EQ(wanted.usage.raw[wanted.tree().find(kAnn)], 3 * 4 * 100);
  EXPECT_EQ(wanted.usage.raw[wanted.tree().find(kCat)], 3 * 2 * 3600);
  EXPECT_FALSE(comparison->wanted().rewrites_history());
}

TEST(ShareReport, HasNoUsageWhereMultifactorHasNoDatabase) {
  LiveScene scene;
  scene.submit(kAnn);
  scene.view.associations.clear();
  scene.view.conf.storage_type.clear();
  scene.view.conf.priority_type = "priority/multifactor";
  const auto comparison = scene.compare();
  const ShareReport report(comparison->wanted(), "ann", "");
  EXPECT_TRUE(std::isnan(report.rows().at(0).raw_usage));
  EXPECT_TRUE(std::isnan(report.rows().at(0).standing.fairshare));
}

TEST(ShareReport, CountsHeadsAndGivesTheBudgetsAbove) {
  LiveScene scene;
  scene.settings().parameters = "shares=users";
  scene.view.association_rules[kScience - 1].limits = {
      {site::Limit::Measure::kTresMinutes, site::Limit::Reach::kGroup, kCpu, 6000},
      {site::Limit::Measure::kTres, site::Limit::Reach::kGroup, kCpu, 8}};
  scene.association(kScience).load.tres_minutes = {6600};
  const auto comparison = scene.compare();
  const ShareReport report(comparison->wanted(), "", "physics");
  ASSERT_EQ(report.rows().size(), 3);
  EXPECT_EQ(report.rows()[0].counted_shares, 2);
  ASSERT_EQ(report.budgets().size(), 1);
  const ShareBudget budget = report.rows()[2].budgets.at(0);
  EXPECT_EQ(budget.owner->account, "science");
  EXPECT_THAT((std::array{budget.granted, budget.used, budget.left()}), ElementsAre(100, 110, 0));
}

}  // namespace
}  // namespace priority
