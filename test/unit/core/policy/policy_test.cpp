// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/policy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/site.h"

namespace priority {
namespace {

std::string problems_of(const Settings& settings) {
  const auto policy = Policy::compile(settings, default_tres());
  std::string all;
  for (const Problem& each : policy ? std::vector<Problem>() : policy.error()) {
    all += each.setting + ": " + each.message + "\n";
  }
  return all;
}

TEST(Parameters, ReadsEveryKeyInAnyCaseAndSpacing) {
  Settings settings;
  settings.parameters =
      " Usage_Window = 14-0 ,calc_period=0:05,SHARES=Users,,account_data='/a,b (1).csv',"
      "user_data=/U.csv,qos=in(qos,'a,b',')'),age=min(1,2),";
  const auto parsed = Parameters::read(settings);
  ASSERT_TRUE(parsed) << parsed.error().message;
  EXPECT_EQ(parsed->usage_window, 14 * kDay);
  EXPECT_EQ(parsed->calc_period, 5);
  EXPECT_EQ(parsed->shares, ShareSource::kUsers);
  EXPECT_EQ(parsed->account_data, "/a,b (1).csv");
  EXPECT_EQ(parsed->user_data, "/U.csv");
  EXPECT_EQ(parsed->formulas[kQos].value().text(), "in(qos,'a,b',')')");
  EXPECT_EQ(parsed->formulas[kAge].value().text(), "min(1,2)");
}

TEST(Policy, NamesTheSettingAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"fairshare=min(levle_fs,1)",
       "PriorityParameters: fairshare: unknown name 'levle_fs' at character 5; did you mean"},
      {"fairshar=1", "unknown key 'fairshar'; did you mean 'fairshare'?"},
      {"age=1,AGE=1", "age: repeated"},
      {"age", "age: needs '='"},
      {"age=0,5", "a decimal number takes a point"},
      {"usage_window=14", "usage_window: '14' is ambiguous"},
      {"usage_window=soon", "not a duration"},
      {"calc_period=0s", "at least one second"},
      {"shares=user", "did you mean 'users'?"},
      {"age=gpus", "AccountingStorageTRES"},
      {"age=user_sum(tres('license/x'))", "AccountingStorageTRES"},
      {"age=fair_tree('cpus')", "did you mean 'cpu'?"},
      {"age=account.end", "account_data="},
      {"age=user.end,account_data=/x", "user_data="}};
  for (const auto& [parameters, expected] : cases) {
    Settings settings;
    settings.parameters = parameters;
    EXPECT_THAT(problems_of(settings), testing::HasSubstr(expected)) << parameters;
  }
}

TEST(Policy, RefusesATypoInTheTresWeights) {
  Settings settings;
  for (const char* weights : {"CPUS=1", "CPU", "CPU=", "CPU=x", "CPU=1x", "CPU=nan"}) {
    settings.tres_weights = weights;
    EXPECT_THAT(problems_of(settings), testing::StartsWith("PriorityWeightTRES: ")) << weights;
  }
}

TEST(Policy, RefusesDampeningOfZeroOnlyWhereItDivides) {
  Settings settings;
  settings.dampening = 0;
  EXPECT_EQ(problems_of(settings), "");
  settings.parameters = "age=user_max(classic)";
  EXPECT_THAT(problems_of(settings), testing::StartsWith("FairShareDampeningFactor: "));
  settings.parameters = "";
  settings.flags.no_fair_tree = true;
  EXPECT_THAT(problems_of(settings), testing::StartsWith("FairShareDampeningFactor: "));
}

TEST(Policy, RefusesMoreTotalsThanTheLimit) {
  Settings settings;
  settings.parameters = "age=0";
  for (int i = 0; i < 64; ++i) settings.parameters += "+user_sum(cpus>" + std::to_string(i) + ")";
  settings.parameters += ",qos=user_sum(cpus>0)";
  EXPECT_EQ(problems_of(settings), "");
  settings.parameters += "+queue_count()";
  EXPECT_EQ(
      problems_of(settings),
      "PriorityParameters: qos: one total too many at character 18; a policy may have at most 64 "
      "different totals over the queue\n");
}

TEST(Policy, NeedsWhatItsTotalsAndComparisonsNeed) {
  const auto needs_of = [](const std::string& formula) {
    Settings settings;
    settings.parameters = "age=" + formula;
    return compiled(settings)->needs();
  };
  using enum Need;
  EXPECT_EQ(needs_of("cpus*gpus"), Needs());
  EXPECT_EQ(needs_of("user_sum(interactive)"), kQueue | kUid | kOrigin);
  EXPECT_EQ(needs_of("partition_count()"), kQueue | kOthersJobs | kRow);
  EXPECT_EQ(needs_of("user==qos"), kNames | kRow);
  EXPECT_EQ(needs_of("tres('Billing')"), needs_of("billing"));
  EXPECT_EQ(compiled({})->needs(), Needs());
  EXPECT_EQ(compiled({})->needs(kFairshare), kUsage);
}

TEST(Policy, KnowsWhatItReads) {
  Settings settings;
  EXPECT_FALSE(compiled(settings)->reads_queue());
  settings.parameters = "age=wait/user_sum(wait),qos=User_Sum(WAIT)*fair_tree('GRES/gpu')";
  const auto policy = compiled(settings);
  EXPECT_TRUE(policy->reads_queue());
  EXPECT_EQ(policy->totals().size(), 1);
  EXPECT_THAT(policy->fair_tree_tres(), testing::ElementsAre(kGpu));
  EXPECT_FALSE(policy->reads(Variable::kClassic));
}

}  // namespace
}  // namespace priority
