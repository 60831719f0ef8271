// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/schedule.h"

#include "control/test_environment.h"

namespace priority {
namespace {

using namespace std::chrono_literals;
using Task = Schedule::Task;

constexpr Moment kStart = Moment() + 1h;

// After a recalculation of 200 ms, with a period of five minutes.
Schedule after_a_recalculation() {
  Schedule schedule;
  schedule.began_recalculation(kStart, 300);
  schedule.charged(kStart);
  schedule.finished(200ms, kStart + 200ms);
  return schedule;
}

TEST(Schedule, OnlyAPeriodicRecalculationPutsOffTheReview) {
  Schedule schedule = after_a_recalculation();
  schedule.began_recalculation(kStart + 300s, 300);
  EXPECT_FALSE(schedule.review_due(kStart + 301s));
  EXPECT_TRUE(schedule.review_due(kStart + 302s));
  schedule.began_recalculation(kStart + 310s, 300);
  EXPECT_TRUE(schedule.review_due(kStart + 310s));
  schedule.began_recalculation(kStart + 610s, 1);
  EXPECT_TRUE(schedule.review_due(kStart + 610s));
}

TEST(Schedule, RecalculatesAtOnceAndThenOnTheBeat) {
  EXPECT_EQ(Schedule().due(kStart, {}), Task::kRecalculate);
  Schedule schedule = after_a_recalculation();
  EXPECT_EQ(schedule.due(kStart + 299s, {}), Task::kNone);
  EXPECT_EQ(schedule.due(kStart + 300s, {}), Task::kRecalculate);
  schedule.began_recalculation(kStart + 303s, 300);
  EXPECT_EQ(schedule.due(kStart + 600s, {}), Task::kRecalculate);
}

TEST(Schedule, RestsTenTimesAsLongAsItWorkedUnlessReconfigured) {
  Schedule schedule = after_a_recalculation();
  schedule.ask_recalculation();
  EXPECT_EQ(schedule.due(kStart + 2100ms, {}), Task::kNone);
  EXPECT_EQ(schedule.next_look(kStart + 2100ms, false), kStart + 2200ms);
  EXPECT_EQ(schedule.due(kStart + 2200ms, {}), Task::kRecalculate);
  schedule.ask_reconfiguration();
  EXPECT_EQ(schedule.due(kStart + 300ms, {}), Task::kRecalculate);
}

TEST(Schedule, AChargeDoesNotStandInForARecalculationThatWasAskedFor) {
  Schedule schedule = after_a_recalculation();
  EXPECT_EQ(schedule.due(kStart + 3s, {.behind = true}), Task::kCharge);
  schedule.ask_recalculation();
  schedule.charged(kStart + 3s);
  schedule.finished(1ms, kStart + 3s);
  EXPECT_EQ(schedule.due(kStart + 4s, {}), Task::kRecalculate);
}

TEST(Schedule, WatchesSparinglyButBeforeSlurmForgetsAJob) {
  Schedule schedule = after_a_recalculation();
  EXPECT_EQ(schedule.due(kStart + 1s, {.unwatched = true}), Task::kWatch);
  schedule.watched(kStart + 1s, 100ms);
  EXPECT_EQ(schedule.due(kStart + 20s, {.unwatched = true}), Task::kNone);
  EXPECT_EQ(schedule.due(kStart + 21s, {.unwatched = true}), Task::kWatch);
  EXPECT_EQ(schedule.due(kStart + 6s, {.unwatched = true, .min_job_age = 10}), Task::kWatch);
}

TEST(LastRead, DistrustsAChangeInTheSecondOfTheReadingUntilThatSecondIsOver) {
  LastRead reading;
  reading.read_at(100);
  EXPECT_FALSE(reading.stale(99));
  EXPECT_TRUE(reading.stale(100));
  EXPECT_FALSE(reading.worth_reading(100, 100));
  EXPECT_TRUE(reading.worth_reading(100, 101));
}

TEST(Schedule, SavesWithinSecondsOfAChargeAndShowsLifeWhileJobsRun) {
  Schedule schedule = after_a_recalculation();
  schedule.saved(kStart + 1s);
  EXPECT_EQ(schedule.due(kStart + 2s, {.unsaved = true}), Task::kNone);
  EXPECT_EQ(schedule.due(kStart + 3s, {.unsaved = true}), Task::kSave);
  EXPECT_EQ(schedule.due(kStart + 10s, {.running = true}), Task::kNone);
  EXPECT_EQ(schedule.due(kStart + 11s, {.running = true}), Task::kSave);
  EXPECT_EQ(schedule.due(kStart + 200s, {}), Task::kNone);
}

TEST(ClockWatch, ReportsAJumpOnce) {
  TestEnvironment environment;
  ClockWatch watch(environment);
  environment.pass(1000);
  EXPECT_FALSE(watch.jumped());
  environment.time -= 60;
  EXPECT_TRUE(watch.jumped());
  EXPECT_EQ(watch.read().jump, -60);
  EXPECT_THAT(environment.log, testing::HasSubstr("went back 60 s"));
  EXPECT_EQ(watch.read().jump, 0);
}

}  // namespace
}  // namespace priority
