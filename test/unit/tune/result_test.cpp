// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/result.h"

#include <gmock/gmock.h>

namespace priority::tune {
namespace {

TEST(TuneResult, AGainMustHoldOnBothResizedMachines) {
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
  result.outcomes[0].resized[0] = waiting(40);
  result.outcomes[1].resized[0] = waiting(30);
  EXPECT_TRUE(result.improved());
  result.outcomes[0].resized[1] = waiting(40);
  result.outcomes[1].resized[1] = waiting(45);
  EXPECT_FALSE(result.improved());
  std::swap(result.outcomes[1].resized[0], result.outcomes[1].resized[1]);
  EXPECT_FALSE(result.improved());
  EXPECT_THAT(result.conclusion(), testing::HasSubstr("does not hold on a machine 2% larger"));
}

}  // namespace
}  // namespace priority::tune
