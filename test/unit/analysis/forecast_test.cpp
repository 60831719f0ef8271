// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/forecast.h"
#include "analysis/scene.h"

namespace priority {
namespace {

using enum LiveScene::Id;

TEST(Projection, UsageHalvesEachHalfLifeAndARunningJobStopsAtItsLimit) {
  LiveScene scene;
  scene.settings().half_life = kDay;
  scene.charge(kAnn, 800);
  scene.run(kDan, 10, 100);
  const auto comparison = scene.compare();
  const Tree& tree = comparison->wanted().tree();
  const Usage usage = Projection(comparison->wanted()).advance(LiveScene::kNow + 2 * kDay);
  EXPECT_NEAR(usage.raw[tree.find(kAnn)], 200, 1e-6);
  EXPECT_NEAR(usage.raw[tree.find(kDan)], 250, 0.2);
}

TEST(Forecast, RecoversWhenUsageHasDecayedToTheOthers) {
  LiveScene scene;
  scene.settings().half_life = kDay;
  scene.settings().parameters = "fairshare=1-user_usage";
  scene.charge(kDan, 4000);
  scene.charge(kCat, 1000);
  Caveats caveats;
  const auto courses = forecast(scene.compare()->wanted(), {"dan", ""}, caveats);
  ASSERT_EQ(courses.size(), 1);
  EXPECT_NEAR(courses[0].points[0].fairshare, 0.2, 1e-9);
  EXPECT_NEAR(courses[0].recovery.value_or(0), LiveScene::kNow + 2 * kDay, 2);
}

TEST(Forecast, HasACourseForEachPartitionOfTheUsersAccount) {
  LiveScene scene;
  scene.association(kAnn).association.partition = "short";
  scene.association(kAnn).is_default = true;
  scene.association(kBob).association.user = scene.association(kDan).association.user = "ann";
  Caveats caveats;
  const auto courses = forecast(scene.compare()->wanted(), {"ann", ""}, caveats);
  ASSERT_EQ(courses.size(), 2);
  EXPECT_EQ(courses[0].partition, "");
  EXPECT_EQ(courses[1].partition, "short");
  EXPECT_THAT(caveats.notes, testing::ElementsAre("ann is also in geology; see --account"));
}

}  // namespace
}  // namespace priority
