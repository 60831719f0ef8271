// SPDX-License-Identifier: GPL-2.0-or-later
// The model of slurmctld, on scenes small enough to work out by hand.
#include <set>

#include "replay/metrics.h"
#include "site/constraint.h"
#include "site/scheduler_settings.h"
#include "slurm_scene.h"

namespace priority::replay {
namespace {

using testing::ElementsAre;

constexpr const char* kOneNode = "NodeName=n CPUs=4\n";
constexpr const char* kTwoNodes = "NodeName=n[1-2] CPUs=4\n";

TEST(Nodes, FreeCpusOnTwoNodesDoNotServeAJobForOne) {
  const SlurmScene scene{kTwoNodes,
                         {{0, 100, 0, "cpu=3,node=1"},
                          {0, 200, 0, "cpu=3,node=1"},
                          {10, 50, 0, "cpu=2,node=1"},
                          {20, 20, 0, "cpu=2,node=2"}}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 0, 100, 20));
}

TEST(Nodes, AJobWaitsForMemoryAFeatureOrATypeOfGpu) {
  const std::string conf =
      "NodeName=a CPUs=8 RealMemory=8000 Features=fast Gres=gpu:old:1,gpu:new:1\n"
      "NodeName=b CPUs=8 RealMemory=1000 Features=slow Gres=gpu:old:2\n";
  for (const SlurmScene::Line& job : {SlurmScene::Line{.tres = "cpu=1,mem=5000M,node=1"},
                                      {.tres = "cpu=5,node=1", .constraint = "fast"},
                                      {.tres = "cpu=1,node=1,gres/gpu=1,gres/gpu:new=1"}}) {
    EXPECT_THAT((SlurmScene{conf, {job, job}}.starts()), ElementsAre(0, 100)) << job.tres;
  }
}

TEST(Nodes, TheLowestWeightGoesFirst) {
  SlurmScene scene{"NodeName=a CPUs=4 Features=rare Weight=9\nNodeName=b CPUs=4 Weight=1\n",
                   {{0}, {.submit = 10, .constraint = "rare"}}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 10));
  scene.conf = "NodeName=a CPUs=4 Features=rare\nNodeName=b CPUs=4\n";
  EXPECT_THAT(scene.starts(), ElementsAre(0, 100));
}

TEST(Nodes, ASmallJobPacksUnlessTheLeastLoadedNodeIsWanted) {
  SlurmScene scene{kTwoNodes, {{0, 100, 0, "cpu=1,node=1"}, {10, 100, 0, "cpu=1,node=1"}, {20}}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 10, 20));
  scene.conf += "PartitionName=p Nodes=ALL Default=YES LLN=YES\n";
  EXPECT_THAT(scene.starts(), ElementsAre(0, 10, 100));
}

TEST(Nodes, UnderATreeAJobTakesTheSmallestLeafThatHoldsIt) {
  SlurmScene scene{
      "TopologyPlugin=topology/tree\nNodeName=a[1-3] CPUs=4 Features=a\nNodeName=b[1-2] CPUs=4\n",
      {{0, 100, 0, "cpu=8,node=2"}, {.submit = 10, .tres = "cpu=12,node=3", .constraint = "a"}}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 100));
  scene.files["topology.conf"] =
      "SwitchName=a Nodes=a[1-3]\nSwitchName=b Nodes=b[1-2] # small\nSwitchName=top Switches=a,b\n";
  EXPECT_THAT(scene.starts(), ElementsAre(0, 10));
}

TEST(Nodes, AJobThatDoesNotDivideEvenlyTakesWholeNodes) {
  const SlurmScene scene{"NodeName=a CPUs=4\nNodeName=b CPUs=16\n",
                         {{0, 100, 0, "cpu=18,node=2"}, {10, 10, 0, "cpu=1,node=1"}}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 100));
  EXPECT_THAT(scene.load().not_modelled(), ElementsAre(testing::HasSubstr("divide evenly")));
}

