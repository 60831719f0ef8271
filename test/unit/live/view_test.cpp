// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/view.h"
#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace priority {
namespace {

TEST(LiveJob, AnArraysPendingRecordAnswersToEachOfItsTasks) {
  LiveJob job;
  job.job.id = job.array_id = 7;
  job.tasks = "1,4-20:2%5";
  EXPECT_EQ(job.label(), "7_[1,4-20:2%5]");
  for (const char* name : {"7", "7_1", "7_6", "7_20", "7_[4-20]"})
    EXPECT_TRUE(job.answers_to(name)) << name;
  for (const char* name : {"8", "7_2", "7_5", "7_22", "7+1"})
    EXPECT_FALSE(job.answers_to(name)) << name;
}

TEST(LiveJob, AComponentAnswersToItsOffset) {
  LiveJob job;
  job.job.id = 8;
  job.het_id = 7;
  job.index = 1;
  EXPECT_EQ(job.label(), "7+1");
  EXPECT_TRUE(job.answers_to("7+1"));
  EXPECT_FALSE(job.answers_to("7"));
}

TEST(TresCounts, MemoryIsInMegabytesAndUnknownNamesAreSkipped) {
  const auto counts = parse_tres_counts("cpu=2K,mem=1.5G,node=1,gres/fpga=3", default_tres());
  EXPECT_THAT(std::span(counts).first(4), testing::ElementsAre(2048, 1536, 0, 1));
}

}  // namespace
}  // namespace priority
