// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/result.h"

#include <gmock/gmock.h>

namespace priority::tune {
namespace {

TEST(TuneResult, AGainMustHoldOnTheLargerMachine) {
  const auto waiting = [](double seconds) {
    replay::Averaged<replay::Metrics> metrics;
    metrics.mean.overall.mean_wait = seconds;
    return metrics;
  };
  TuneResult result;
  result.trials = 1;
  result.evidence = Evidence{.gain = 50, .steady = true};
  result.outcomes.resize(2);
  result.outcomes[0].metrics = waiting(100);
  result.outcomes[1].metrics = waiting(50);
  result.outcomes[0].on_larger = waiting(40);
  result.outcomes[1].on_larger = waiting(30);
  EXPECT_TRUE(result.improved());
  result.outcomes[1].on_larger = waiting(45);
  EXPECT_FALSE(result.improved());
  EXPECT_THAT(result.conclusion(), testing::HasSubstr("does not hold on a machine 2% larger"));
}

}  // namespace
}  // namespace priority::tune
