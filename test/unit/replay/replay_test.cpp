// SPDX-License-Identifier: GPL-2.0-or-later
// Schedules that are small enough to work out by hand.
#include <gmock/gmock.h>

#include "replay/history.h"
#include "replay/metrics.h"
#include "scenes.h"

namespace priority::replay {
namespace {

using testing::ElementsAre;

TEST(Backfill, NeverDelaysTheFirstWaitingJob) {
  // The third would outlast the reservation at 100; the fourth ends exactly in time.
  Scene scene(
      {{0, 100, 100, "cpu=6"}, {1, 50, 50, "cpu=8"}, {2, 5, 99, "cpu=2"}, {3, 5, 97, "cpu=2"}});
  EXPECT_THAT(scene.starts(), ElementsAre(0, 100, 150, 3));
}

TEST(Backfill, LendsWhatTheReservationLeavesOnlyOnce) {
  Scene scene({{0, 100, 100, "cpu=4"},
               {1, 50, 50, "cpu=6"},
               {2, 900, 900, "cpu=2"},
               {2, 900, 900, "cpu=2"}});
  EXPECT_THAT(scene.starts(), ElementsAre(0, 100, 2, 150));
}

TEST(Backfill, PlansWithLimitsButFreesAtTheRealEnd) {
  Scene scene({{0, 10, 1000, "cpu=6"}, {1, 5, 5, "cpu=8"}, {2, 50, 500, "cpu=2"}});
  EXPECT_THAT(scene.starts(), ElementsAre(0, 52, 2));
}

TEST(Backfill, CountsGpusAndMemoryOnlyIfTheMachineHasThem) {
  const std::vector<Scene::Line> jobs{{0, 10, 10, "cpu=1,gres/gpu=2"},
                                      {0, 10, 10, "cpu=1,gres/gpu=1"},
                                      {50, 10, 10, "cpu=1,mem=3G"},
                                      {50, 10, 10, "cpu=1,mem=2G"}};
  EXPECT_THAT(Scene(jobs, {8, 2, 4096}).starts(), ElementsAre(0, 10, 50, 60));
  EXPECT_THAT(Scene(jobs).starts(), ElementsAre(0, 0, 50, 50));
}

TEST(Backfill, AJobOfNoLengthFreesItsCpusAtOnce) {
  EXPECT_THAT(Scene({{0, 0, 5, "cpu=8"}, {0, 5, 5, "cpu=8"}}).starts(), ElementsAre(0, 0));
}

Scene partitioned(const std::vector<std::pair<std::string, int>>& jobs) {
  Scene scene({});
  for (const auto& [partition, cpus] : jobs) {
    scene.lines.push_back({0, 10, 10, "cpu=" + std::to_string(cpus), "ann", "bio", partition});
  }
  scene.site.nodes = {{4, 0, 0}, {4, 0, 0}, {4, 0, 0}};
  scene.add_partition("short", {0, 1});
  scene.add_partition("long", {1, 0});
  scene.add_partition("debug", {1});
  scene.add_partition("apart", {2});
  return scene;
}

TEST(Partitions, ShareTheNodesThatTheyHaveInCommon) {
  EXPECT_THAT(partitioned({{"short", 8}, {"long", 8}, {"apart", 4}}).starts(),
              ElementsAre(0, 10, 0));
  EXPECT_THAT(partitioned({{"short", 6}, {"debug", 4}}).starts(), ElementsAre(0, 10));
  EXPECT_THAT(partitioned({{"debug", 4}, {"debug", 1}, {"long", 4}}).starts(),
              ElementsAre(0, 10, 0));
}

TEST(Partitions, TierOutranksPriority) {
  Scene scene = partitioned({{"short", 8}, {"long", 8}});
  scene.settings.weights[kPartition] = 1000;
  scene.site.cluster.partitions[0].job_factor = 10;
  EXPECT_THAT(scene.starts(), ElementsAre(0, 10));
  scene.site.cluster.partitions[1].tier = 2;
  EXPECT_THAT(scene.starts(), ElementsAre(10, 0));
}

TEST(Partitions, JobsThatCannotRunAreCounted) {
  const Workload workload = partitioned({{"short", 8}, {"debug", 5}, {"gone", 1}}).workload();
  EXPECT_EQ(workload.jobs.size(), 1);
  ASSERT_EQ(workload.skipped.entries.size(), 2);
  EXPECT_EQ(workload.skipped.entries[0].reason, "more CPUs than its partition has");
  EXPECT_EQ(workload.skipped.entries[1].first, "line 4: job '3' in 'gone'");
}

// Ann has the machine for 1000 s. Then either she or Bob, who came later, gets it.
Scene ann_then_bob() {
  Scene scene({{0, 1000, 1000, "cpu=8"}, {1, 10, 10, "cpu=8"}, {2, 10, 10, "cpu=8", "bob", "law"}});
  scene.settings.weights[kFairshare] = 1000;
  return scene;
}

TEST(Priority, UsageCountsFromTheNextRecalculation) {
  Scene scene = ann_then_bob();
  EXPECT_THAT(scene.starts(), ElementsAre(0, 1010, 1000));
  scene.settings.calc_period = 2000;
  EXPECT_THAT(scene.starts(), ElementsAre(0, 1000, 1010));
}

TEST(Priority, AFreeQosAddsNoUsage) {
  Scene scene = ann_then_bob();
  scene.site.cluster.qos = {{1, "normal", 0, 0}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 1000, 1010));
}

TEST(Priority, SharesComeFromTheDump) {
  Scene scene = ann_then_bob();
  scene.site.accounting.associations = {
      {1, kNoParent, "root", "", ""}, {2, 1, "BIO", "", "", 1}, {3, 1, "law", "", "", 0}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 1000, 1010));
}

