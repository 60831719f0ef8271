// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/status/health.h"
#include "analysis/scene.h"

namespace priority::cli {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Optional;

// On the controller, with a period of a minute.
HealthEvidence all_well() {
  HealthEvidence evidence;
  evidence.view = std::move(LiveScene().view);
  evidence.written = evidence.view->conf;
  PluginRecord& record = evidence.view->plugin;
  record.plugin = PluginRecord::Plugin::kOurs;
  record.status.emplace();
  record.pulse.emplace().period = 60;
  record.pulse->last_recalculation = LiveScene::kNow - 170;
  return evidence;
}

std::vector<std::string_view> problem_kinds(const HealthEvidence& evidence) {
  std::vector<std::string_view> kinds;
  for (const Symptom& each : judge_health(evidence).problems) kinds.push_back(each.name());
  return kinds;
}

TEST(Health, IsLateAfterThreePeriods) {
  HealthEvidence evidence = all_well();
  EXPECT_THAT(judge_health(evidence).healthy(), Optional(true));
  evidence.view->now += 20;
  EXPECT_THAT(problem_kinds(evidence), ElementsAre("late"));
}

TEST(Health, AFolderThatTakesNoWritesIsNotLateness) {
  HealthEvidence evidence = all_well();
  evidence.view->now += 1000;
  evidence.unwritable = "Read-only file system";
  EXPECT_THAT(problem_kinds(evidence), ElementsAre("cannot_save"));
}

TEST(Health, WaitsWhileThePluginTakesUpAReconfigure) {
  HealthEvidence evidence = all_well();
  evidence.view->conf.settings.weights[kAge] = 5;
  evidence.written = evidence.view->conf;
  EXPECT_TRUE(judge_health(evidence).settling);
  EXPECT_THAT(problem_kinds(evidence), ElementsAre("not_applied"));
}

TEST(Health, OutOfSightItClaimsNothing) {
  HealthEvidence evidence = all_well();
  evidence.view->plugin = {};
  const Health health = judge_health(evidence);
  EXPECT_THAT(health.problems, IsEmpty());
  EXPECT_EQ(health.healthy(), std::nullopt);
  EXPECT_EQ(health.loaded, std::nullopt);
  EXPECT_EQ(health.has(health.problems, Symptom::Kind::kTable), std::nullopt);
  EXPECT_THAT(health.has(health.problems, Symptom::Kind::kDown), Optional(false));
}

TEST(Health, ASlurmConfThatSlurmCannotReadIsNotTheControllersFault) {
  HealthEvidence evidence;
  evidence.view = failure("libslurm cannot find or read slurm.conf");
  evidence.written.emplace().errors.push_back({{}, "", "a stray space"});
  EXPECT_THAT(problem_kinds(evidence), ElementsAre("not_applied"));
  evidence.unanswered = true;
  EXPECT_THAT(problem_kinds(evidence), ElementsAre("down"));
}

}  // namespace
}  // namespace priority::cli
