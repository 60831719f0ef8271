// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/policy_keeper.h"

#include "control/test_environment.h"

namespace priority {
namespace {

using testing::HasSubstr;

Settings with_parameters(const std::string& parameters, const std::string& tres_weights = "") {
  Settings settings;
  settings.parameters = parameters;
  settings.tres_weights = tres_weights;
  return settings;
}

TEST(AcceptedPolicy, OnlyTheWrongSettingFallsBack) {
  Settings given = with_parameters("site=cups", "CPU=7");
  given.weights[kAge] = 5;
  const auto result = accept_policy(given, default_tres(), with_parameters("site=cpus", "CPU=1"));
  EXPECT_EQ(result.policy->settings().parameters, "site=cpus");
  EXPECT_EQ(result.policy->settings().tres_weights, "CPU=7");
  EXPECT_EQ(result.policy->settings().weights[kAge], 5);
  ASSERT_EQ(result.problems.size(), 1);
  EXPECT_EQ(result.problems[0].setting, "PriorityParameters");
  EXPECT_FALSE(result.defaulted);
}

TEST(AcceptedPolicy, AnAcceptedValueThatHasGoneBadGivesWayToTheDefault) {
  const Settings gpus = with_parameters("", "GRES/gpu=5");
  const auto result = accept_policy(gpus, default_tres(), gpus);
  EXPECT_EQ(result.policy->settings().tres_weights, "");
  EXPECT_TRUE(result.defaulted);
  EXPECT_THAT(result.rejection, HasSubstr("the default stays in force"));
}

TEST(PolicyKeeper, KeepsTheLastGoodPolicyAndComplainsOnceAMinute) {
  TestEnvironment environment;
  PolicyKeeper keeper(environment);
  keeper.update(with_parameters("site=cpus"), default_tres());
  EXPECT_THAT(environment.take_log(), HasSubstr("policy in force"));

  const auto typo = [&] { return keeper.update(with_parameters("site=cups"), default_tres()); };
  EXPECT_EQ(typo()->settings().parameters, "site=cpus");
  EXPECT_THAT(environment.take_log(), HasSubstr("site=cpus, stays in force"));
  environment.pass(59);
  typo();
  EXPECT_EQ(environment.take_log(), "");
  environment.pass(1);
  typo();
  EXPECT_THAT(environment.take_log(), HasSubstr("cups"));

  keeper.update(with_parameters("site=nodes"), default_tres());
  EXPECT_EQ(keeper.rejection(), "");
}

TEST(PolicyKeeper, FallsBackOnWhatAnEarlierControllerAccepted) {
  TestEnvironment environment;
  StateHeader header;
  note_accepted(with_parameters("site=cpus"), header);
  PolicyKeeper keeper(environment, accepted_settings(header));
  EXPECT_EQ(keeper.update(with_parameters("site=("), default_tres())->settings().parameters,
            "site=cpus");
}

}  // namespace
}  // namespace priority
