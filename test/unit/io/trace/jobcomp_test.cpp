// SPDX-License-Identifier: GPL-2.0-or-later
#include <gmock/gmock.h>

#include "io/trace/traces.h"

namespace priority {
namespace {

using testing::ElementsAre;
using testing::Pair;

std::string jobcomp_line(const std::string& name, const std::string& ids = "") {
  return "JobId=7 UserId=ann(1001) GroupId=users(100) Name=" + name +
         " JobState=COMPLETED Partition=main TimeLimit=60 StartTime=2024-03-01T00:05:00Z "
         "EndTime=2024-03-01T01:00:00Z NodeList=n1 NodeCnt=1 ProcCnt=2 WorkDir=/w/my QOS=x "
         "ReservationName= Tres=cpu=2,mem=2G,node=1 Account=unknown QOS=normal WcKey=unknown "
         "Cluster=unknown SubmitTime=2024-03-01T00:00:00Z EligibleTime=2024-03-01T00:01:00Z " +
         ids + "DerivedExitCode=0:0 ExitCode=0:0 \n";
}

TEST(Jobcomp, ReadsARecordWhateverItsNameHolds) {
  for (const std::string name : {"fit", "", "my job Partition=x JobState=y", "two\nlines"}) {
    const Trace trace = trace_of(jobcomp_line(name));
    ASSERT_THAT(job_ids(trace), ElementsAre("7")) << name;
    const TraceJob& job = trace.jobs[0];
    EXPECT_EQ(job.eligible, kMarch2024 + 60);
    EXPECT_EQ(job.run, 3300U);
    EXPECT_EQ(job.limit, 3600U);
    EXPECT_EQ(trace.users[job.user], "ann");
    EXPECT_EQ(trace.accounts[job.account], "");
    EXPECT_EQ(trace.partitions[job.partition], "main");
    EXPECT_EQ(trace.qos[job.qos], "normal");
    EXPECT_EQ(trace.resources[job.allocated][kMemory], 2048U);
  }
}

TEST(Jobcomp, TakesARunThatIsLoggedAsPendingForARequeuedOne) {
  std::string line = jobcomp_line("a");
  line.replace(line.find("COMPLETED"), 9, "PENDING");
  const Trace trace = trace_of(line);
  EXPECT_EQ(trace.jobs.at(0).run, 3300U);
  EXPECT_EQ(trace.jobs.at(0).ending, TraceJob::Ending::kRequeued);
}

TEST(Jobcomp, NamesTasksAsSacctDoesAndCountsBrokenRecords) {
  const Trace trace =
      trace_of("Code=0:0 ExitCode=0:0\n" + jobcomp_line("a", "ArrayJobId=5 ArrayTaskId=2 ") +
               "JobId=8 UserId=ann(1001) Gro\n" + jobcomp_line("a", "HetJobId=6 HetJobOffset=1 "));
  EXPECT_THAT(job_ids(trace), ElementsAre("5_2", "6+1"));
  EXPECT_THAT(skip_counts(trace), ElementsAre(Pair("unreadable", 2)));
}

}  // namespace
}  // namespace priority
