// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/blocker_finder.h"
#include "analysis/scene.h"
#include "priority/calendar.h"

namespace priority {
namespace {

using enum LiveScene::Id;
using Counted = LiveLimit::Measure;
using Over = LiveLimit::Reach;
using testing::HasSubstr;
using testing::Optional;

LiveLimits limits_with(LiveLimit limit, double used = 0) {
  LiveLimits limits;
  limits.set = {limit};
  limits.group = {used, used, used, {used}, {used}, {used}};
  return limits;
}

void limit_account(LiveScene& scene, LiveScene::Id id, LiveLimit limit, double used = 0) {
  scene.association(id).limits = std::make_shared<LiveLimits>(limits_with(limit, used));
}

// Of the scene's last job.
std::optional<Blocker> last_blocker(LiveScene& scene) {
  const auto row = static_cast<std::uint32_t>(scene.view.rows.size() - 1);
  const auto comparison = scene.compare();
  BlockerFinder finder(*comparison);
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
    EXPECT_EQ(parsed ? limit_name(parsed->limit, parsed->of_qos) + " " + parsed->family : "", name);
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
  EXPECT_EQ(blocker.owner, "science");
  ASSERT_EQ(blocker.jobs.size(), 3);
  EXPECT_EQ(blocker.jobs[0].id, 2);
  EXPECT_THAT(blocker.until, Optional(LiveScene::kNow + 500));
}

TEST(Blockers, AQosOverridesTheSameLimitOfAnAccountAndLimitFactorScalesIt) {
  for (const int variant : {0, 1, 2}) {
    LiveScene scene;
    limit_account(scene, kPhysics, {Counted::kTres, Over::kGroup, kCpu, 4});
    if (variant == 1)
      scene.view.qos_limits[0] = limits_with({Counted::kTres, Over::kGroup, kCpu, 8});
    if (variant == 2) scene.view.qos_limits[0].limit_factor = 2;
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
    scene.view.qos_limits[0] = limits_with({Counted::kTresMinutes, Over::kGroup, kCpu, 1000}, 4000);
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
  const auto comparison = scene.compare();
  const BlockerFinder finder(*comparison);
  EXPECT_FALSE(finder.is_blocked(0));
  EXPECT_THAT(finder.accrual_remark(0), HasSubstr("MaxJobsAccrue of user ann"));
}

TEST(Blockers, AReservationStopsOnlyAJobThatWouldRunIntoIt) {
  for (const Time start : {1800, 3700}) {
    LiveScene scene;
    scene.view.reservations.push_back(
        {"repair", LiveScene::kNow + start, LiveScene::kNow + 9000, true, true, {0}});
    scene.submit(kAnn);
    EXPECT_EQ(last_blocker(scene).value_or(Blocker()).longest_time_limit,
              start == 1800 ? std::optional<Time>(29 * 60) : std::nullopt);
  }
}

}  // namespace
}  // namespace priority