TEST(Priority, WithNoAccountsUsersCompeteDirectly) {
  Scene scene = ann_then_bob();
  for (auto& line : scene.lines) line.account = "";
  EXPECT_THAT(scene.starts(), ElementsAre(0, 1010, 1000));
}

TEST(Priority, AgeCountsFromEligibilityUnlessItAccruesAlways) {
  Scene scene({{0, 1000, 1000, "cpu=8"}, {1, 10, 10, "cpu=8"}, {100, 10, 10, "cpu=8"}});
  scene.lines[1].eligible = 500;
  scene.settings.weights[kAge] = 1'000'000;
  EXPECT_THAT(scene.starts(), ElementsAre(0, 1010, 1000));
  scene.settings.flags.accrue_always = true;
  EXPECT_THAT(scene.starts(), ElementsAre(0, 1000, 1010));
}

TEST(Metrics, FollowTheirDefinitions) {
  // Waits of 0, 100 and 105 s.
  Scene scene({{0, 100, 100, "cpu=8"}, {0, 5, 5, "cpu=8"}, {0, 95, 95, "cpu=4", "bob", "law"}});
  const Workload workload = scene.workload();
  const Schedule schedule = replay(workload, scene.site.policy);
  const Metrics metrics = measure(workload, schedule);
  EXPECT_DOUBLE_EQ(metrics.overall.mean_wait, 205.0 / 3);
  EXPECT_DOUBLE_EQ(metrics.overall.median_wait, 100);
  EXPECT_DOUBLE_EQ(metrics.overall.p95_wait, 104.5);
  EXPECT_DOUBLE_EQ(metrics.overall.max_wait, 105);
  EXPECT_DOUBLE_EQ(metrics.overall.mean_bounded_slowdown, (1 + 10.5 + 200.0 / 95) / 3);
  EXPECT_DOUBLE_EQ(metrics.overall.utilization, (840.0 + 380) / 1600);
  EXPECT_DOUBLE_EQ(metrics.worst_account_wait, 105);
  ASSERT_EQ(metrics.accounts.size(), 2);
  EXPECT_EQ(metrics.accounts[0].name, "bio");
  EXPECT_DOUBLE_EQ(metrics.accounts[0].usage, 840.0 / 1220);
  EXPECT_DOUBLE_EQ(metrics.accounts[0].shares, 0.5);
  ASSERT_EQ(metrics.sizes.size(), 2);
  EXPECT_EQ(std::pair(metrics.sizes[0].min_cpus, metrics.sizes[0].max_cpus), std::pair(2L, 4L));
  EXPECT_EQ(metrics.sizes[1].summary.jobs, 2);
}

TEST(History, SplitsUsageIntoSteps) {
  // 48 steps of 10 s. Ann has 6 CPUs for the first 15 s; Bob has 2 throughout.
  Scene scene({{0, 15, 15, "cpu=6"}, {0, 480, 480, "cpu=2", "bob", "law"}, {479, 0, 1}});
  const Workload workload = scene.workload();
  History history(workload);
  history.add_usage(workload, replay(workload, scene.site.policy));
  const auto usage = history.usage(reported_under(workload, workload.jobs[0]));
  EXPECT_THAT(std::vector(usage.begin(), usage.begin() + 3), ElementsAre(0.75, 0.6, 0));
}

}  // namespace
}  // namespace priority::replay
