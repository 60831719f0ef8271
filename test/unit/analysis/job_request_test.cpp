// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/quote/job_request.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace priority {
namespace {

Result<JobRequest> request_of(const std::string& lines) {
  SbatchOptions options;
  return options.read_script("#!/bin/sh\n" + lines).and_then([&] {
    return JobRequest::from(options);
  });
}

TEST(JobRequest, ReadsDirectivesAsSbatchDoes) {
  const auto request = request_of(
      "#SBATCH -N2 --ntasks-per-node 4 -c 3  # -c 9\r\n"
      "\n"
      "# a comment\n"
      "##SBATCH -N 7\n"
      "#SBATCH --part='a,b' -J \"x -N 5\" --mem=1G --mem=2gb\n"
      "#SBATCH --gres=gpu:a100:2 -t 1-12\n"
      "srun work\n"
      "#SBATCH -t 5\n");
  ASSERT_TRUE(request) << request.error();
  EXPECT_EQ(request->nodes, 2);
  EXPECT_EQ(request->layout.tasks, 8);
  EXPECT_EQ(request->layout.cpus_per_task, 3);
  EXPECT_EQ(request->partitions, "a,b");
  EXPECT_EQ(request->layout.memory.megabytes, 2048);
  EXPECT_FALSE(request->layout.memory.per_cpu);
  EXPECT_EQ(request->layout.gres_per_node, (GresCounts{{"gpu", 2}, {"gpu:a100", 2}}));
  EXPECT_EQ(request->time_limit, 36 * 3600);
}

TEST(JobRequest, NamesTheOptionsThatItDoesNotCount) {
  SbatchOptions options;
  ASSERT_TRUE(options.read_script("#!/bin/sh\n#SBATCH -o out --hint nomultithread -O\n#PBS -l x"));
  EXPECT_THAT(options.uncounted(), testing::ElementsAre("--hint", "-O", "#PBS"));
}

TEST(JobRequest, AFaultNamesItsCause) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"-N 4-2", "--nodes: '4-2' runs backwards"},
           {"-n 0", "--ntasks: '0'"},
           {"-n 9999999 -c 9999", "over 10^9 CPUs"},
           {"--mem=lots", "--mem: 'lots'"},
           {"--mem=1.5G", "not a whole amount"},
           {"--mem=1G --mem-per-cpu=1G", "only one of --mem and --mem-per-cpu"},
           {"-t soon", "--time"},
           {"--array=9-1", "--array: '9-1'"},
           {"--gpus=1.5", "--gpus: '1.5'"},
           {"-c", "line 2: '-c' needs a value"},
           {"-J 'open", "line 2: a quote is not closed"},
           {"hetjob", "heterogeneous"}}) {
    const auto request = request_of("#SBATCH " + line);
    EXPECT_THAT(request ? "" : request.error(), testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace priority
