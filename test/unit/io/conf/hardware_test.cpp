// SPDX-License-Identifier: GPL-2.0-or-later
#include <gmock/gmock.h>

#include "io/conf/confs.h"

namespace priority {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Hardware, CountsTheCpusThatSlurmctldGivesToJobs) {
  for (const auto& [keys, cpus] : std::vector<std::pair<std::string, std::uint64_t>>{
           {"CPUs=4 Procs=1", 4},
           {"Procs=6", 6},
           {"Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", 16},
           {"CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", 8},
           {"CPUs=12 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", 16},
           {"CPUs=12 CoresPerSocket=8", 8},
           {"CPUs=24 CoresPerSocket=6 ThreadsPerCore=2", 24},
           {"Boards=2 SocketsPerBoard=2 Sockets=1 CoresPerSocket=3", 12},
           {"Boards=2 CoresPerSocket=3", 6},
           {"Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CoreSpecCount=2", 12},
           {"CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CoreSpecCount=2", 6},
           {"CPUs=4 CoreSpecCount=9", 3},
           {"Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CPUSpecList=0-1,4", 12},
           {"CPUs=4 CPUSpecList=7", 4},
           {"CPUs=0", 1}}) {
    const SlurmConf conf = conf_of("NodeName=a " + keys);
    ASSERT_EQ(texts_of(conf.errors), "") << keys;
    EXPECT_EQ(conf.nodes.at(0).cpus, cpus) << keys;
  }
  EXPECT_EQ(conf_of("NodeName=DEFAULT CPUs=8\nNodeName=a Procs=2").nodes.at(0).cpus, 8U);
  EXPECT_THAT(texts_of(conf_of("NodeName=a CPUs=12 CoresPerSocket=8").warnings),
              HasSubstr("Slurm takes 8 CPUs, not 12"));
}

TEST(Hardware, ANodeHasItsOwnFeaturesWeightAndFreeMemory) {
  const SlurmConf conf = conf_of(
      "NodeName=DEFAULT Feature=old Weight=5 RealMemory=1000\nNodeName=a\n"
      "NodeName=b Features=ib,big Weight=7 MemSpecLimit=100\nPartitionName=p Nodes=ALL\n");
  EXPECT_THAT(conf.nodes.at(0).features, ElementsAre("old"));
  EXPECT_THAT(conf.nodes.at(1).features, ElementsAre("ib", "big"));
  EXPECT_EQ(conf.nodes[0].weight, 5U);
  EXPECT_EQ(conf.nodes[1].weight, 7U);
  EXPECT_EQ(conf.nodes[1].memory, 900U);
  EXPECT_EQ(conf.cluster().partitions[0].tres[kMemory], 2000U);
}

TEST(Hardware, AFutureNodeRunsNoJobButCountsInTheTotals) {
  const SlurmConf conf = conf_of(
      "NodeName=f[1-8] CPUs=64 State=future\nNodeName=n[1-2] CPUs=64\n"
      "PartitionName=p Nodes=n2,f1\n");
  EXPECT_EQ(conf.nodes.size(), 2U);
  EXPECT_THAT(conf.partitions[0].nodes, ElementsAre(1));
  EXPECT_EQ(conf.cluster().cpus, 640U);
  EXPECT_EQ(conf.cluster().partitions[0].tres[kCpu], 128U);
}

TEST(Hardware, PriorityOutranksTierAndFactorWhereverItStands) {
  const std::string text =
      "PartitionName=a Priority=10 PriorityTier=3\nPartitionName=DEFAULT Priority=7\n"
      "PartitionName=b PriorityJobFactor=2\n";
  const SlurmConf conf = conf_of(text);
  EXPECT_EQ(conf.partitions[0].tier, 10U);
  EXPECT_EQ(conf.partitions[1].job_factor, 7U);
  EXPECT_THAT(texts_of(conf.warnings), HasSubstr("Priority=10 sets PriorityTier too"));
  const SlurmConf changed = conf_of(text, {"PartitionName=a PriorityTier=4"});
  EXPECT_EQ(changed.partitions[0].tier, 4U);
  EXPECT_EQ(changed.partitions[0].job_factor, 10U);
}

TEST(Hardware, APartitionNamesItsNodesInAnyOfSlurmsWays) {
  for (const std::string nodes : {"\"a1 a3\"", "\"a1, a3\"", "a[1,3]", "feature{gpu}", "set"}) {
    const SlurmConf conf = conf_of(
        "SlurmctldHost=c\nNodeName=a1 Features=gpu\nNodeName=a2\nNodeName=a3 Features=ib,gpu\n"
        "NodeSet=set Nodes=a1 Feature=ib\nPartitionName=p Nodes=" +
        nodes);
    ASSERT_EQ(texts_of(conf.errors), "") << nodes;
    EXPECT_THAT(conf.partitions[0].nodes, ElementsAre(0, 2)) << nodes;
  }
}

TEST(Hardware, MemoryCountsWhereSlurmMakesItConsumable) {
  EXPECT_TRUE(conf_of("SelectType=select/cons_tres").counts_memory());
  EXPECT_TRUE(conf_of("SelectTypeParameters=CR_CPU_Memory").counts_memory());
  EXPECT_FALSE(
      conf_of("SelectType=select/cons_tres\nSelectTypeParameters=CR_Core").counts_memory());
  EXPECT_FALSE(conf_of("SelectType=select/linear").counts_memory());
}

TEST(Hardware, ARefusalNamesItsLimit) {
  EXPECT_THAT(
      texts_of(conf_of("NodeName=a[1-10]\nNodeName=b[1-499991]").errors),
      HasSubstr("line 2: NodeName: 'b[1-499991]' makes too many nodes: the limit is 500000"));
}

}  // namespace
}  // namespace priority
