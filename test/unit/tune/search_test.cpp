// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/search.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

namespace priority::tune {
namespace {

using testing::HasSubstr;

Goal goal_of(std::string_view objective, const std::vector<std::string>& constraints = {}) {
  return Goal::parse(objective, constraints).value();
}

Figures figures_with(double mean_wait, double max_wait, double utilization = 0.5) {
  return {mean_wait, 0, 0, max_wait, 0, 1, utilization};
}

TEST(Goal, NeedsABetterObjectiveWithinTheConstraints) {
  const Figures base = figures_with(100, 1000);
  const Goal goal = goal_of("mean_wait", {"max_wait <= baseline"});
  EXPECT_TRUE(goal.improves(figures_with(99, 1000), base));
  EXPECT_FALSE(goal.improves(figures_with(1, 1001), base));
  EXPECT_FALSE(goal.improves(base, base));
  EXPECT_TRUE(
      goal_of("mean_wait", {"max_wait<=1.1*baseline"}).improves(figures_with(1, 1100), base));
  EXPECT_TRUE(goal_of("utilization").improves(figures_with(100, 1000, 0.6), base));
  EXPECT_FALSE(goal_of("mean_wait", {"utilization>=60%"}).improves(figures_with(1, 1), base));
  // Where today's settings break a constraint, keeping it is an improvement.
  EXPECT_TRUE(goal_of("mean_wait", {"max_wait<=10m"}).improves(figures_with(500, 600), base));
}

TEST(Goal, NamesWhatIsWrong) {
  const auto error = [](std::string text) { return Goal::parse("mean_wait", {&text, 1}).error(); };
  EXPECT_THAT(Goal::parse("mean_wiat", {}).error(), HasSubstr("did you mean 'mean_wait'"));
  EXPECT_THAT(error("max_wait"), HasSubstr("with <= or >="));
  EXPECT_THAT(error("max_wait<=12"), HasSubstr("ambiguous"));
  EXPECT_THAT(error("utilization>=80"), HasSubstr("at most 1"));
  EXPECT_THAT(Range::parse("PriorityWeightAge=9..1").error(), HasSubstr("lower end"));
  EXPECT_THAT(Range::parse("PriorityWeightAge=0..5e9").error(), HasSubstr("4294967295"));
  EXPECT_THAT(Range::parse("PriorityDecayHalfLife=1..7").error(), HasSubstr("ambiguous"));
  EXPECT_THAT(Range::parse("PriorityWeightAg=1..7").error(), HasSubstr("did you mean"));
}

// The mean wait is least at a weight of 3000 and 4 days; the worst wait is the weight.
Result<std::vector<Figures>> bowl(std::span<const Candidate> candidates) {
  std::vector<Figures> figures;
  for (const Candidate& each : candidates) {
    const auto weight = static_cast<double>(each[0]);
    const double days = static_cast<double>(each[1]) / kDay;
    figures.push_back(
        figures_with(std::hypot(std::log((weight + 1) / 3000), std::log(days / 4)), weight));
  }
  return figures;
}

TEST(Search, FindsTheBottomOfABowlWithinItsRanges) {
  Search search{{Range::parse("priorityweightage=0..100000").value(),
                 Range::parse("PriorityDecayHalfLife=0-12..28d").value()},
                goal_of("mean_wait")};
  for (search.seed = 0; search.seed < 10; ++search.seed) {
    const auto trials = search.run({0, 7 * kDay}, bowl).value();
    EXPECT_EQ(trials[0].candidate, (Candidate{0, 7 * kDay}));
    EXPECT_LT(trials[1].figures[0], std::log(1.5)) << search.seed;
    std::set<Candidate> distinct;
    for (const Trial& trial : trials) {
      distinct.insert(trial.candidate);
      EXPECT_TRUE(trial.candidate[0] >= 0 && trial.candidate[0] <= 100000);
      EXPECT_TRUE(trial.candidate[1] >= kDay / 2 && trial.candidate[1] <= 28 * kDay);
      EXPECT_EQ(trial.candidate[1] % 60, 0);
    }
    EXPECT_EQ(distinct.size(), 101);
  }
  search.goal = goal_of("mean_wait", {"max_wait<=1000s"});
  EXPECT_THAT(search.run({0, 7 * kDay}, bowl).value()[1].candidate[0],
              testing::AllOf(testing::Gt(500), testing::Le(1000)));
}

TEST(Search, EndsWhenTheRangesAreUsedUp) {
  const Search search{{Range::parse("PriorityWeightAge=1..3").value(),
                       Range::parse("PriorityMaxAge=1d..1d").value()},
                      goal_of("mean_wait")};
  EXPECT_EQ(search.run({0, kDay}, bowl).value().size(), 4);
}

}  // namespace
}  // namespace priority::tune
