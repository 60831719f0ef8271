// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/slurm_conf.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "io/conf/confs.h"

namespace priority {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(SlurmConf, ValuesArriveAsSlurmHandsThemOver) {
  for (const auto& [written, received] : std::vector<std::pair<std::string, std::string>>{
           {"\"age = wait / 2\"", "age = wait / 2"},
           {"a=if(qos==\"high\",1,0)", "a=if(qos==\"high\",1,0)"},
           {"a=1#2,b=3", "a=1"},
           {"a=1\\#2", "a=1#2"},
           {"x\\y\\\\z", "xy\\z"},
           {"a=1,\\\r\nb=2\r", "a=1,b=2"},
           {"\"a=1, \\ # note\n  b=2\"", "a=1,   b=2"},
           {"a=1\nPriorityParameters=b=2", "b=2"}}) {
    const SlurmConf conf = conf_of(" priorityPARAMETERS = " + written + "\n");
    EXPECT_EQ(texts_of(conf.errors), "") << written;
    EXPECT_EQ(conf.settings.parameters, received);
  }
}

TEST(SlurmConf, ReadsNumbersTimesAndFlagsAsSlurmDoes) {
  const SlurmConf conf = conf_of(
      "PriorityWeightAge=2k\n"
      "PriorityWeightQOS=0100\nPriorityMaxAge=1:01\nPriorityDecayHalfLife=0-4\n"
      "PriorityFlags=depth_oblivious,NO_NORMAL_ALL\nPriorityUsageResetPeriod=weekly\n");
  EXPECT_THAT(conf.settings.weights, ElementsAre(2048, 0, 0, 0, 0, 64));
  EXPECT_EQ(conf.settings.max_age, 120);
  EXPECT_EQ(conf.settings.half_life, 4 * 3600);
  EXPECT_TRUE(conf.settings.flags.no_fair_tree && conf.settings.flags.no_normal_tres);
  EXPECT_EQ(conf.settings.reset_period, ResetPeriod::kWeekly);
  EXPECT_THAT(texts_of(conf.warnings), HasSubstr("octal"));
}

TEST(SlurmConf, IncludesStartBesideSlurmConf) {
  const SlurmConf conf = conf_of("ClusterName=LAB\nPriorityWeightAge=1\ninclude sub/%c.conf\n");
  EXPECT_THAT(conf.settings.weights, ElementsAre(2, 0, 0, 0, 0, 3));
  EXPECT_EQ(conf.about("PriorityWeightQOS", "x").text(),
            "/etc/last.conf line 2: PriorityWeightQOS: x");
  EXPECT_THAT(texts_of(conf_of("Include loop.conf").errors), HasSubstr("circle"));
  EXPECT_THAT(texts_of(conf_of("\nInclude /no").errors), HasSubstr("line 2: cannot include /no"));
}

TEST(SlurmConf, AnIncludeMayAlsoLieBesideTheFileThatNamesIt) {
  EXPECT_EQ(conf_of("Include sub/old.conf\n").settings.weights[kQos], 4U);
}

TEST(SlurmConf, ACommentOrAnEmptyLineEndsAContinuedLine) {
  for (const std::string between : {"# share", "  # qos=1,\\", ""}) {
    const SlurmConf conf = conf_of("PriorityParameters=age=1,\\\n" + between + "\nqos=1\n");
    EXPECT_THAT(texts_of(conf.errors), HasSubstr("line 3: Slurm cannot read 'qos=1': line 2"));
  }
  EXPECT_EQ(texts_of(conf_of("PriorityParameters=age=1\\\n\nPriorityMaxAge=7-0").errors), "");
}

TEST(SlurmConf, ErrorsSayWhereAndWhatToDo) {
  for (const auto& [line, advice] : std::vector<std::pair<std::string, std::string>>{
           {"PriorityParameters=age=wait / 2", "put double quotes round"},
           {"PriorityParameters=age=1, qos=1", "unquoted space"},
           {"PriorityParameters=\"age = 1 # 2\"", "not closed"},
           {"PriorityWieghtAge=1", "did you mean 'PriorityWeightAge'?"},
           {"PriorityMaxAge=14d", "did you mean 14-00:00:00?"},
           {"PriorityWeightAge=4294967296", "between 0 and 4294967295"},
           {"PriorityUsageResetPeriod=Montly", "did you mean 'MONTHLY'?"},
           {"PriorityDecayHalfLife=0", "PriorityUsageResetPeriod"},
           {"PriorityTier=1", "PartitionName"},
           {"NodeName=n[1-999999999]", "too many nodes"},
           {"\xef\xbb\xbfPriorityWeightAge=1", "byte order mark"}}) {
    const SlurmConf conf = conf_of("SchedulerType=\\\nsched/backfill\n" + line);
    ASSERT_EQ(conf.errors.size(), 1U) << line;
    EXPECT_EQ(conf.errors[0].origin.line, 3U) << line;
    EXPECT_THAT(conf.errors[0].message, HasSubstr(advice));
  }
}

TEST(SlurmConf, RefusesLinesThatEndInCrAlone) {
  EXPECT_THAT(texts_of(conf_of("# note\rPriorityWeightAge=1\r").errors), HasSubstr("CR alone"));
}

TEST(SlurmConf, TheOutputOfScontrolMayBeSavedInAnyWay) {
  const SlurmConf conf = conf_of("Configuration data as of today\rPriorityWeightAge\xc2\xa0= 7\r");
  EXPECT_EQ(conf.settings.weights[kAge], 7U);
}

TEST(SlurmConf, AFragmentGoesOnTopAndAWholeFileReplaces) {
  const SlurmConf base = conf_of("PriorityWeightAge=1\nPriorityWeightAssoc=2\nPartitionName=p");
  const SlurmConf conf = conf_of(
      "PriorityWeightQOS=3",
      {"priorityweightassoc=", "PriorityParameters=age = 1", "PartitionName=p PriorityTier=4"},
      base);
  EXPECT_THAT(conf.settings.weights, ElementsAre(1, 0, 0, 0, 0, 3));
  EXPECT_EQ(conf.settings.parameters, "age = 1");
  ASSERT_EQ(conf.partitions.size(), 1U);
  EXPECT_EQ(conf.partitions[0].tier, 4U);
  EXPECT_EQ(conf_of("SlurmctldHost=a", {}, base).settings, Settings());
  EXPECT_EQ(conf_of("", {"Nonsense=1", "PriorityWeightAge"}).errors.size(), 2U);
}

TEST(SlurmConf, OnlyAFragmentIsGivenTheTresThatItNames) {
  const std::string line = "PriorityParameters=age=queue_sum(gpus)\n";
  EXPECT_TRUE(find_tres(conf_of(line).tres, "gres/gpu"));
  EXPECT_FALSE(find_tres(conf_of(line + "SlurmctldHost=a").tres, "gres/gpu"));
}

TEST(SlurmConf, AddsUpEachPartitionsNodes) {
  const SlurmConf conf = conf_of(
      "PartitionName=DEFAULT MaxTime=60 PriorityJobFactor=4\n"
      "PartitionName=all Nodes=ALL PriorityJobFactor=1 MaxTime=INFINITE\n"
      "PartitionName=gpu Nodes=fast,c08 TRESBillingWeights=\"CPU=1,GRES/gpu=10\"\n"
      "NodeName=DEFAULT Sockets=2 CoresPerSocket=4 RealMemory=1000\nNodeName=c[08-10]\n"
      "NodeName=r[1-2]g[1,3] CPUs=2 Gres=gpu:a100:4 Features=ib\nNodeSet=fast Feature=ib\n");
  ASSERT_EQ(texts_of(conf.errors), "");
  const Cluster cluster = conf.cluster();
  EXPECT_EQ(cluster.cpus, 32U);
  EXPECT_EQ(cluster.partitions[0].normalized, 0.25);
  EXPECT_EQ(cluster.partitions[0].max_time, kInfinity);
  EXPECT_EQ(cluster.partitions[1].max_time, 3600);
  EXPECT_THAT(cluster.partitions[1].tres, ElementsAre(16, 5000, 0, 5, 176, 0, 0, 0, 16, 16));
}

}  // namespace
}  // namespace priority