TEST(Nodes, ConstraintsAreReadFromLeftToRight) {
  site::Features features{
      {"a", site::NodeSet(3)}, {"b", site::NodeSet(3)}, {"c", site::NodeSet(3)}};
  features["a"].set(0);
  features["b"].set(1);
  features["c"].set(1);
  features["c"].set(2);
  const auto meeting = [&](std::string_view text) {
    std::string nodes;
    const auto found = site::nodes_meeting(text, features, 3);
    if (found) found->for_each([&](std::uint32_t node) { nodes += std::to_string(node); });
    return found ? nodes : "unreadable";
  };
  EXPECT_EQ(meeting("a|b&c"), "1");
  EXPECT_EQ(meeting("a|(b&c)"), "01");
  EXPECT_EQ(meeting("[a|c]"), "012");
  EXPECT_EQ(meeting("b,c"), "1");
  EXPECT_EQ(meeting("(a"), "unreadable");
}

TEST(Exclusive, AJobTakesWholeNodesHoweverThatWasAskedFor) {
  const SlurmScene::Line small{10, 100, 0, "cpu=1,node=1"};
  const std::string whole = "PartitionName=p Nodes=n Default=YES OverSubscribe=EXCLUSIVE\n";
  EXPECT_THAT((SlurmScene{kOneNode + whole, {{0, 100, 0, "cpu=1,node=1"}, small}}.starts()),
              ElementsAre(0, 100));
  // It ran on a small node, and may take a large one as well.
  const std::string unlike = "NodeName=a CPUs=4\nNodeName=b CPUs=16\n";
  for (const char* options : {"--exclusive", ""}) {
    const SlurmScene::Line job{.options = options, .asked = "cpu=1,node=1"};
    EXPECT_THAT((SlurmScene{unlike, {job, job, small}}.starts()), ElementsAre(0, 0, 100));
  }
}

// Job 2 waits for both nodes, though it wants only three CPUs of each.
SlurmScene backfill_scene() {
  return {kTwoNodes,
          {{0, 300},
           {10, 100, 0, "cpu=6,node=2"},
           {20, 50, 900, "cpu=1,node=1"},
           {30, 50, 60, "cpu=1,node=1"}}};
}

TEST(Backfill, ReservesWholeNodesAndLetsOnlyShortJobsIn) {
  EXPECT_THAT(backfill_scene().starts(), ElementsAre(0, 300, 300, 30));
}

TEST(Backfill, EveryWaitingJobReserves) {
  // Job 2 reserves a, and job 3 both from 300. EASY would reserve for job 2 alone.
  const SlurmScene scene{"NodeName=a CPUs=4 Features=a\nNodeName=b CPUs=4\n",
                         {{.run = 200, .constraint = "a"},
                          {.submit = 10, .constraint = "a"},
                          {20, 100, 0, "cpu=8,node=2"},
                          {30, 500}}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 200, 300, 400));
}

TEST(Backfill, StopsAtItsDepthAndItsQuotas) {
  for (const char* parameter : {"bf_max_job_test=2", "bf_max_job_user=2", "bf_max_job_part=2",
                                "bf_max_job_assoc=2", "bf_max_job_user_part=2", "bf_interval=-1"}) {
    SlurmScene scene = backfill_scene();
    scene.parameters = fmt::format("{},bf_node_space_size=100,{}", parameter, scene.parameters);
    EXPECT_THAT(scene.starts(), ElementsAre(0, 300, 300, 300)) << parameter;
  }
}

TEST(Backfill, AJobBeyondTheWindowOrTooYoungReservesNothing) {
  for (const char* parameter : {"bf_window=2", "bf_min_age_reserve=100"}) {
    SlurmScene scene = backfill_scene();
    scene.parameters += std::string(",") + parameter;
    EXPECT_EQ(scene.starts()[2], 20) << parameter;
  }
}

