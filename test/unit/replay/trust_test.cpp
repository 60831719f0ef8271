// SPDX-License-Identifier: GPL-2.0-or-later
// What a replay says about itself: its beginning, its spread, and what it leaves out.
#include "replay/trust.h"

#include <cmath>

#include "replay/fairness.h"
#include "slurm_scene.h"

namespace priority::replay {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kFairNode =
    "NodeName=n CPUs=4\nPriorityWeightFairshare=1000\nPriorityDecayHalfLife=10\n";

TEST(History, AddsUpAllUsageInEachStep) {
  // The last arrival makes steps of an hour.
  const SlurmScene scene{"NodeName=n CPUs=4\n",
                         {{.run = 5400, .start = 0}, {.submit = 172799, .start = 172799}}};
  const ReplayInputs inputs = scene.load();
  const Workload& workload = inputs.policies[0].workload;
  History history(workload);
  history.add_usage(workload, as_recorded(workload));
  const std::vector<double> hours = history.hours();
  EXPECT_EQ(std::tuple(hours[0], hours[1], hours[2]), std::tuple(4, 2, 0));
}

TEST(Beginning, AFolderStartsWithTheJobsThenRunning) {
  const SlurmScene scene{"NodeName=n CPUs=4\n",
                         {{.run = 500, .start = 700}, {.submit = 1010, .start = 1200}},
                         {{"collected.txt", fmt::format("From={}\n", SlurmScene::kBegin + 1000)}}};
  EXPECT_THAT(scene.starts(), ElementsAre(700, 1200));
  EXPECT_EQ(warm_up_jobs(scene.load().policies[0].workload), 1);
}

TEST(Beginning, AJobThatHadNotEndedHoldsItsNodesAndCountsInNoFigure) {
  const SlurmScene scene{
      "NodeName=n CPUs=4\n",
      {{.run = 500, .start = 0, .state = "RUNNING"}, {.submit = 10, .start = 500}}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 500));
  const ReplayInputs inputs = scene.load();
  const Workload& workload = inputs.policies[0].workload;
  EXPECT_EQ(measure(workload, as_recorded(workload)).overall.jobs, 1);
}

TEST(Beginning, ATraceWhoseFirstJobsWaitedForNoOneGetsAWarmUp) {
  const auto counted_from = [](Time wait, const char* warm_up) {
    SlurmScene scene{"NodeName=n CPUs=4\n", {}};
    scene.request.warm_up = warm_up;
    for (Time at = 0; at < 20000; at += 100)
      scene.lines.push_back({.submit = at, .start = at + wait});
    return scene.load().policies[0].workload.counted_from;
  };
  EXPECT_EQ(counted_from(0, ""), 0);
  // The first job ends at 1100, and each is in the system for that long.
  EXPECT_EQ(counted_from(1000, ""), SlurmScene::kBegin + 2200);
  EXPECT_EQ(counted_from(1000, "0"), 0);
  EXPECT_EQ(counted_from(0, "10m"), SlurmScene::kBegin + 600);
}

TEST(Beginning, UsageThatTheTraceCannotExplainWasHeldAtItsStart) {
  SlurmScene scene{kFairNode, {{.user = "cy"}, {10}, {.submit = 20, .user = "bob"}}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 100, 200));
  scene.files["sshare.txt"] =
      "Account|User|RawShares|RawUsage\nroot|||9000\n bio||1|9000\n  bio|ann|1|9000\n  "
      "bio|bob|1|0\n";
  EXPECT_THAT(scene.starts(), ElementsAre(0, 200, 100));
}

TEST(Beginning, LaterUsageIsWorkedBackToTheStart) {
  // Four CPUs over one half-life of 600 s leave 4 * 600 / ln 2 / 2 = 1731.
  const SlurmScene scene{kFairNode,
                         {{.run = 600, .start = 0}},
                         {{"sshare.txt", "Account|User|RawUsage\nbio|ann|2731\nbio|bob|50\n"}}};
  const auto held = scene.load().policies[0].workload.usage_held;
  ASSERT_EQ(held.size(), 2);
  EXPECT_NEAR(held[0].second, 2000, 1);
  EXPECT_NEAR(held[1].second, 100, 1e-6);
}

TEST(Beginning, EveryRunOfARequeuedJobExplainsUsage) {
  // The runs end three half-lives before the last end, and at it: 1731 / 8 + 1731 = 1947.
  SlurmScene scene{std::string(kFairNode) + "\nPreemptType=preempt/qos\nPreemptMode=REQUEUE\n",
                   {{.run = 600, .id = "1", .start = 0, .state = "PREEMPTED"},
                    {.submit = 600, .run = 600, .id = "1", .start = 1800}},
                   {{"sshare.txt", "Account|User|RawUsage\nbio|ann|1947\n"},
                    {"qos.txt", "Name|Preempt\nnormal|\nhigh|normal\n"}}};
  const ReplayInputs inputs = scene.load();
  ASSERT_EQ(inputs.policies[0].workload.jobs.size(), 1);
  EXPECT_THAT(inputs.policies[0].workload.usage_held, testing::IsEmpty());
}

