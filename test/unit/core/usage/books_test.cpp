// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/books.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/site.h"
#include "priority/calendar.h"

namespace priority {
namespace {

class MainLedger : public testing::Test {
 protected:
  MainLedger() {
    site.settings.half_life = 0;
    site.account("a");
    ann = site.user("ann", "a").id;
  }

  void start(Time when = kNoon) { site.kept.step(site.context(), when); }
  void see(const priority::Run& run) { site.kept.step(site.context(), {&run, 1}, run.until); }
  double raw() const { return counter(books, ann); }
  double windowed(const std::string& key = "ann") {
    const Context context = site.context();
    return site.kept.usage(context).raw[context.tree->find(site.id(key))];
  }

  Site site;
  Books& books = site.kept.books;
  OpenRuns& runs = site.kept.runs;
  std::uint32_t ann = 0;
};

TEST_F(MainLedger, DecayInsideAPeriodDoesNotDependOnThePeriod) {
  for (const auto [half_life, period, expected] :
       {std::array<Time, 3>{300, 60, 2149}, {300, 300, 2149}, {60, 300, 838}}) {
    site.kept = KeptBooks();
    site.settings.half_life = half_life;
    start();
    for (Time t = period; t < 297; t += period) see(ran(1, ann, 10, kNoon, kNoon + t, false));
    see(ran(1, ann, 10, kNoon, kNoon + 297, false));
    EXPECT_NEAR(raw(), static_cast<double>(expected), 0.5);
  }
}

TEST_F(MainLedger, SeeingARunAgainChargesNothing) {
  start();
  for (int times = 0; times < 3; ++times) see(ran(1, ann, 2, kNoon, kNoon + 60));
  EXPECT_EQ(raw(), 120);
  EXPECT_EQ(counter(books, ann, kWallCounter), 60);
  EXPECT_EQ(counter(books, ann, kFirstTresCounter), 120);
}

TEST_F(MainLedger, SuspendedTimeIsFree) {
  start();
  priority::Run run = ran(1, ann, 10, kNoon, kNoon + 147);
  run.seconds = 27;
  run.resumed = kNoon + 140;
  see(run);
  EXPECT_EQ(raw(), 270);
}

TEST_F(MainLedger, AResizeSplitsTheRunAtItsTime) {
  start();
  see(ran(1, ann, 20, kNoon, kNoon + 5, false));
  priority::Run run = ran(1, ann, 10, kNoon, kNoon + 135);
  run.resized = kNoon + 45;
  see(run);
  EXPECT_EQ(raw(), 1800);
}

TEST_F(MainLedger, ARequeuedRunEndsAtTheNewSubmitTime) {
  start();
  see(ran(1, ann, 2, kNoon, kNoon + 5, false));
  priority::Run pending = ran(1, ann, 0, 0, kNoon + 100);
  pending.submitted = kNoon + 30;
  see(pending);
  EXPECT_EQ(raw(), 60);
  see(ran(1, ann, 2, kNoon + 200, kNoon + 210));
  EXPECT_EQ(raw(), 80);
}

TEST_F(MainLedger, ALateReportOfARequeuedRunChargesNothingMore) {
  start();
  see(ran(1, ann, 2, kNoon, kNoon + 5, false));
  priority::Run pending = ran(1, ann, 0, 0, kNoon + kHour);
  pending.submitted = kNoon + kHour;
  see(pending);
  runs.forget(books, [](std::uint32_t) { return true; });
  see(ran(1, ann, 2, kNoon, kNoon + kHour));
  EXPECT_EQ(raw(), 2 * kHour);

  start(kNoon + 2 * kHour);
  runs.forget(books, [](std::uint32_t) { return true; });
  EXPECT_FALSE(runs.knows(ran(1, ann, 2, kNoon, kNoon + kHour)));
}

TEST_F(MainLedger, ALongSleepDecaysToNothing) {
  site.settings.half_life = 60;
  site.settings.parameters = "usage_window=2d";
  start();
  see(ran(1, ann, 2, kNoon, kNoon + 60));
  see(ran(2, ann, 2, kNoon + kDay, kNoon + kDay + 60));
  const double expected = 2 * 60 / std::log(2) / 2;
  EXPECT_NEAR(raw(), expected, 1e-9);
  EXPECT_NEAR(windowed(), expected, 1e-4);
}

TEST_F(MainLedger, AVeryLongHalfLifeStillCharges) {
  site.settings.half_life = 365 * kDay;
  start();
  see(ran(1, ann, 2, kNoon, kNoon + 60));
  EXPECT_NEAR(raw(), 120, 1e-3);
}

TEST_F(MainLedger, RestartsNeitherDecayNorResetTwice) {
  site.settings.half_life = 600;
  site.settings.reset_period = ResetPeriod::kDaily;
  const Time night = midnight(kNoon + kDay);
  start(night - 10);
  books.book({}).overwrite({Holder::kAssociation, ann}, std::array{77.0});
  start(night + 1);
  EXPECT_EQ(raw(), 0);
  books.book({}).overwrite({Holder::kAssociation, ann}, std::array{1000.0});
  for (const Time later : {200, 400, 601}) {
    books = Books(books.state());
    start(night + later);
  }
  EXPECT_NEAR(raw(), 500, 1e-9);
}

TEST_F(MainLedger, AQosScalesChargesAndMayForbidDecay) {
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
  start(kNoon + 6060);
  EXPECT_NEAR(raw(), 120, 0.5);
  books.reset_now();
  EXPECT_EQ(raw(), 0);
  EXPECT_EQ(counter(books, 1, kRawCounter, Holder::kQos), 240);
}

TEST_F(MainLedger, AResetKeepsWhatARunUsedAfterIt) {
  site.settings.reset_period = ResetPeriod::kDaily;
  start();
  see(ran(1, ann, 2, kNoon, midnight(kNoon + 3 * kDay) + 50));
  EXPECT_EQ(raw(), 100);
}

TEST_F(MainLedger, ARunThatIsNotShownAgainGoesOnUntilItsJobIsGone) {
  start();
  see(ran(1, ann, 0.1, kNoon, kNoon + 10, false));
  see(ran(2, ann, 0.2, kNoon, kNoon + 10, false));
  start(kNoon + 1000);
  EXPECT_NEAR(raw(), 300, 1e-9);
  runs.forget(books, [](std::uint32_t) { return true; });
  start(kNoon + 2000);
  EXPECT_NEAR(raw(), 300, 1e-9);
  EXPECT_TRUE(runs.take_receipts().at(0).has(Receipt::kEndUnseen));
}

TEST_F(MainLedger, AReceiptHasTheStretchesInWhichTheJobRanAndOneForEachSize) {
  start();
  priority::Run run = ran(1, ann, 4, kNoon, kNoon + 10);
  run.state = Run::State::kSuspended;
  see(run);
  run = ran(1, ann, 2, kNoon, kNoon + 100);
  run.seconds = 60;
  run.resumed = kNoon + 50;
  run.resized = kNoon + 70;
  see(run);
  const std::vector<Receipt> receipts = runs.take_receipts();
  ASSERT_EQ(receipts.size(), 2);
  EXPECT_EQ(receipts[0].stretches,
            (std::vector<Stretch>{{kNoon, kNoon + 10}, {kNoon + 50, kNoon + 70}}));
  EXPECT_EQ(receipts[1].stretches, (std::vector<Stretch>{{kNoon + 70, kNoon + 100}}));
  EXPECT_EQ(raw(), 4 * 30 + 2 * 30);
}

TEST_F(MainLedger, ARemovedUsersUsageAndRunsGoToTheAccount) {
  site.settings.parameters = "usage_window=1d";
  start();
  see(ran(1, ann, 1, kNoon, kNoon + 5000, false));
  site.associations.pop_back();
  start(kNoon + 5000);
  see(ran(1, ann, 1, kNoon, kNoon + 6000));
  EXPECT_EQ(books.main().find({Holder::kAssociation, ann}), kNoIndex);
  EXPECT_EQ(counter(books, site.id("a")), 6000);
  EXPECT_NEAR(windowed("a"), 6000, 1e-3);
}

TEST_F(MainLedger, CountersFollowATresByName) {
  start();
  priority::Run run = ran(1, ann, 1, kNoon, kNoon + 10);
  run.rate.tres = {1, 0, 0, 0, 0, 0, 0, 0, 3};
  see(run);
  runs.set_tres(books, {"cpu", "license/x", "gres/gpu"});
  EXPECT_EQ(counter(books, ann, kFirstTresCounter + 1), 0);
  EXPECT_EQ(counter(books, ann, kFirstTresCounter + 2), 30);
}

TEST_F(MainLedger, UsageLeavesTheWindowButNotTheCounters) {
  site.settings.parameters = "usage_window=1000s";
  start();
  see(ran(1, ann, 1, kNoon, kNoon + 200));
  for (const auto [later, inside] : {std::array<Time, 2>{1000, 200}, {1105, 95}, {1200, 0}}) {
    start(kNoon + later);
    EXPECT_NEAR(windowed(), static_cast<double>(inside), 1e-4);
  }
  EXPECT_EQ(raw(), 200);
}

TEST_F(MainLedger, OlderUsageIsSpreadOverANewWindowAndSurvivesAChangeOfLength) {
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

TEST_F(MainLedger, AnAdminsResetClearsTheWindowButRoundingDoesNot) {
  site.settings.parameters = "usage_window=1000s";
  start();
  see(ran(1, ann, 1, kNoon, kNoon + 200));
  start(kNoon + 1100);
  books.adopt(std::array{Books::Counters{{Holder::kAssociation, ann}, {199.9999999}}});
  EXPECT_NEAR(windowed(), 100, 1e-3);
  books.adopt(std::array{Books::Counters{{Holder::kAssociation, ann}, {}}});
  EXPECT_EQ(windowed(), 0);
}

}  // namespace
}  // namespace priority
