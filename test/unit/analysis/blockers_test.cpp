// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/blocker_finder.h"
#include "analysis/scene.h"
#include "priority/calendar.h"

namespace priority {
namespace {

using enum LiveScene::Id;
using Counted = site::Limit::Measure;
using Over = site::Limit::Reach;

using testing::Optional;

LimitLoad load_of(double used) { return {used, used, used, {used}, {used}, {used}}; }

void limit_account(LiveScene& scene, LiveScene::Id id, site::Limit limit, double used = 0) {
  scene.view.association_rules[id - 1].limits = {limit};
  scene.association(id).load = load_of(used);
}

void limit_qos(LiveScene& scene, site::Limit limit, double used = 0) {
  scene.view.qos_rules[0].limits = {limit};
  scene.view.qos_loads[0].group = load_of(used);
}

// Of the scene's last job.
std::optional<Blocker> last_blocker(LiveScene& scene) {
  const auto row = static_cast<std::uint32_t>(scene.view.rows.size() - 1);
  BlockerFinder finder(scene.view, scene.settings());
  auto blocker = finder.find(row);
  EXPECT_EQ(finder.is_blocked(row), blocker.has_value());
  return blocker;
}

TEST(LimitReason, ReadsTheKindOfLimitFromSlurmsReason) {
  for (const auto& [reason, name] : std::vector<std::pair<std::string, std::string>>{
           {"AssocGrpCPUMinutesLimit", "GrpTRESMins cpu"},
           {"QOSGrpGRESRunMinutes", "GrpTRESRunMins gres"},
           {"AssocMaxJobsLimit", "MaxJobs "},
           {"QOSMaxJobsPerUserLimit", "MaxJobsPerUser "},
           {"MaxNodePerAccount", "MaxTRESPerAccount node"},
           {"QOSMaxMemoryPerNode", "MaxTRESPerNode mem"},
           {"AssocMaxUnknownPerNode", "MaxTRESPerNode "},
           {"QOSMinBilling", "MinTRESPerJob billing"},
           {"QOSMaxWallDurationPerJobLimit", "MaxWall "},
           {"AssocGrpSubmitJobsLimit", "GrpSubmitJobs "},
           {"MaxCpuRunMinsPerUser", "MaxTRESRunMinsPerUser cpu"}}) {
    const auto parsed = LimitReason::parse(reason);
    EXPECT_EQ(parsed ? parsed->limit.name(parsed->of_qos) + " " + parsed->family : "", name);
  }
  for (const char* reason :
       {"Priority", "MaxMemPerLimit", "QOSNotAllowed", "AssociationJobLimit"}) {
    EXPECT_FALSE(LimitReason::parse(reason)) << reason;
  }
}

TEST(Blockers, ALimitHasRoomWhenEnoughJobsHaveEnded) {
  LiveScene scene;
  limit_account(scene, kScience, {Counted::kTres, Over::kGroup, kCpu, 10}, 10);
  scene.run(kCat, 4, 500);
  scene.run(kBob, 2, 100);
  scene.run(kBob, 4, 900);
  scene.run(kDan, 9, 50);
  scene.submit(kAnn, 5);
  const Blocker blocker = last_blocker(scene).value_or(Blocker());
  EXPECT_EQ(blocker.use.association, &scene.association(kScience).association);
  ASSERT_EQ(blocker.jobs.size(), 3);
  EXPECT_EQ(blocker.jobs[0].id, 2);
  EXPECT_THAT(blocker.until, Optional(LiveScene::kNow + 500));
}

TEST(Blockers, AQosOverridesTheSameLimitOfAnAccountAndLimitFactorScalesIt) {
  for (const int variant : {0, 1, 2}) {
    LiveScene scene;
    limit_account(scene, kPhysics, {Counted::kTres, Over::kGroup, kCpu, 4});
    if (variant == 1) limit_qos(scene, {Counted::kTres, Over::kGroup, kCpu, 8});
    if (variant == 2) scene.view.qos_rules[0].limit_factor = 2;
    scene.submit(kAnn, 8);
    EXPECT_EQ(last_blocker(scene).has_value(), variant == 0) << variant;
  }
}

TEST(Blockers, ABudgetRefillsByDecayOrAtTheResetUnlessItIsNoDecay) {
  const auto room = [](Time half_life, ResetPeriod reset, bool no_decay) {
    LiveScene scene;
    scene.settings().half_life = half_life;
    scene.settings().reset_period = reset;
    scene.view.conf.origins["PriorityUsageResetPeriod"] = {};
    scene.view.cluster.qos[0].no_decay = no_decay;
    limit_qos(scene, {Counted::kTresMinutes, Over::kGroup, kCpu, 1000}, 4000);
    scene.submit(kAnn);
    return last_blocker(scene).value_or(Blocker()).until;
  };
  EXPECT_NEAR(room(kDay, ResetPeriod::kNone, false).value_or(0), LiveScene::kNow + 2 * kDay, 1);
  EXPECT_EQ(room(0, ResetPeriod::kDaily, false),
            midnight(midnight(LiveScene::kNow) + 36 * Time{3600}));
  EXPECT_EQ(room(kDay, ResetPeriod::kDaily, true), std::nullopt);
}

TEST(Blockers, OnlyASafeBudgetMustCoverTheWholeJob) {
  for (const bool safe : {false, true}) {
    LiveScene scene;
    scene.view.safe_limits = safe;
    limit_account(scene, kAnn, {Counted::kTresMinutes, Over::kGroup, kCpu, 100});
    scene.submit(kAnn, 2);
    EXPECT_EQ(last_blocker(scene).has_value(), safe);
  }
}

TEST(Blockers, ALimitOnAccrualIsOnlyARemark) {
  LiveScene scene;
  limit_account(scene, kAnn, {Counted::kAccruing, Over::kUser, 0, 2}, 2);
  scene.submit(kAnn).job.accrue = 0;
  const BlockerFinder finder(scene.view, scene.settings());
  EXPECT_FALSE(finder.is_blocked(0));
  EXPECT_EQ(finder.accrual_limit(0).value_or(LimitUse()).association,
            &scene.association(kAnn).association);
}

TEST(Blockers, AReservationStopsOnlyAJobThatWouldRunIntoIt) {
  for (const Time start : {1800, 3700}) {
    LiveScene scene;
    scene.view.reservations.push_back(
        {"repair", LiveScene::kNow + start, LiveScene::kNow + 9000, {0}});
    scene.submit(kAnn);
    EXPECT_EQ(last_blocker(scene).has_value(), start == 1800);
  }
}

TEST(Blockers, AMagneticReservationStopsOnlyThoseThatItDoesNotTakeIn) {
  for (const auto& [users, accounts, stops] : {std::tuple{"ann,bob", "", false},
                                               {"bob", "", true},
                                               {"-bob", "", false},
                                               {"-ann", "", true},
                                               {"", "science", false},
                                               {"", "geology", true}}) {
    LiveScene scene;
    scene.view.reservations.push_back(
        {"r", 0, LiveScene::kNow + 9000, {0}, 0, false, false, true, users, accounts});
    scene.submit(kAnn);
    EXPECT_EQ(last_blocker(scene).has_value(), stops) << users << accounts;
  }
}

TEST(Blockers, AJobThatMayGetMoreNodesOrCpusThanItAsksForIsNotStoppedByTheirLimits) {
  for (const bool flexible : {false, true}) {
    for (const site::Limit limit : {site::Limit{Counted::kTres, Over::kNode, kCpu, 8},
                                    site::Limit{Counted::kTres, Over::kJobMinimum, kCpu, 64}}) {
      LiveScene scene;
      limit_qos(scene, limit);
      LiveJob& job = scene.submit(kAnn, 16);
      job.most_nodes = flexible ? 2 : 1;
      job.whole_nodes = flexible;
      EXPECT_EQ(last_blocker(scene).has_value(), !flexible);
    }
  }
}

TEST(Blockers, AReasonThatIsUnknownIsNoTurnToWaitFor) {
  LiveScene scene;
  scene.submit(kAnn).wait = LiveJob::Wait::kOther;
  scene.view.jobs[0].reason = "NewInSlurm27";
  EXPECT_THAT(last_blocker(scene),
              Optional(testing::Field(&Blocker::kind, Blocker::Kind::kUnknown)));
}

}  // namespace
}  // namespace priority
