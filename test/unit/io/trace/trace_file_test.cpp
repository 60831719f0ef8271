// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/trace_file.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <ctime>

#include "io/gzipped.h"
#include "io/trace/times.h"
#include "io/trace/traces.h"

namespace priority {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

TEST(Sacct, EveryWayToSaveItReadsTheSame) {
  const std::string clean = kSacctHeader + sacct_row("7");
  std::string wide = "\xff\xfe";
  for (const char c : clean) wide += {c, '\0'};
  for (const std::string& text :
       {clean, replacing(clean, '|', "|#"), replacing(clean, '|', "\t"), replacing(clean, '|', ";"),
        replacing(clean, '|', ","), replacing(clean, '|', " | "), replacing(clean, '\n', "|\n"),
        replacing(clean, '\n', "\r\n"), replacing(clean, '\n', "\r"),
        replacing(clean, '\n', "\n\n"), "\xef\xbb\xbf" + clean, "Jobs by user, account\n\n" + clean,
        clean + kSacctHeader, wide, clean.substr(0, clean.size() - 1), gzipped(clean),
        gzipped(kSacctHeader) + gzipped(sacct_row("7")),
        std::string("\"ncpus\",\"user\",\"job id\",\"start\",\"submit\",\"elapsed\",\"timelimit\"\n"
                    "\"4\",\"ann\",\"7\",\"2024-03-01 01:01+01:00\",\"2024-03-01T00:00:00Z\","
                    "\"01:40\",\"60\"\n")}) {
    SCOPED_TRACE(text);
    const Trace trace = trace_of(text);
    ASSERT_THAT(job_ids(trace), ElementsAre("7"));
    const TraceJob& job = trace.jobs[0];
    EXPECT_EQ(job.submit, kMarch2024);
    EXPECT_EQ(job.start, kMarch2024 + 60);
    EXPECT_EQ(job.run, 100);
    EXPECT_EQ(job.limit, 3600);
    EXPECT_EQ(trace.users[job.user], "ann");
    EXPECT_EQ(trace.resources[job.allocated][kCpu], 4);
    EXPECT_EQ(trace.skipped.total(), 0);
  }
}

TEST(Sacct, TakesColumnsWhereThereIsNoHeader) {
  TraceOptions options;
  EXPECT_THAT(trace_error(sacct_row("7")), HasSubstr("--columns"));
  options.columns = "jobid%20,user,account,submit,start,end,timelimit,ncpus,state,jobname";
  for (const char* delimiter : {"|", "|#", "\t", ","}) {
    const std::string text = replacing(sacct_row("7") + sacct_row("8"), '|', delimiter);
    EXPECT_THAT(job_ids(trace_of(text, options)), ElementsAre("7", "8")) << delimiter;
  }
}

TEST(Sacct, MendsWhatUsersTyped) {
  const Trace last = trace_of(kSacctHeader + sacct_row("1", "a|b") + sacct_row("2", "a\nb\nc") +
                              sacct_row("3", "\"open"));
  EXPECT_THAT(job_ids(last), ElementsAre("1", "2", "3"));
  EXPECT_EQ(last.skipped.total(), 0);
  const Trace middle = trace_of(
      "JobID|JobName|User|Submit|ElapsedRaw|NCPUS\n"
      "1|a\n\nb|ann|1709251200|5|1\n"
      "2|a|b|c|ann|1709251200|5|1\n");
  EXPECT_THAT(job_ids(middle), ElementsAre("1", "2"));
  EXPECT_THAT(middle.users, ElementsAre("", "ann"));
}

TEST(Sacct, ExpandsArraysAndLeavesOutSteps) {
  const Trace trace = trace_of(kSacctHeader + sacct_row("9_10") + sacct_row("9_[1-5:2,8%2]") +
                               sacct_row("9_1.batch") + sacct_row("10+1") + sacct_row("10+1.0"));
  EXPECT_THAT(job_ids(trace), ElementsAre("9_1", "9_3", "9_5", "9_8", "9_10", "10+1"));
  EXPECT_EQ(trace.steps, 2);
}

TEST(Sacct, CountsEachSkippedJobByReason) {
  const Trace trace = trace_of(kSacctHeader + sacct_row("1") + sacct_row("1") +
                               "2_[1-4]|ann|bio|1709251200|Unknown|Unknown|10|4|PENDING|x\n"
                               "3|ann|bio|1709251200|1709251260|1709251260|10|4|CANCELLED by 0|x\n"
                               "4|ann|bio|1709251200|1709251260|Unknown|10|4|RUNNING|x\n"
                               "5|ann|bio|1709251200|1709251260|1709251360|10|0|FAILED|x\n"
                               "6|ann|bio|yesterday|1709251260|1709251360|10|4|FAILED|x\n"
                               "7|ann|bio|17092");
  EXPECT_THAT(skip_counts(trace),
              ElementsAre(Pair("never started", 5), Pair("no CPUs", 1), Pair("repeated record", 1),
                          Pair("still running", 1), Pair("unreadable", 2)));
}

TEST(Sacct, ReadsResourcesInOldAndNewSpellings) {
  const auto held = [](const std::string& columns, const std::string& values,
                       char separator = '|') {
    const Trace trace = trace_of(
        replacing("JobID|User|Submit|ElapsedRaw|" + columns + "\n1|ann|1709251200|5|" + values, '|',
                  {separator}));
    const auto& counts = trace.resources[trace.jobs[0].allocated];
    const auto gpu = find_tres(trace.tres, "gres/gpu");
    return std::vector{counts[kCpu], counts[kMemory], counts[kNode], gpu ? counts[*gpu] : 0};
  };
  EXPECT_THAT(held("AllocTRES", "billing=9,cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=1.50G,node=2"),
              ElementsAre(8, 1536, 2, 2));
  EXPECT_THAT(held("AllocTRES", "cpu=8,gres/gpu:a100=2,gres/gpu:v100=1"), ElementsAre(8, 0, 0, 3));
  EXPECT_THAT(held("ReqTRES|AllocTRES|State", "cpu=1,node=1|cpu=2,mem=1G,node=1|FAILED", ','),
              ElementsAre(2, 1024, 1, 0));
  EXPECT_THAT(held("NCPUS|NNodes|ReqMem|ReqGRES", "8|2|100Mc|gpu:2"), ElementsAre(8, 800, 2, 4));
  EXPECT_THAT(held("NCPUS|NNodes|ReqMem", "2K|2|1Gn"), ElementsAre(2048, 2048, 2, 0));
}

TEST(Sacct, NamesWhatIsWrong) {
  EXPECT_THAT(trace_error("JobID|User|Start|End\n"), HasSubstr("columns Submit, NCPUS"));
  EXPECT_THAT(trace_error("JobID|User|Start|End\n"), HasSubstr(kSacctCommand));
  EXPECT_THAT(trace_error(""), HasSubstr("it is empty"));
  EXPECT_THAT(trace_error("JobID  User\n------ ----\n"), HasSubstr("--parsable2"));
  EXPECT_THAT(trace_error("JobID|User|Submit|ElapsedRaw|NCPUS\n1|ann|01/02/2024 10:00|5|1"),
              HasSubstr("line 2: Submit '01/02/2024 10:00' is not a time"));
  const std::string packed = gzipped(kSacctHeader + sacct_row("1"));
  EXPECT_THAT(trace_error(packed.substr(0, packed.size() - 4)), HasSubstr("cut short"));
  EXPECT_THAT(trace_error(kSacctHeader + sacct_row("1_[0-4000000000]")),
              HasSubstr("over 20000000 jobs"));
  EXPECT_THAT(trace_error(gzipped(std::string(5 << 20, 'x'))), HasSubstr("line 1 is over 4 MiB"));
}

TEST(TraceFile, NamesSlurmsOtherFormatsAndTheCommandToRun) {
  for (const auto& [text, format] : std::vector<std::pair<std::string, std::string>>{
           {"{\n  \"jobs\": [{\"job_id\": 1, \"user\": \"ann\"}]}", "sacct --json"},
           {"{\"jobs\":\"" + std::string(5 << 20, 'x'), "sacct --json"},
           {"%YAML 1.1\n---\njobs: []", "sacct --yaml"},
           {"JobId=1 JobName=x\n   UserId=ann(1)", "scontrol show job"},
           {"Cluster - 'c'\n", "--shares"}}) {
    EXPECT_THAT(trace_error(text), HasSubstr(format));
    EXPECT_THAT(trace_error(text), HasSubstr(kSacctCommand));
  }
}

TEST(TraceFile, ARefusalNamesItsLimit) {
  EXPECT_THAT(trace_error("JobID|User|Submit|Elapsed|NCPUS" + std::string(16384, '|') + "x"),
              HasSubstr("line 1 is over the limit of 16384 columns"));
  // The rows are counted ahead, before the later ones turn out to be unreadable.
  std::string many = kSacctHeader;
  for (int id = 1; id <= 101; ++id) many += id <= 11 ? sacct_row(std::to_string(id)) : "12|x\n";
  EXPECT_THAT(trace_error(many, {"", "", "", 100}), HasSubstr("over 100 jobs"));
}

TEST(Sacct, ChoosesOneCluster) {
  const std::string text =
      "JobID|Cluster|Account|User|Submit|ElapsedRaw|NCPUS\n"
      "1|a|bio|ann|1709251200|5|1\n2|b|bio|ann|1709251200|5|1\n";
  EXPECT_THAT(trace_of(text).notes, ElementsAre(HasSubstr("--cluster")));
  EXPECT_THAT(job_ids(trace_of(text, {"", "", "B"})), ElementsAre("2"));
}

TEST(Sacct, TimesAreLocal) {
  const char* zone = std::getenv("TZ");
  const std::string before = zone == nullptr ? "" : zone;
  setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  tzset();
  TimeParser times;
  EXPECT_EQ(times.parse("2024-03-01T01:00:00"), kMarch2024);
  EXPECT_EQ(times.parse("01.03.2024 01:00"), kMarch2024);
  EXPECT_EQ(times.parse("2024-03-31T03:00:00"), kMarch2024 + 30 * kDay + 3600);
  EXPECT_EQ(times.parse("2024-10-27T03:00:00"), kMarch2024 + 240 * kDay + 7200);
  EXPECT_EQ(times.parse("2024-10-27T02:00:00"), kMarch2024 + 240 * kDay);  // the first of the two
  EXPECT_EQ(times.parse("2024-02-30T00:00:00"), std::nullopt);
  zone == nullptr ? unsetenv("TZ") : setenv("TZ", before.c_str(), 1);
  tzset();
}

TEST(Swf, ReadsTheFieldsAndTheHeader) {
  const Trace trace = trace_of(
      "; Note: user, start and end are anonymous\n; UnixStartTime: 1709251200\n; MaxProcs: 64\n"
      "2 50 -1 30 4 -1 -1 -1 -1 -1 1 -1 -1 -1 -1 -1 -1 -1\n"
      "1 10 5 30.0 6 2.5 -1 8 60 2048 1 3 4 -1 -1 -1 -1 -1\n"
      "3 60 5 -1 4 -1 -1 4 60 -1 0 3 4 -1 -1 -1 -1 -1\n"
      "4 60 5 0 4 -1 -1 4 60 -1 5 3 4 -1 -1 -1 -1 -1\n"
      "5 60 5 9 -1 -1 -1 -1 60 -1 1 3 4 -1 -1 -1 -1 -1\n"
      "6 60 5\n");
  EXPECT_EQ(trace.cpus, 64);
  ASSERT_THAT(job_ids(trace), ElementsAre("1", "2"));
  const TraceJob& job = trace.jobs[0];
  EXPECT_EQ(job.submit, kMarch2024 + 10);
  EXPECT_EQ(job.start, kMarch2024 + 15);
  EXPECT_EQ(trace.resources[job.allocated][kCpu], 8);
  EXPECT_EQ(trace.resources[job.allocated][kMemory], 16);
  EXPECT_EQ(trace.users[job.user], "user3");
  EXPECT_EQ(trace.accounts[job.account], "group4");
  EXPECT_EQ(trace.resources[trace.jobs[1].allocated][kCpu], 4);
  EXPECT_THAT(skip_counts(trace), ElementsAre(Pair("never started", 1), Pair("no CPUs", 1),
                                              Pair("no run time", 1), Pair("unreadable", 1)));
}

}  // namespace
}  // namespace priority
