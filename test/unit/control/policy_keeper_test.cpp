// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/policy_keeper.h"

#include "control/policy_source.h"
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

Settings with_file(const std::string& parameters, std::optional<std::string> text) {
  Settings settings = with_parameters(parameters);
  settings.policy_text = std::move(text);
  return settings;
}

TEST(AcceptedPolicy, ABadOrMissingFileKeepsTheTextAcceptedUnderItsName) {
  for (const auto& text : {std::optional<std::string>("site = cups"), {}}) {
    const auto result = accept_policy(with_file("file=a,age=1", text), default_tres(),
                                      with_file("file=a", "site = cpus"));
    EXPECT_EQ(result.policy->settings(), with_file("file=a,age=1", "site = cpus"));
    EXPECT_TRUE(result.may_start_cold());
    EXPECT_THAT(result.rejection, HasSubstr("the last accepted text stays in force"));
  }
}

TEST(AcceptedPolicy, AnyOtherMistakeGoesBackToTheWholeEarlierPolicyButStopsAColdStart) {
  const Settings accepted = with_file("file=a", "site = cpus");
  for (const Settings& given : {with_file("file=b", "site = cups"), with_file("file=a,agee=1", ""),
                                with_file("file=a,site=1", "site = cups")}) {
    const auto result = accept_policy(given, default_tres(), accepted);
    EXPECT_EQ(result.policy->settings(), accepted) << given.parameters;
    EXPECT_FALSE(result.may_start_cold()) << given.parameters;
  }
  EXPECT_FALSE(accept_policy(with_file("file=a", {}), default_tres(), {}).may_start_cold());
}

TEST(PolicySource, ReadsOnlyWhenSlurmConfIsRead) {
  TestEnvironment environment;
  PolicySource source;
  const auto text_under = [&](const std::string& parameters) {
    Settings settings = with_parameters(parameters);
    source.fill(settings, environment.folder + "/");
    return settings.policy_text.value_or(settings.policy_fault);
  };
  EXPECT_THAT(text_under("file=a"), HasSubstr("/a: No such file"));
  environment.write("a", std::string("\xff\xfe"
                                     "1\0\r\0\n\0",
                                     8));  // UTF-16
  source.reread();
  EXPECT_EQ(text_under("file=a"), "1\r\n");
  environment.write("a", "2");
  EXPECT_EQ(text_under("file=a"), "1\r\n");
  EXPECT_EQ(text_under("file=a,age=1"), "2");

  Settings own = with_file("file=a,age=1", "2");
  source.take_over(own, with_file("file=a", "3"), environment);
  EXPECT_EQ(text_under("file=a,age=1"), "3");
  source.reread();
  EXPECT_EQ(text_under("file=a,age=1"), "2");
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
