// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/ledger.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/site.h"
#include "priority/calendar.h"

namespace priority {
namespace {

class Ledgers : public testing::Test {
 protected:
  Ledgers() {
    site.settings.half_life = 0;
    site.account("a");
    ann = site.user("ann", "a").id;
  }

  void start(Time when = kNoon) {
    const Context context = site.context();
    ledger.configure(*context.policy);
    ledger.set_tree(*context.tree);
    ledger.set_qos(site.cluster.qos);
    ledger.advance({}, when);
  }
  void see(const priority::Run& run) { ledger.advance({&run, 1}, run.until); }
  double raw() const { return counter(ledger, ann); }
  double windowed(const std::string& key = "ann") {
    const auto tree = site.context().tree;
    return ledger.usage(*tree).raw[tree->find(site.id(key))];
  }

  Site site;
  Ledger ledger;
  std::uint32_t ann = 0;
};

TEST_F(Ledgers, DecayInsideAPeriodDoesNotDependOnThePeriod) {
  for (const auto [half_life, period, expected] :
       {std::array<Time, 3>{300, 60, 2149}, {300, 300, 2149}, {60, 300, 838}}) {
    ledger = {};
    site.settings.half_life = half_life;
    start();
    for (Time t = period; t < 297; t += period) see(ran(1, ann, 10, kNoon, kNoon + t, false));
    see(ran(1, ann, 10, kNoon, kNoon + 297, false));
    EXPECT_NEAR(raw(), static_cast<double>(expected), 0.5);
  }
}

TEST_F(Ledgers, SeeingARunAgainChargesNothing) {
  start();
  for (int times = 0; times < 3; ++times) see(ran(1, ann, 2, kNoon, kNoon + 60));
  EXPECT_EQ(raw(), 120);
  EXPECT_EQ(counter(ledger, ann, kWallCounter), 60);
  EXPECT_EQ(counter(ledger, ann, kFirstTresCounter), 120);
}

TEST_F(Ledgers, SuspendedTimeIsFree) {
  start();
  priority::Run run = ran(1, ann, 10, kNoon, kNoon + 147);
  run.seconds = 27;
  run.resumed = kNoon + 140;
  see(run);
  EXPECT_EQ(raw(), 270);
}

TEST_F(Ledgers, AResizeSplitsTheRunAtItsTime) {
  start();
  see(ran(1, ann, 20, kNoon, kNoon + 5, false));
  priority::Run run = ran(1, ann, 10, kNoon, kNoon + 135);
  run.resized = kNoon + 45;
  see(run);
  EXPECT_EQ(raw(), 1800);
}

TEST_F(Ledgers, ARequeuedRunEndsAtTheNewSubmitTime) {
  start();
  see(ran(1, ann, 2, kNoon, kNoon + 5, false));
  priority::Run pending = ran(1, ann, 0, 0, kNoon + 100);
  pending.submitted = kNoon + 30;
  see(pending);
  EXPECT_EQ(raw(), 60);
  see(ran(1, ann, 2, kNoon + 200, kNoon + 210));
  EXPECT_EQ(raw(), 80);
}

TEST_F(Ledgers, ALateReportOfARequeuedRunChargesNothingMore) {
  start();
  see(ran(1, ann, 2, kNoon, kNoon + 5, false));
  priority::Run pending = ran(1, ann, 0, 0, kNoon + kHour);
  pending.submitted = kNoon + kHour;
  see(pending);
  ledger.forget_runs([](std::uint32_t) { return true; });
  ledger.post(ran(1, ann, 2, kNoon, kNoon + kHour));
  EXPECT_EQ(raw(), 2 * kHour);

  ledger.advance({}, kNoon + 2 * kHour);
  ledger.forget_runs([](std::uint32_t) { return true; });
  EXPECT_TRUE(ledger.state().marks.empty());
}

TEST_F(Ledgers, ALongSleepDecaysToNothing) {
  site.settings.half_life = 60;
  site.settings.parameters = "usage_window=2d";
  start();
  see(ran(1, ann, 2, kNoon, kNoon + 60));
  see(ran(2, ann, 2, kNoon + kDay, kNoon + kDay + 60));
  const double expected = 2 * 60 / std::log(2) / 2;
  EXPECT_NEAR(raw(), expected, 1e-9);
  EXPECT_NEAR(windowed(), expected, 1e-4);
}

TEST_F(Ledgers, AVeryLongHalfLifeStillCharges) {
  site.settings.half_life = 365 * kDay;
  start();
  see(ran(1, ann, 2, kNoon, kNoon + 60));
  EXPECT_NEAR(raw(), 120, 1e-3);
}

TEST_F(Ledgers, RestartsNeitherDecayNorResetTwice) {
  site.settings.half_life = 600;
  site.settings.reset_period = ResetPeriod::kDaily;
  const Time night = midnight(kNoon + kDay);
  start(night - 10);
  ledger.overwrite({Holder::kAssociation, ann}, std::array{77.0});
  ledger.advance({}, night + 1);
  EXPECT_EQ(raw(), 0);
  ledger.overwrite({Holder::kAssociation, ann}, std::array{1000.0});
  for (const Time later : {200, 400, 601}) {
    ledger = Ledger(ledger.state());
    start(night + later);
  }
  EXPECT_NEAR(raw(), 500, 1e-9);
}

TEST_F(Ledgers, AQosScalesChargesAndMayForbidDecay) {
  site.settings.half_life = 6000;
  site.qos("kept", 0).no_decay = true;
  start();
  priority::Run run = ran(1, ann, 2, kNoon, kNoon + 60);
  run.rate.qos = run.rate.partition_qos = 1;
  run.rate.usage_factor = 2;
  see(run);
  EXPECT_NEAR(raw(), 240, 1);
  run.job_id = 2;
  run.rate.usage_factor = 0;
  see(run);
  ledger.advance({}, kNoon + 6060);
  EXPECT_NEAR(raw(), 120, 0.5);
  ledger.reset(kNoon + 6060);
  EXPECT_EQ(raw(), 0);
  EXPECT_EQ(counter(ledger, 1, kRawCounter, Holder::kQos), 240);
}

TEST_F(Ledgers, AResetKeepsWhatARunUsedAfterIt) {
  site.settings.reset_period = ResetPeriod::kDaily;
  start();
  see(ran(1, ann, 2, kNoon, midnight(kNoon + 3 * kDay) + 50));
  EXPECT_EQ(raw(), 100);
}

TEST_F(Ledgers, ChargingGoesOnWhenTheClockGoesBack) {
  start();
  see(ran(1, ann, 1, kNoon, kNoon + 100, false));
  see(ran(1, ann, 1, kNoon, kNoon - 5000, false));
  see(ran(1, ann, 1, kNoon, kNoon - 4990));
  EXPECT_EQ(raw(), 110);
}

TEST_F(Ledgers, TakesOverFromAnotherPluginWithoutChargingTwice) {
  start();
  const auto running = ran(1, ann, 1, kNoon - 500, kNoon + 20, false);
  const auto finished = ran(2, ann, 1, kNoon - 500, kNoon - 20);
  for (const auto& run : {running, finished}) ledger.assume_charged(run, kNoon);
  ledger.advance(std::array{running, finished}, kNoon + 20);
  EXPECT_EQ(raw(), 20);
}

TEST_F(Ledgers, ARemovedUsersUsageAndRunsGoToTheAccount) {
  site.settings.parameters = "usage_window=1d";
  start();
  see(ran(1, ann, 1, kNoon, kNoon + 5000, false));
  site.associations.pop_back();
  start(kNoon + 5000);
  see(ran(1, ann, 1, kNoon, kNoon + 6000));
  EXPECT_EQ(ledger.find({Holder::kAssociation, ann}), kNoIndex);
  EXPECT_EQ(counter(ledger, site.id("a")), 6000);
  EXPECT_NEAR(windowed("a"), 6000, 1e-3);
}

TEST_F(Ledgers, CountersFollowATresByName) {
  start();
  priority::Run run = ran(1, ann, 1, kNoon, kNoon + 10);
  run.rate.tres = {1, 0, 0, 0, 0, 0, 0, 0, 3};
  see(run);
  ledger.configure(*compiled(site.settings, {"cpu", "license/x", "gres/gpu"}));
  EXPECT_EQ(counter(ledger, ann, kFirstTresCounter + 1), 0);
  EXPECT_EQ(counter(ledger, ann, kFirstTresCounter + 2), 30);
}

TEST_F(Ledgers, UsageLeavesTheWindowButNotTheCounters) {
  site.settings.parameters = "usage_window=1000s";
  start();
  see(ran(1, ann, 1, kNoon, kNoon + 200));
  for (const auto [later, inside] : {std::array<Time, 2>{1000, 200}, {1105, 95}, {1200, 0}}) {
    ledger.advance({}, kNoon + later);
    EXPECT_NEAR(windowed(), static_cast<double>(inside), 1e-4);
  }
  EXPECT_EQ(raw(), 200);
}

TEST_F(Ledgers, OlderUsageIsSpreadOverANewWindowAndSurvivesAChangeOfLength) {
  start();
  see(ran(1, ann, 1000, kNoon, kNoon + 1));
  site.settings.parameters = "usage_window=1000s";
  start(kNoon + 1);
  EXPECT_NEAR(windowed(), 1000, 1e-3);
  start(kNoon + 251);
  EXPECT_NEAR(windowed(), 750, 1e-3);
  site.settings.parameters = "usage_window=500s";
  start(kNoon + 251);
  EXPECT_NEAR(windowed(), 250, 1e-3);
}

TEST_F(Ledgers, AnAdminsResetClearsTheWindowButRoundingDoesNot) {
  site.settings.parameters = "usage_window=1000s";
  start();
  see(ran(1, ann, 1, kNoon, kNoon + 200));
  ledger.advance({}, kNoon + 1100);
  ledger.overwrite({Holder::kAssociation, ann}, std::array{199.9999999});
  EXPECT_NEAR(windowed(), 100, 1e-3);
  ledger.overwrite({Holder::kAssociation, ann}, {});
  EXPECT_EQ(windowed(), 0);
}

}  // namespace
}  // namespace priority
