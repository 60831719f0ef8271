// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/verdict.h"

#include <gmock/gmock.h>

#include "io/conf/confs.h"

namespace priority {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using Answer = SlurmOpinion::Answer;

const std::string kWholeConf =
    "ClusterName=c\nSlurmctldHost=h\nNodeName=n[1-4] Features=gpu\nPartitionName=main Nodes=ALL\n";

std::string judged_errors(const std::string& text, const std::optional<SlurmOpinion>& slurm = {}) {
  SlurmConf conf = conf_of(text);
  judge_conf(conf, slurm);
  return texts_of(conf.errors);
}

SlurmOpinion opinion_of(Answer answer, std::vector<std::string> messages = {}) {
  return {{22, 5}, answer, std::move(messages)};
}

TEST(Verdict, RefusesWhatStopsEverySlurmctld) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"PartitionName=main MaxTime=60", "defined twice, first in /etc/slurm.conf line 4"},
           {"PartitionName=p TRESBillingWeights=\"CPU=1, Mem=1G\"", "remove the space"},
           {"PartitionName=p TRESBillingWeights=\"CPU=1 ,Mem=1G\"", "remove the space"},
           {"PartitionName=p State=OPEN", "is not UP, DOWN"},
           {"PartitionName=p MaxNodes=many", "not a whole number"},
           {"PartitionName=p Colour=red", "has the key 'Colour'"},
           {"NodeName=m State=SLEEPY", "is not CLOUD"},
           {"NodeName=m[1-3] NodeAddr=x[1-2]", "2 entries for 3 nodes"},
           {"SchedulerTyp=sched/backfill", "did you mean 'SchedulerType'?"},
           {"KillWait=1k", "not a whole number"},
           {"UsePAM=maybe", "neither YES nor NO"},
           {"SelectTypeParameters=CR_Core,CR_Memory", "write CR_Core_Memory"},
           {"PreemptType=preempt/qos", "needs a PreemptMode"},
           {"AccountingStorageTRES=gpu", "is gres/gpu"}}) {
    const std::string errors = judged_errors(kWholeConf + line);
    EXPECT_THAT(errors, HasSubstr("line 5: ")) << line;
    EXPECT_THAT(errors, HasSubstr(cause));
  }
  EXPECT_THAT(judged_errors("SlurmctldHost=h"), HasSubstr("ClusterName: Slurm needs one"));
}

TEST(Verdict, WhatOnlyANewerSlurmTakesIsRefusedOnlyForAnOlderOne) {
  for (const auto& [lines, first] : std::vector<std::pair<std::string, std::string>>{
           {"PartitionName=p Nodes=feature{gpu}", "24.11"},
           {"PowerAction=reboot Location=slurmd Program=/sbin/reboot", "26.05"},
           {"PartitionName=p MaxCPUsPerSocket=2", "23.02"},
           {"AccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageTRES=gres/gpu\n"
            "PriorityWeightTRES=gres/gpumem=10",
            "23.02"}}) {
    EXPECT_EQ(judged_errors(kWholeConf + lines), "");
    EXPECT_EQ(judged_errors(kWholeConf + lines, SlurmOpinion{{26, 5}, Answer::kTaken, {}}), "");
    EXPECT_THAT(judged_errors(kWholeConf + lines, opinion_of(Answer::kRefused, {"Parse error"})),
                HasSubstr("needs Slurm " + first + " or newer, and this is Slurm 22.05"));
  }
}

TEST(Verdict, SlurmsParserHasTheLastWordOnKeysAndSyntax) {
  EXPECT_EQ(judged_errors(kWholeConf + "NewInALaterSlurm=1", opinion_of(Answer::kTaken)), "");
  EXPECT_THAT(judged_errors(kWholeConf, opinion_of(Answer::kRefused, {"DebugFlags invalid: x"})),
              HasSubstr("Slurm 22.05 refuses it: DebugFlags invalid: x"));
  SlurmConf conf = conf_of(kWholeConf);
  EXPECT_TRUE(judge_conf(conf, opinion_of(Answer::kTaken, {"Ignoring CpuFreqDef"})).by_slurm);
  EXPECT_THAT(texts_of(conf.warnings), HasSubstr("complains: Ignoring CpuFreqDef"));
}

TEST(Verdict, AFragmentIsNotBlamedForWhatTheRestOfTheFileMayHold) {
  SlurmConf conf = conf_of("PreemptMode=CANCEL");
  const ConfVerdict verdict =
      judge_conf(conf, opinion_of(Answer::kRefused, {"PreemptType and PreemptMode incompatible"}));
  EXPECT_EQ(texts_of(conf.errors), "");
  EXPECT_THAT(verdict.not_judged, Contains(HasSubstr("it stopped at")));
}

TEST(Verdict, SaysWhatItHasNotJudged) {
  SlurmConf ours = conf_of("PriorityWeightAge=1");
  EXPECT_THAT(judge_conf(ours, {}).not_judged, IsEmpty());
  SlurmConf whole = conf_of(kWholeConf + "PartitionName=p Nodes=switch{s1}");
  const ConfVerdict verdict = judge_conf(whole, {});
  EXPECT_THAT(verdict.not_judged, Contains(HasSubstr("'switch{s1}' depend on the topology")));
  EXPECT_THAT(verdict.not_judged, Contains(HasSubstr("own parser was not asked")));
}

}  // namespace
}  // namespace priority
