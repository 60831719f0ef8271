// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include "core/site.h"

namespace priority {
namespace {

class Scores : public testing::Test {
 protected:
  Scores() { site.user("ann", "root"); }

  // Partitions a and b with PriorityJobFactor 1 and 4, and a job in both.
  Job& in_two_partitions(std::uint32_t cpus = 1) {
    site.settings.weights[kPartition] = 1000;
    return site.job("ann", cpus, 0, {{&site.partition("a", 1)}, {&site.partition("b", 4)}});
  }

  Site site;
};

TEST_F(Scores, AgeGrowsToTheMaximum) {
  site.settings.weights[kAge] = 1000;
  site.settings.max_age = 600;
  EXPECT_EQ(site.score(site.job("ann", 1, 60)).priority, 100);
  EXPECT_EQ(site.score(site.job("ann", 1, 6000)).priority, 1000);
  EXPECT_EQ(site.score(site.job("ann", 1, -60)).columns[kAge], 0);
  site.settings.max_age = 0;
  Job& ineligible = site.job("ann");
  ineligible.accrue = 0;
  EXPECT_EQ(site.score(ineligible).columns[kAge], 0);
}

TEST_F(Scores, JobSizeIsTheMeanOfNodesAndCpus) {
  site.settings.weights[kJobSize] = 1000;
  Job& job = site.job("ann", 8);
  job.size_nodes = 2;
  EXPECT_DOUBLE_EQ(site.score(job).columns[kJobSize], 312.5);
  site.settings.favor_small = true;
  EXPECT_DOUBLE_EQ(site.score(job).columns[kJobSize], 687.5);
}

// The manual: a full-machine job with a limit of one minute gets 1.
TEST_F(Scores, JobSizeRelativeToTime) {
  site.settings.weights[kJobSize] = 1000;
  site.settings.flags.small_relative_to_time = true;
  Job& job = site.job("ann", 64);
  job.time_limit = 60;
  EXPECT_EQ(site.score(job).priority, 1000);
  job.time_limit = 0;
  site.cluster.partitions[0].max_time = 240;
  EXPECT_EQ(site.score(job).priority, 250);
  site.settings.favor_small = true;
  EXPECT_EQ(site.score(job).priority, 750);
}

TEST_F(Scores, AssociationAndQosAreScaledByTheLargestUnlessFlagged) {
  site.settings.weights[kAssoc] = site.settings.weights[kQos] = 100;
  site.user("bob", "root").priority = 10;
  site.user("top", "root").priority = 40;
  site.qos("high", 10);
  const Job& job = site.job("bob", 1, 0, {{nullptr, &site.qos("low", 5)}});
  EXPECT_EQ(site.score(job).priority, 25 + 50);
  site.settings.flags.no_normal_assoc = site.settings.flags.no_normal_qos = true;
  EXPECT_EQ(site.score(job).priority, 1000 + 500);
}

TEST_F(Scores, EachPartitionHasItsOwnRow) {
  Job& job = in_two_partitions();
  EXPECT_EQ(site.score(job, 0).priority, 250);
  EXPECT_EQ(site.score(job, 1).priority, 1000);
  job.nice = -100;
  EXPECT_EQ(site.score(job, 0).priority, 350);
  EXPECT_EQ(site.score(job, 1).priority, 1100);
  job.nice = 0;
  site.settings.flags.no_normal_part = true;
  EXPECT_EQ(site.score(job, 0).priority, 1000);
  EXPECT_EQ(site.score(job, 1).priority, 4000);
}

TEST_F(Scores, TresIsAPartOfTheRowsPartition) {
  const Job& job = in_two_partitions(2);
  site.settings.weights[kPartition] = 0;
  site.settings.tres_weights = "CPU=1000";
  site.cluster.partitions[1].tres[kCpu] = 8;
  site.cluster.partitions[2].tres[kCpu] = 16;
  EXPECT_EQ(site.score(job, 0).priority, 250);
  EXPECT_EQ(site.score(job, 1).priority, 125);
  site.settings.flags.no_normal_tres = true;
  EXPECT_EQ(site.score(job, 1).priority, 2000);
}

TEST_F(Scores, SlurmsMarksAmongTheTresCountAsNone) {
  site.settings.tres_weights = "CPU=640,GRES/gpu=1000";
  Job& job = site.job("ann", 16);
  site.request(job, 16, 0, 0xfffffffffffffffd);  // a GRES that is not consumed
  EXPECT_EQ(site.score(job).priority, 160);
  EXPECT_EQ(site.value("gpus", job), 0);
}

TEST_F(Scores, NegativeTresWeightsAndTheSiteFactorCount) {
  site.settings.tres_weights = "GRES/gpu=-1000";
  Job& job = site.job("ann");
  site.request(job, 1, 0, 2);
  job.site_factor = 300;
  EXPECT_EQ(site.score(job).tres, -250);
  EXPECT_EQ(site.score(job).priority, 50);
}

TEST_F(Scores, ThePriorityStaysWithinOneAnd32Bits) {
  Job& job = in_two_partitions();
  job.nice = 5000;
  EXPECT_EQ(site.score(job, 1).priority, 1);
  site.settings.weights[kPartition] = site.settings.weights[kFairshare] = 3'000'000'000;
  EXPECT_EQ(site.score(job, 1).priority, 4294967295);
  EXPECT_TRUE(site.score(job, 1).capped);
  EXPECT_FALSE(site.score(job, 0).capped);
}

TEST_F(Scores, FormulasAreBoundedUnlessAFlagCoversTheColumn) {
  site.settings.weights.fill(10);
  site.settings.parameters = "age=5,assoc=-1,fairshare=inf,jobsize=0.5,partition=7,qos=7,site=-2.9";
  site.settings.flags.no_normal_qos = true;
  const Score score = site.score(site.job("ann"));
  EXPECT_EQ(score.columns, (std::array<double, kColumns>{10, 0, 10, 5, 10, 70, -2}));
  EXPECT_EQ(score.priority, 103);
}

TEST_F(Scores, AFormulaWithNoValueCountsAsZeroAndSaysSo) {
  site.settings.weights[kAge] = site.settings.weights[kFairshare] = 10;
  site.settings.parameters = "age=sqrt(-1),site=inf-inf";
  const Score score = site.score(site.job("ann"));
  EXPECT_EQ(score.priority, 10);
  EXPECT_EQ(score.missing, 1U << kAge | 1U << kSite);
}

TEST_F(Scores, AnEmptyClusterAndAnUnknownAssociationScoreNothing) {
  site.settings.weights.fill(1000);
  site.cluster.cpus = site.cluster.nodes = 0;
  Job& job = site.job("ann", 1, 0, {{}});
  job.association = 999;
  EXPECT_EQ(site.score(job).columns, (std::array<double, kColumns>{}));
}

TEST_F(Scores, SshareShowsAFormulaOnlyIfAllJobsGetTheSame) {
  site.settings.parameters = "fairshare=0.25";
  EXPECT_EQ(site.standing("ann").fairshare, 0.25);
  site.settings.parameters = "fairshare=0.25*cpus";
  EXPECT_EQ(site.standing("ann").fairshare, 1);
}

TEST(Billing, SumsOrTakesTheLargest) {
  const TresNames tres{"cpu", "mem", "energy", "node", "billing", "gres/gpu", "license/x"};
  const auto weights = parse_tres_weights("CPU=1, Mem=1G,gres/GPU=3,license/x=100", tres).value();
  const auto bill = [&](std::vector<std::uint64_t> counts, const Flags& flags) {
    return billing(counts, weights, tres, flags);
  };
  EXPECT_EQ(bill({2, 8192}, {}), 10);
  EXPECT_EQ(bill({2, 8192}, {.max_tres = true}), 8);
  EXPECT_EQ(bill({2, 8192, 0, 1, 99, 2, 1}, {}), 116);
  EXPECT_EQ(bill({2, 8192, 0, 1, 99, 2, 1}, {.max_tres = true}), 108);
  EXPECT_EQ(bill({2, 8192, 0, 1, 99, 2, 1}, {.max_tres_gres = true}), 114);
  EXPECT_EQ(billing(std::vector<std::uint64_t>{2, 8192}, {}, tres, {}), 2);
}

}  // namespace
}  // namespace priority
