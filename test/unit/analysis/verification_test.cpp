// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/verify/verification.h"
#include "analysis/scene.h"

namespace priority {
namespace {

using enum LiveScene::Id;
using testing::Optional;

// One job that has waited 3,600 s, at a point a second. The last recalculation was 100 s ago.
LiveScene aging_scene(double in_sprio) {
  LiveScene scene;
  scene.settings().weights[kAge] = 10000;
  scene.settings().max_age = 10000;
  scene.view.plugin.recalculated = LiveScene::kNow - 100;
  scene.submit(kAnn);
  scene.view.rows[0].reported.columns[kAge] = in_sprio;
  return scene;
}

Verification verify_scenes(LiveScene first, LiveScene second) {
  const auto comparison = first.compare();
  Verification result =
      verify(comparison->wanted(), [&] { return std::move(second.view); }).value();
  count_places(comparison->wanted(), result.differences);
  return result;
}

TEST(Verification, AllowsForTheTimeSinceTheRecalculation) {
  for (const double age : {3500, 3550, 3600}) {
    EXPECT_TRUE(verify_scenes(aging_scene(age), aging_scene(age)).differences.empty()) << age;
  }
  for (const double age : {0, 3490, 3610}) {
    EXPECT_EQ(verify_scenes(aging_scene(age), aging_scene(age)).unexplained, 1) << age;
  }
}

TEST(Verification, ADifferenceCountsOnlyIfItStandsInTwoReadings) {
  const Verification result = verify_scenes(aging_scene(9), aging_scene(3500));
  EXPECT_EQ(result.compared, 1);
  EXPECT_EQ(result.differing, 0);
  EXPECT_EQ(result.differences.at(0).cause, Cause::kChangedWhileReading);
}

TEST(Verification, CountsThePlacesThatAJobWouldMove) {
  const auto scene = [] {
    LiveScene made = aging_scene(9);
    made.view.jobs[0].priority = 9;
    made.submit(kBob).priority = 3500;
    made.view.rows[1].reported.columns[kAge] = 3500;
    return made;
  };
  EXPECT_THAT(verify_scenes(scene(), scene()).differences.at(0).places, Optional(1));
}

TEST(Verification, TakesFairShareFromTheFiguresOfTheRecalculation) {
  // Then ann had 100 and bob 300, so she ranked 2 of 4. A job of hers has ended since.
  const auto scene = [](double in_sprio) {
    LiveScene made;
    made.settings().weights[kFairshare] = 1000;
    made.charge(kAnn, 900);
    made.charge(kBob, 300);
    made.association(kAnn).standing = {0, 0.25, 0.5, 0.25, 2, 0.5};
    made.association(kBob).standing = {0, 0.75, 0.5, 0.75, 0.666667, 0.25};
    made.submit(kAnn);
    made.view.rows[0].reported.columns[kFairshare] = in_sprio;
    return made;
  };
  EXPECT_TRUE(verify_scenes(scene(500), scene(500)).differences.empty());
  EXPECT_EQ(verify_scenes(scene(750), scene(750)).unexplained, 1);
}

TEST(Verification, ATotalIsExcusedOnlyByAChangeInItsOwnGroup) {
  const auto scene = [](LiveScene::Id starter) {
    LiveScene made = aging_scene(5000);
    made.settings().parameters = "age=1/account_count()";
    made.run(starter, 1, 100).start = LiveScene::kNow - 10;
    return made;
  };
  EXPECT_EQ(verify_scenes(scene(kBob), scene(kBob)).differing, 0);
  EXPECT_EQ(verify_scenes(scene(kDan), scene(kDan)).differing, 1);
}

}  // namespace
}  // namespace priority