TEST(Timers, ABackfilledJobWaitsForThePassAndASeedRepeats) {
  SlurmScene scene = backfill_scene();
  scene.parameters = "bf_interval=100";
  const ReplayInputs inputs = scene.load();
  const Workload& workload = inputs.policies[0].workload;
  const Time start = replay(workload, workload.context.policy).starts[3] - SlurmScene::kBegin;
  // The first pass comes within a second of the first job, and the next 100 s later.
  EXPECT_THAT(start, testing::AnyOf(100, 101));
  const auto run = [&](std::uint64_t seed) {
    return replay(workload, workload.context.policy, {seed}).starts;
  };
  EXPECT_EQ(run(7), run(7));
  std::set<std::vector<Time>> schedules;
  for (std::uint64_t seed = 0; seed < 8; ++seed) schedules.insert(run(seed));
  EXPECT_GT(schedules.size(), 1);
}

TEST(MainScheduler, ABlockedJobClosesOnlyItsPartitionsNodes) {
  SlurmScene scene{
      "SchedulerType=sched/builtin\nNodeName=n[1-3] CPUs=4\nPartitionName=wide Nodes=n[1-2]\n"
      "PartitionName=inside Nodes=n2\nPartitionName=apart Nodes=n3\n",
      {{.partition = "wide"},
       {.submit = 10, .tres = "cpu=8,node=2", .partition = "wide"},
       {.submit = 20, .run = 10, .partition = "inside"},
       {.submit = 20, .partition = "apart"}}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 100, 200, 20));
}

// Ann sends two jobs of two CPUs, and then Bob one, to a node of eight.
std::vector<Time> starts_under(const std::string& name, const std::string& text,
                               const std::string& conf = "") {
  const SlurmScene::Line ann{.tres = "cpu=2,node=1"};
  const SlurmScene::Line bob{.submit = 10, .tres = "cpu=2,node=1", .user = "bob"};
  return SlurmScene{"NodeName=n CPUs=8\n" + conf, {ann, ann, bob}, {{name, text}}}.starts();
}

TEST(Limits, AJobOverOneIsPassedOverAndReservesNothing) {
  for (const char* limit : {"MaxJobsPU\nnormal|1", "MaxTRESPU\nnormal|cpu=3"}) {
    EXPECT_THAT(starts_under("qos.txt", std::string("Name|") + limit), ElementsAre(0, 100, 10));
  }
  EXPECT_THAT(starts_under("shares.cfg", "Parent - root\nAccount - bio:MaxJobs=1"),
              ElementsAre(0, 100, 10));
}

TEST(Limits, AGroupsLimitCountsAllItsJobs) {
  EXPECT_THAT(starts_under("shares.cfg", "Cluster - c:GrpTRES=cpu=4\nAccount - bio"),
              ElementsAre(0, 0, 100));
  EXPECT_THAT(starts_under("qos.txt", "Name|MaxJobsPA\nnormal|2"), ElementsAre(0, 0, 100));
  // A node counts once, however many of the jobs it runs.
  EXPECT_THAT(starts_under("qos.txt", "Name|GrpTRES\nnormal|node=1"), ElementsAre(0, 0, 10));
}

TEST(Limits, RunMinutesFreeUpAsJobsRun) {
  // 480 CPU-seconds: Bob's 200 fit when Ann's two jobs have 70 s left.
  EXPECT_THAT(starts_under("qos.txt", "Name|GrpTRESRunMins\nnormal|cpu=8"), ElementsAre(0, 0, 30));
}

TEST(Limits, RunMinutesCountTheUsageFactor) {
  // Each of Ann's jobs holds 400 of the 600 CPU-seconds, and asks for 200 unless the flag says so.
  const std::string header = "Name|GrpTRESRunMins|UsageFactor|Flags\nnormal|";
  EXPECT_THAT(starts_under("qos.txt", header + "cpu=10|2|"), ElementsAre(0, 0, 50));
  EXPECT_THAT(starts_under("qos.txt", header + "cpu=10|2|UsageFactorSafe"),
              ElementsAre(0, 50, 100));
  EXPECT_THAT(starts_under("qos.txt", header + "cpu=4|0|"), ElementsAre(0, 0, 10));
}