TEST(NotModelled, NamesOnlyWhatTheSiteUses) {
  SlurmScene scene{"NodeName=n CPUs=4\n", {{0}}};
  EXPECT_THAT(scene.load().not_modelled(), testing::IsEmpty());
  scene.conf +=
      "Licenses=matlab:2\nPreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG\n"
      "PartitionName=p Nodes=n Default=YES OverSubscribe=FORCE:2\n";
  scene.parameters = "pack_serial_at_end";
  scene.files = {{"qos.txt", "Name|GrpTRESMins\nnormal|cpu=900\n"},
                 {"collected.txt", "Reservations=2"}};
  scene.lines[0].eligible = 3600;
  const auto listed = scene.load().not_modelled();
  for (const char* word : {"licenses", "suspending", "gang", "OverSubscribe", "pack_serial_at_end",
                           "GrpTRESMins", "reservations", "dependencies"}) {
    EXPECT_THAT(listed, Contains(HasSubstr(word)));
  }
  scene.request.scheduler = "easy";
  EXPECT_THAT(scene.load().not_modelled(),
              testing::IsSupersetOf({"preemption", "limits of associations and QOS"}));
}

TEST(NotModelled, HasEverySettingThatIsNotKnown) {
  SlurmScene scene{
      "NodeName=n CPUs=4\nQuantumQueue=yes\nPreemptType=preempt/qos\nPreemptMode=CANCEL,PRIORITY\n"
      "PreemptParameters=youngest_first,send_user_signal\nSelectTypeParameters=CR_Core,LL_SHARED_"
      "GRES\n"
      "PartitionName=p Nodes=n Default=YES Topology=fat Exclusive=USER Wormhole=1 "
      "ExclusiveUser=NO\n",
      {{0}},
      {{"qos.txt",
        "Name|Preempt|Flags|MaxWarp|Description|MaxWall\nnormal||DenyOnLimit,Shiny|9|x|1-0\nhigh|"
        "normal"},
       {"topology.yaml", ""}},
      "bf_continue,bf_clairvoyance=3"};
  EXPECT_THAT(
      scene.load().not_modelled(),
      testing::UnorderedElementsAre(
          "the unknown setting QuantumQueue", "the unknown setting Wormhole",
          "PreemptMode=PRIORITY", "PreemptParameters=youngest_first",
          "SelectTypeParameters=LL_SHARED_GRES", "Topology", "Exclusive", "topology.yaml",
          "maxwarp of a QOS", "flag shiny of a QOS", "SchedulerParameters=bf_clairvoyance"));
}

TEST(Spread, IsTheStandardDeviationAndTwoOfThemAreTheNoise) {
  const std::vector<double> runs{2, 4, 4, 4, 5, 5, 7, 9};
  const Averaged<double> figure = average(runs);
  EXPECT_EQ(figure.mean, 5);
  EXPECT_DOUBLE_EQ(figure.spread, std::sqrt(32.0 / 7));
  EXPECT_FALSE(differ_beyond_noise({10, 1}, {12.9, 2}, 8));
  EXPECT_TRUE(differ_beyond_noise({10, 1}, {13.1, 2}, 8));
  EXPECT_FALSE(differ_beyond_noise({10, 1}, {13.1, 2}, 2));
}

TEST(Fairness, CountsOnlyTheTimeThatAccountsWaitedTogether) {
  // Until 100 both wait, and bio gets 70%. Then law runs alone for long, which changes nothing.
  const SlurmScene scene{"NodeName=n CPUs=10\n",
                         {{.tres = "cpu=7,node=1", .start = 0},
                          {.tres = "cpu=3,node=1", .account = "law", .start = 0},
                          {.run = 1, .tres = "cpu=1,node=1", .start = 100},
                          {.run = 9000, .tres = "cpu=9,node=1", .account = "law", .start = 100}}};
  const ReplayInputs inputs = scene.load();
  const Workload& workload = inputs.policies[0].workload;
  EXPECT_DOUBLE_EQ(measure_fairness(workload, as_recorded(workload), {}), 0.8);
  EXPECT_EQ(measure_fairness(workload, as_recorded(workload), {SlurmScene::kBegin + 100}), 1);
}

}  // namespace
}  // namespace priority::replay
