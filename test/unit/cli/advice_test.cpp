// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/check/advice.h"
#include "analysis/scene.h"
#include "cli/output/check/name_advice.h"
#include "io/conf/load_policy.h"

namespace priority::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> warnings_in(const SlurmConf& conf) {
  std::vector<std::string> texts;
  texts.reserve(conf.warnings.size());
  for (const Finding& each : conf.warnings) texts.push_back(each.text());
  return texts;
}

std::vector<std::string> advice_for(const std::vector<std::string>& settings) {
  SlurmConf conf = read_slurm_conf("", settings);
  advise_on_settings(*compile_policy(conf), conf);
  return warnings_in(conf);
}

std::vector<std::string> name_advice_for(const std::string& formula, LiveScene scene = {}) {
  SlurmConf conf;
  advise_on_names(scene.compare({"PriorityParameters=age=" + formula})->wanted(), conf);
  return warnings_in(conf);
}

TEST(Advice, FindsWeightsThatOverflowDrownOrTie) {
  EXPECT_THAT(advice_for({"PriorityWeightAge=1000", "PriorityWeightFairshare=100000"}), IsEmpty());
  EXPECT_THAT(advice_for({"PriorityWeightAge=3000000000", "PriorityWeightQOS=2000000000"}),
              ElementsAre(HasSubstr("overflow")));
  EXPECT_THAT(advice_for({"PriorityWeightAge=10", "PriorityWeightFairshare=100000"}),
              ElementsAre(HasSubstr("drowned")));
  EXPECT_THAT(advice_for({"PriorityWeightAge=10"}), ElementsAre(HasSubstr("tie")));
}

TEST(Advice, IncrOnlyIsWrongOnlyForAFormulaThatCanFall) {
  const auto under_incr_only = [](const std::string& formula) {
    return advice_for(
        {"PriorityWeightAge=1000", "PriorityFlags=INCR_ONLY", "PriorityParameters=age=" + formula});
  };
  for (const char* rises : {"wait/1d", "user_shares", "1/user_rank()"}) {
    EXPECT_THAT(under_incr_only(rises), IsEmpty()) << rises;
  }
  for (const char* falls : {"1-wait/1d", "level_fs", "1/(1+user_running)", "1/queue_count()"}) {
    EXPECT_THAT(under_incr_only(falls), ElementsAre(HasSubstr("INCR_ONLY"))) << falls;
  }
}

TEST(NameAdvice, FindsNamesThatNoJobCanHave) {
  EXPECT_THAT(name_advice_for("account=='Physics'&&qos=='high'&&partition=='long'&&user=='ann'"),
              IsEmpty());
  EXPECT_THAT(name_advice_for("account=='science'"),
              ElementsAre(HasSubstr("only has sub-accounts")));
  EXPECT_THAT(name_advice_for("in(qos,'normal','hihg')"),
              ElementsAre(HasSubstr("did you mean 'high'")));
  EXPECT_THAT(name_advice_for("queue_sum('gpu'==partition)"), ElementsAre(HasSubstr("never true")));
}

TEST(NameAdvice, FindsAnAccountWithNobodyInIt) {
  LiveScene scene;
  scene.view.associations.pop_back();
  EXPECT_THAT(name_advice_for("account=='geology'", std::move(scene)),
              ElementsAre(HasSubstr("no user is in 'geology'")));
}

TEST(NameAdvice, SaysNothingOfAccountsThatAreHidden) {
  LiveScene scene;
  scene.view.hidden.associations = true;
  EXPECT_THAT(name_advice_for("account=='science'||account=='other'", std::move(scene)), IsEmpty());
}

}  // namespace
}  // namespace priority::cli