TEST(Limits, LimitFactorScalesThoseOfAssociations) {
  EXPECT_THAT(starts_under("shares.cfg", "QOS - normal:LimitFactor=2\nAccount - bio:GrpTRES=cpu=2"),
              ElementsAre(0, 0, 100));
}

TEST(Limits, RelativeOnesArePercentagesOfThePartitionOrTheCluster) {
  const std::string qos = "Name|GrpTRES|Flags\nnormal|cpu=50|Relative";
  EXPECT_THAT(starts_under("qos.txt", qos), ElementsAre(0, 0, 100));
  const std::string more = "NodeName=m CPUs=1000\nPartitionName=p Nodes=n Default=YES";
  EXPECT_THAT(starts_under("qos.txt", qos, more), ElementsAre(0, 0, 10));
  EXPECT_THAT(starts_under("qos.txt", qos, more + " QOS=normal"), ElementsAre(0, 0, 100));
}

TEST(SchedulerSettings, AreCorrectedAsSlurmCorrectsThem) {
  const auto read = [](const std::string& text) {
    SlurmConf conf;
    conf.values.set("SchedulerParameters", text);
    return site::SchedulerSettings::read(conf);
  };
  EXPECT_EQ(read("bf_max_job_user=5").bf_max_job_user, 5);
  EXPECT_EQ(read("bf_max_job_user=5,bf_max_job_assoc=9").bf_max_job_user, 0);
  EXPECT_EQ(read("bf_window=43200").bf_window, 43200);
  EXPECT_EQ(read("bf_window=43201").bf_window, 1440);
  EXPECT_EQ(read("bf_resolution=3601").bf_resolution, 60);
  EXPECT_EQ(read("requeue_delay=0").requeue_delay, 1);
  EXPECT_THAT(read("=bf_window=60,bf_continue").others, testing::IsEmpty());
}

TEST(Limits, APartitionsQosOverridesTheJobsUnlessThatSaysOtherwise) {
  const std::string conf = "PartitionName=p Nodes=n Default=YES QOS=part\n";
  EXPECT_THAT(starts_under("qos.txt", "Name|MaxJobsPU|Flags\npart|2|\nnormal|1|", conf),
              ElementsAre(0, 0, 10));
  EXPECT_THAT(starts_under("qos.txt", "Name|MaxJobsPU|Flags\npart|2|\nnormal|1|OverPartQOS", conf),
              ElementsAre(0, 100, 10));
}

TEST(Limits, ApplyOnlyIfSlurmEnforcesThemAndTheJobCouldHaveRun) {
  EXPECT_THAT(starts_under("qos.txt", "Name|MaxJobsPU\nnormal|1", "AccountingStorageEnforce=qos\n"),
              ElementsAre(0, 0, 10));
  EXPECT_THAT(starts_under("qos.txt", "Name|GrpTRES\nnormal|cpu=1"), ElementsAre(0, 0, 10));
}

TEST(Limits, AJobWithNoPlaceToAccrueEarnsNoAge) {
  SlurmScene scene{
      std::string(kOneNode) +
          "PriorityWeightAge=100000\nPriorityMaxAge=60\nPriorityParameters=calc_period=5s\n",
      {{.user = "cy"}, {10}, {10}, {.submit = 50, .user = "bob"}}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 100, 200, 300));
  scene.files["qos.txt"] = "Name|MaxJobsAccruePU\nnormal|1\n";
  EXPECT_THAT(scene.starts(), ElementsAre(0, 100, 300, 200));
}

TEST(Arrays, AThrottleHoldsTasksBackWhetherItIsShownOrInferred) {
  for (const char* options : {"--array=1-3%2", ""}) {
    // They really waited for 1000 s, behind jobs that the trace lacks.
    const auto task = [&](const char* id, Time eligible, Time start) {
      return SlurmScene::Line{.tres = "cpu=1,node=1",
                              .options = options,
                              .id = id,
                              .eligible = eligible,
                              .start = start};
    };
    const SlurmScene scene{kOneNode,
                           {task("7_1", 0, 1000), task("7_2", 0, 1000), task("7_3", 1101, 1101)}};
    EXPECT_THAT(scene.starts(), ElementsAre(0, 0, 100)) << options;
    const ReplayInputs inputs = scene.load();
    const Workload& workload = inputs.policies[0].workload;
    EXPECT_LE(replay(workload, workload.context.policy).of(workload, 2).wait(), 1);
    EXPECT_EQ(as_recorded(workload).of(workload, 2).wait(), 0);
  }
}

