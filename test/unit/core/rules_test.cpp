// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/rules.h"

#include <gtest/gtest.h>

namespace priority {
namespace {

TEST(Rules, AgeCountsFromSlurmsAccrueTime) {
  EXPECT_EQ(accrue_time({.submit = 10, .begin = 20, .accrue = 25}, false, 100), 25);
  EXPECT_EQ(accrue_time({.submit = 10, .begin = 20, .accrue = 0}, true, 100), 0);
}

TEST(Rules, ADeferredJobEarnsAgeOnlyUnderAccrueAlways) {
  const AccrualRecord deferred{.submit = 10, .begin = 500, .accrue = 10};
  EXPECT_EQ(accrue_time(deferred, true, 100), 10);
  EXPECT_EQ(accrue_time(deferred, false, 100), 0);
}

TEST(Rules, ARequeuedJobLosesTheAgeOfItsFirstWait) {
  const AccrualRecord requeued{.submit = 50, .begin = 70, .accrue = 10, .requeued = true};
  EXPECT_EQ(accrue_time(requeued, false, 100), 70);
  EXPECT_EQ(accrue_time(requeued, true, 100), 50);
}

TEST(Rules, APriorityIsTheTruncatedSumBetweenOneAndTheCap) {
  EXPECT_EQ(priority_of_sum(sum_of_columns({1.5, 2, 3, 4, 5, 6, -7}, 4)), 10);
  EXPECT_EQ(priority_of_sum(-5), 1);
  EXPECT_EQ(priority_of_sum(6e9), 4294967295);
  EXPECT_FALSE(is_capped(4294967295.5));
  EXPECT_TRUE(is_capped(4294967296));
}

TEST(Rules, APriorityFallsUnlessIncrOnlyIsSet) {
  EXPECT_EQ(stored_priority(5, 9, {}), 5);
  EXPECT_EQ(stored_priority(5, 9, {.incr_only = true}), 9);
  EXPECT_EQ(stored_priority(12, 9, {.incr_only = true}), 12);
}

}  // namespace
}  // namespace priority
