// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "io/trace/submit_line.h"
#include "io/trace/traces.h"

namespace priority {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

Trace one_job(const std::string& columns, const std::string& values) {
  return trace_of("JobID|User|Account|Submit|" + columns + "\n1|ann|bio|1709251200|" + values);
}

std::uint64_t held_of(const std::string& tres, const std::string& columns,
                      const std::string& values) {
  const Trace trace = one_job("ElapsedRaw|NCPUS|" + columns, "5|2|" + values);
  const auto at = find_tres(trace.tres, tres);
  return at ? trace.resources[trace.jobs[0].allocated][*at] : 0;
}

TEST(SacctJob, TheTimeBeforeAResizeCountsOnce) {
  // Submitted and started at 0 s, and resized at 3600 s and at 5400 s.
  const Trace trace = trace_of(
      "JobID|User|Submit|Start|End|Elapsed|Timelimit|NCPUS|State\n"
      "4|ann|1709251200|1709251200|1709254800|01:00:00|05:00:00|8|RESIZING\n"
      "4|ann|1709254800|1709251200|1709256600|01:30:00|05:00:00|4|RESIZING\n"
      "4|ann|1709256600|1709251200|1709262000|03:00:00|05:00:00|2|COMPLETED\n");
  ASSERT_EQ(trace.jobs.size(), 3U);
  EXPECT_EQ(trace.jobs[0].run, 3600U);
  EXPECT_EQ(trace.jobs[1].run, 1800U);
  EXPECT_EQ(trace.jobs[2].run, 5400U);
  EXPECT_EQ(trace.jobs[2].limit, 18000U - 5400);
  EXPECT_EQ(trace.jobs[0].ending, TraceJob::Ending::kResized);
}

TEST(SacctJob, RoundedMemoryIsNeverMoreThanTheJobHad) {
  // sacct --units=G prints 191565 to 191575 MB as 187.08G, and 191995 to 192005 MB as 187.50G.
  EXPECT_EQ(held_of("mem", "AllocTRES", "mem=187.08G"), 191565U);
  EXPECT_EQ(held_of("mem", "AllocTRES", "mem=187.50G"), 191995U);
  EXPECT_EQ(held_of("mem", "ReqMem", "187.08Gn"), 191565U);
  EXPECT_EQ(held_of("mem", "AllocTRES", "mem=1.50G"), 1536U);
  EXPECT_EQ(held_of("mem", "AllocTRES", "mem=187G"), 191488U);
}

TEST(SacctJob, ReqGresIsForEachNodeAndAllocGresForTheJob) {
  for (const auto& [gres, gpus] :
       std::vector<std::pair<std::string, std::uint64_t>>{{"gpu", 3},
                                                          {"gpu:2", 6},
                                                          {"PER_NODE:gpu:2", 6},
                                                          {"PER_NODE:gpu:v100:2", 6},
                                                          {"PER_JOB:gpu:4", 4},
                                                          {"PER_JOB:gpu:6,PER_NODE:gpu:2", 6},
                                                          {"gres/gpu=1", 3},
                                                          {"mic:2,gpu:k80:1", 3},
                                                          {"gpu:0", 0}}) {
    EXPECT_EQ(held_of("gres/gpu", "NNodes|ReqGRES", "3|" + gres), gpus) << gres;
  }
  EXPECT_EQ(held_of("gres/gpu", "NNodes|AllocGRES", "2|gpu:8"), 8U);
  EXPECT_EQ(held_of("gres/gpu", "NNodes|AllocGRES|ReqGRES", "2|7696487:8|PER_TASK:gpu:1"), 8U);
  EXPECT_EQ(held_of("gres/gpu", "AllocTRES|ReqGRES", "cpu=2,node=2|gpu:2"), 4U);
  EXPECT_THAT(one_job("ElapsedRaw|NCPUS|ReqGRES", "5|2|PER_TASK:gpu:1").notes,
              ElementsAre(HasSubstr("for each task or socket")));
}

TEST(SacctJob, ReadsDurationsAsPandasAndPythonWriteThem) {
  for (const std::string span : {"1-01:00:00", "25:00:00", "1 days 01:00:00", "1 day, 1:00:00",
                                 "1 days 01:00:00.000000000"}) {
    const TraceJob job =
        one_job("Elapsed|Timelimit|NCPUS", fmt::format("{0}|{0}|2.0", span)).jobs[0];
    EXPECT_EQ(job.run, 90000U) << span;
    EXPECT_EQ(job.limit, 90000U) << span;
  }
  EXPECT_EQ(one_job("ElapsedRaw|TimelimitRaw|NCPUS", "5.0|60.0|2").jobs[0].limit, 3600U);
}

TEST(SacctJob, ACountMayHaveAThousandsMarkUnlessThatCouldBeADecimalOne) {
  for (const std::string count : {"1,200", "1.200", "1 200", "1200,0"}) {
    EXPECT_EQ(one_job("ElapsedRaw|NCPUS", count + "|1").jobs[0].run, 1200U) << count;
  }
  EXPECT_THAT(trace_error("JobID|User|Submit|ElapsedRaw|NCPUS\n1|ann|1709251200|5|2.000"),
              HasSubstr("NCPUS '2.000' is not a whole number"));
}

TEST(SacctJob, StartAndEndStandInForAnElapsedThatCannotBeRead) {
  const Trace trace = one_job("Start|End|Elapsed|NCPUS", "1709251200|1709254800|0.041667|2");
  EXPECT_EQ(trace.jobs[0].run, 3600U);
  EXPECT_THAT(trace.notes, ElementsAre(HasSubstr("from Start to End (first: line 2)")));
}

TEST(SacctJob, AnIdThatPandasMadeAFloatIsNoStep) {
  const Trace trace = trace_of(
      "JobID,User,Submit,ElapsedRaw,NCPUS\n1001.0,ann,1709251200,5,2\n1001.0,,1709251200,5,2\n"
      "1001.1,,1709251200,5,2\n1.2E+07,ann,1709251200,5,2\n1.003,ann,1709251200,5,2\n");
  EXPECT_THAT(job_ids(trace), ElementsAre("1001"));
  EXPECT_EQ(trace.steps, 2U);
  EXPECT_THAT(skip_counts(trace), ElementsAre(Pair("unreadable", 2)));
}

TEST(SacctJob, TheSubmitLineTellsWhatNoColumnDoes) {
  const auto submitted = [](const std::string& line) {
    return one_job("ElapsedRaw|NCPUS|SubmitLine", "5|2|" + line).jobs[0];
  };
  const TraceJob job = submitted("sbatch -p a,b --exclusive --array=1-9%3 --nice=5 run.sh");
  EXPECT_TRUE(job.exclusive && job.several_partitions && job.nice && !job.interactive);
  EXPECT_EQ(job.throttle, 3);
  EXPECT_FALSE(submitted("sbatch -N 1 run.sh --exclusive").exclusive);
  EXPECT_FALSE(submitted("sbatch --wrap srun --exclusive x").exclusive);
  EXPECT_TRUE(submitted("/usr/bin/srun --pty bash").interactive);
}

TEST(SacctJob, ARunningJobIsKeptApartUnlessALaterExportShowsItsEnd) {
  const Trace trace = trace_of(
      "JobID|User|Submit|ElapsedRaw|NCPUS|State\n1|ann|1709251200|5|1|RUNNING\n"
      "2|ann|1709251200|5|1|RUNNING\n1|ann|1709251200|9|1|COMPLETED\n2|ann|1709251200|9|1|"
      "RUNNING\n");
  ASSERT_EQ(trace.running.size(), 1U);
  EXPECT_EQ(trace.running[0].id, "2");
  EXPECT_EQ(trace.running[0].run, 9U);
  EXPECT_THAT(skip_counts(trace), ElementsAre(Pair("still running", 1)));
}

}  // namespace
TEST(SubmitLine, IsReducedToWhatAReplayTakesFromIt) {
  EXPECT_EQ(reduce_submit_line(
                "/opt/x/sbatch --export=K=secret -pa,b --nice=5 -a 1-9%3 --exclusive s.sh"),
            "sbatch --exclusive --nice --partition=*,* --array=*%3");
  EXPECT_EQ(reduce_submit_line("srun secret --exclusive"), "srun");
  EXPECT_EQ(reduce_submit_line("sbatch -t5 job.sh --exclusive -p a,b"), "sbatch");
  EXPECT_EQ(reduce_submit_line("sbatch --hold job.sh --exclusive"), "sbatch");
  EXPECT_EQ(reduce_submit_line("secret"), "");
  const std::string all = "sbatch --exclusive --nice --partition=*,* --array=*%3";
  EXPECT_EQ(reduce_submit_line(all), all);
}

TEST(SacctState, AJobThatAnotherClusterOfTheFederationRanIsLeftOut) {
  const Trace trace =
      read_trace(bytes_of("JobID|User|Submit|ElapsedRaw|NCPUS|State\n"
                          "1|ann|1700000000|9|1|REVOKED\n2|ann|1700000000|9|1|COMPLETED\n"))
          .value();
  EXPECT_EQ(trace.jobs.size(), 1);
  EXPECT_EQ(trace.skipped.total(), 1);
}

}  // namespace priority