JobTimeline passage_of(const SlurmScene& scene, std::uint32_t job) {
  const ReplayInputs inputs = scene.load();
  const Workload& workload = inputs.policies[0].workload;
  JobTimeline timeline = replay(workload, workload.context.policy).of(workload, job);
  timeline.end = (timeline.end - SlurmScene::kBegin) / 10 * 10;
  return timeline;
}

SlurmScene preemption_scene(const std::string& mode) {
  return {fmt::format("{}PreemptType=preempt/qos\nPreemptMode={}\n", kOneNode, mode),
          {{0, 500}, {.submit = 50, .run = 20, .qos = "high"}},
          {{"qos.txt", "Name|Preempt|GraceTime\nhigh|normal|\n"}}};
}

TEST(Preemption, ARequeuedJobRunsAgainInFullAfterTwoMinutes) {
  const SlurmScene scene = preemption_scene("REQUEUE");
  EXPECT_THAT(scene.starts(), ElementsAre(0, 50));
  const JobTimeline low = passage_of(scene, 0);
  EXPECT_EQ(std::tuple(low.end, low.run, low.lost, low.preemptions), std::tuple(670, 500, 50, 1));
}

TEST(Preemption, ACancelledJobEndsAfterItsGraceTime) {
  SlurmScene scene = preemption_scene("CANCEL");
  scene.files["qos.txt"] += "normal||00:00:30\n";
  EXPECT_THAT(scene.starts(), ElementsAre(0, 80));
  EXPECT_EQ(passage_of(scene, 0).run, 80);
  EXPECT_THAT(preemption_scene("OFF").starts(), ElementsAre(0, 500));
}

TEST(Preemption, ByPartitionTakesOnlyTheJobsInTheWay) {
  const SlurmScene::Line low{0, 500, 0, "cpu=2,node=1"};
  const SlurmScene scene{
      std::string(kTwoNodes) +
          "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\n"
          "PartitionName=all Nodes=n[1-2] Default=YES\nPartitionName=owner Nodes=n2 "
          "PriorityTier=2\n",
      {low, low, low, low, {.submit = 50, .tres = "cpu=1,node=1", .partition = "owner"}}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 0, 0, 0, 50));
  std::vector<std::uint32_t> preemptions;
  for (std::uint32_t job = 0; job < 4; ++job)
    preemptions.push_back(passage_of(scene, job).preemptions);
  EXPECT_THAT(preemptions, ElementsAre(0, 0, 1, 0));
}

TEST(Preemption, TheRecordedRunsOfARequeuedJobAreOneJob) {
  SlurmScene scene = preemption_scene("REQUEUE");
  scene.lines = {
      {.run = 50, .limit = 600, .id = "1", .start = 0, .state = "PREEMPTED"},
      {.submit = 50, .run = 20, .qos = "high", .id = "2", .start = 52},
      {.submit = 52, .run = 500, .limit = 600, .id = "1", .eligible = 173, .start = 174}};
  EXPECT_THAT(scene.starts(), ElementsAre(0, 50));
  EXPECT_EQ(passage_of(scene, 0).end, 670);
  const ReplayInputs inputs = scene.load();
  const Workload& workload = inputs.policies[0].workload;
  const Metrics recorded = measure(workload, as_recorded(workload));
  EXPECT_EQ(recorded.preemptions, 1);
  EXPECT_DOUBLE_EQ(recorded.overall.mean_bounded_slowdown, (674.0 / 500 + 22.0 / 20) / 2);
}

}  // namespace
}  // namespace priority::replay
