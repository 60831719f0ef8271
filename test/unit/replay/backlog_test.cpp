// SPDX-License-Identifier: GPL-2.0-or-later
// The queue's shortcuts, each against the long way round.
#include <random>

#include "slurm_scene.h"

namespace priority::replay {
namespace {

SlurmScene random_slurm_scene(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned bound) { return static_cast<Time>(random() % bound); };
  SlurmScene scene{
      "NodeName=n[1-4] CPUs=4 RealMemory=8\nPartitionName=p0 Nodes=n[1-4]\nPartitionName=p1 "
      "Nodes=n[3-4]\n"
      "PreemptType=preempt/"
      "qos\nPreemptMode=REQUEUE\nAuthInfo=cred_expire=5\nPriorityWeightAge=1000\n"
      "PriorityWeightFairshare=1000\nPriorityWeightJobSize=500\nPriorityMaxAge="
      "9\nPriorityDecayHalfLife=2\n",
      {},
      {{"qos.txt",
        "Name|Preempt|MaxJobsAccruePU|MaxTRESPU|GrpTRES\nq0|||cpu=12|\nq1||2||node=3\nq2|q0|||"
        "\n"}}};
  for (Time submit = 0; scene.lines.size() < 60; submit += below(8)) {
    const Time run = 1 + below(40);
    const Time nodes = 1 + below(4) / 3;
    scene.lines.push_back(
        {submit, run, run + below(60),
         fmt::format("cpu={},mem={},node={}", nodes * (1 + 3 * below(2)), nodes * 3, nodes),
         fmt::format("user{}", below(2)), "bio", fmt::format("p{}", below(4) / 3),
         fmt::format("q{}", below(5) / 2)});
  }
  return scene;
}

std::vector<Time> starts_with(SlurmScene scene, const std::string& parameters) {
  scene.conf += "PriorityParameters=" + parameters + "\n";
  const ReplayInputs inputs = scene.load();
  const Workload& workload = inputs.policies[0].workload;
  return replay(workload, workload.context.policy).starts;
}

// A formula that reads the wait gives each job a lane of its own.
TEST(Backlog, LanesGiveTheScheduleThatScoringEveryJobGives) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    SlurmScene scene = random_slurm_scene(seed);
    scene.request.scheduler = seed % 3 == 0 ? "easy" : "slurm";
    ASSERT_EQ(starts_with(scene, "calc_period=7s"),
              starts_with(scene, "calc_period=7s,age=age_factor"))
        << seed;
  }
}

// A formula that reads usage has the shares worked out anew in every period.
TEST(Backlog, PuttingOffTheSharesGivesTheScheduleThatWorkingThemOutGives) {
  for (unsigned seed = 0; seed < 36; ++seed) {
    SlurmScene scene = random_slurm_scene(seed);
    scene.request.scheduler = seed % 2 == 0 ? "easy" : "slurm";
    if (seed % 3 > 0) {
      scene.conf +=
          seed % 3 == 1 ? "PriorityFlags=NO_FAIR_TREE\n" : "PriorityFlags=DEPTH_OBLIVIOUS\n";
    }
    std::mt19937 random(seed);
    for (SlurmScene::Line& job : scene.lines) {
      job.user = fmt::format("user{}", random() % 50);
      job.account = fmt::format("account{}", random() % (1 + 8 * seed));
    }
    ASSERT_EQ(starts_with(scene, "calc_period=7s"),
              starts_with(scene, "calc_period=7s,fairshare=fairshare_factor"))
        << seed;
  }
}

TEST(Backlog, ALeapFindsTheVerySecondThatAJobMovesAhead) {
  // Job 3 fits but would delay job 2, until it passes that one after 50,001 s of waiting.
  SlurmScene scene{"NodeName=n CPUs=4\n",
                   {{0, 900'000, 0, "cpu=2,node=1"}, {1, 10}, {2, 10, 2'000'000, "cpu=1,node=1"}}};
  scene.request.scheduler = "easy";
  EXPECT_EQ(starts_with(scene, "calc_period=1s,site=if(cpus==1,wait,50000)")[2],
            SlurmScene::kBegin + 50'003);
}

TEST(Backlog, NothingIsRecalculatedWhileNoJobFits) {
  const SlurmScene scene{"NodeName=n CPUs=4\nPriorityParameters=calc_period=1s\n",
                         {{0, 100'000}, {10}}};
  const ReplayInputs inputs = scene.load();
  const Workload& workload = inputs.policies[0].workload;
  int recalculations = 0;
  const Schedule schedule =
      replay(workload, workload.context.policy, {.observe = [&](const Snapshot&) {
               ++recalculations;
               return Time{0};
             }});
  EXPECT_GE(schedule.starts[1], SlurmScene::kBegin + 100'000);
  EXPECT_LT(recalculations, 20);  // a few around each arrival and end
}

TEST(Backlog, TheModelOfSlurmNeverOverfillsTheMachineOrALimit) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const SlurmScene scene = random_slurm_scene(seed);
    const ReplayInputs inputs = scene.load();
    const Workload& workload = inputs.policies[0].workload;
    const Schedule schedule = replay(workload, workload.context.policy, {seed});
    for (const Time now : schedule.starts) {
      std::map<std::string, std::int64_t> cpus;
      for (std::uint32_t at = 0; at < workload.jobs.size(); ++at) {
        const JobTimeline timeline = schedule.of(workload, at);
        ASSERT_GE(timeline.start, timeline.eligible);
        ASSERT_EQ(timeline.run, workload.jobs[at].run);
        if (now < timeline.end - timeline.run || now >= timeline.end) continue;
        const SlurmScene::Line& line = scene.lines[at];
        for (const std::string& total :
             {std::string("all"), line.partition, line.qos + line.user}) {
          cpus[total] += workload.need(workload.jobs[at]).cpus;
        }
      }
      ASSERT_TRUE(cpus["all"] <= 16 && cpus["p1"] <= 8 && cpus["q0user0"] <= 12) << seed;
    }
  }
}

}  // namespace
}  // namespace priority::replay
