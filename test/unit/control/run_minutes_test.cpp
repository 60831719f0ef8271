// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/run_minutes.h"

#include "control/test_environment.h"

namespace priority {
namespace {

// A job of 2 CPUs with a limit of 10 minutes holds 1,200 CPU-seconds at its start.
class RunMinutesOfOneJob : public testing::Test {
 protected:
  std::uint64_t after_running(Time seconds, std::uint32_t jobs_in_slurm, std::uint64_t counter) {
    observed = {ran(1, 7, 2, kNoon, kNoon + seconds, false), 0, 10};
    minutes.begin();
    minutes.plan({&observed, 1}, tree);
    EXPECT_TRUE(minutes.publish(tree));
    minutes.settle(RunMinutes::association_key(1), jobs_in_slurm, {&counter, 1});
    return counter;
  }

  const Tree tree{{{1, kNoParent, "root", "", ""}, {7, 1, "root", "ann", ""}}};
  RunMinutes minutes{false};
  ObservedRun observed;
};

TEST_F(RunMinutesOfOneJob, AreSetOutrightWhereSlurmCountsTheSameJobs) {
  EXPECT_EQ(after_running(100, 1, 99999), 1000);
  EXPECT_EQ(after_running(700, 1, 1000), 0);
}

TEST_F(RunMinutesOfOneJob, OnlyFallByTheTimePassedWhereAnotherHasStarted) {
  after_running(100, 1, 1200);
  EXPECT_EQ(after_running(150, 2, 1000 + 5000), 900 + 5000);
}

TEST_F(RunMinutesOfOneJob, AreGivenBackAtItsEnd) {
  after_running(100, 1, 1200);
  std::uint64_t counter = 1000 + 5000;
  minutes.release(observed).take_from(2, {&counter, 1});
  EXPECT_EQ(counter, 5000);
}

TEST_F(RunMinutesOfOneJob, StayWhereSlurmCountsTooFewJobs) {
  EXPECT_EQ(after_running(100, 0, 0), 1000);
  std::uint64_t counter = 1000 + 5000 + 1200;
  minutes.release_trial(observed).take_from(1, {&counter, 1});
  EXPECT_EQ(counter, 1000 + 5000);
  minutes.release(observed).take_from(1, {&counter, 1});
  EXPECT_EQ(counter, 5000);
}

}  // namespace
}  // namespace priority
