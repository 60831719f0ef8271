// SPDX-License-Identifier: GPL-2.0-or-later
#include <gmock/gmock.h>

#include <random>

#include "io/trace/traces.h"

namespace priority {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

const std::string kTextHeader = "JobID|Submit|ElapsedRaw|NCPUS|JobName|User|Account|Partition|";

std::string text_row(int id, const std::string& rest) {
  return std::to_string(id) + "|1709251200|5|1|" + rest + "\n";
}

std::string owner_of(const Trace& trace, std::size_t at) {
  const TraceJob& job = trace.jobs.at(at);
  return trace.users[job.user] + " " + trace.accounts[job.account] + " " +
         trace.partitions[job.partition];
}

TEST(SacctRows, AConstraintIsTheLikelierHolderOfTheDelimiterAndTheRowIsNamed) {
  const Trace trace =
      trace_of(kTextHeader + "Constraints\n" + text_row(1, "align|ann|bio|cpu|intel|amd"));
  EXPECT_EQ(owner_of(trace, 0), "ann bio cpu");
  EXPECT_EQ(trace.constraints[trace.jobs[0].constraints], "intel|amd");
  EXPECT_THAT(trace.notes, ElementsAre(HasSubstr("(first: line 2: User 'ann', not 'bio')")));
}

TEST(SacctRows, NamesThatClearRowsShowSettleADoubtfulOne) {
  const Trace trace = trace_of(kTextHeader + "Constraints\n" + text_row(1, "a|b|ann|bio|cpu|ib") +
                               text_row(2, "x|ann|bio|cpu|"));
  EXPECT_EQ(owner_of(trace, 0), "ann bio cpu");
  EXPECT_THAT(trace.notes, ElementsAre(HasSubstr("1 row: can be read in two ways")));
}

TEST(SacctRows, ARowThatNothingSettlesIsLeftOutAndCounted) {
  const Trace trace = trace_of(kTextHeader + "Comment\n" + text_row(1, "x|cy|law|gpu|") +
                               text_row(2, "a|b|ann|bio|cpu|c"));
  ASSERT_THAT(skip_counts(trace), ElementsAre(Pair("can be read in two ways", 1)));
  EXPECT_EQ(trace.skipped.entries[0].first, "line 3: User 'b' or 'ann'");
}

TEST(SacctRows, AnEmptyLastColumnIsNotTakenForPadding) {
  EXPECT_EQ(owner_of(trace_of(kTextHeader + "Constraints\n" + text_row(1, "a|b|ann|bio|cpu|")), 0),
            "ann bio cpu");
  EXPECT_EQ(owner_of(trace_of(kTextHeader + "Constraints|\n" + text_row(1, "a|ann|bio|cpu||")), 0),
            "ann bio cpu");
}

TEST(SacctRows, DelimitersInAnyFreeTextNeverMoveAValueInSilence) {
  std::mt19937 random(1);
  const auto pieces = [&](const std::string& first) {
    std::string text = first;
    for (auto more = random() % 4; more > 1; --more) text += "|p" + std::to_string(random() % 9);
    return text;
  };
  std::string text =
      "Account|AdminComment|Cluster|Comment|Constraints|Elapsed|JobID|JobName|NCPUS|Partition|"
      "Submit|SubmitLine|Timelimit|User|WorkDir\n";
  for (int id = 1; id <= 300; ++id) {
    text += "bio|" + pieces("") + "|c|" + pieces("note") + "|" + pieces("ib") + "|00:01:00|" +
            std::to_string(id) + "|" + pieces("n") + "|2|cpu|1709251200|" + pieces("sbatch x") +
            "|01:00:00|ann|" + pieces("/w") + "\n";
  }
  const Trace trace = trace_of(text);
  EXPECT_EQ(trace.jobs.size(), 300U);
  for (std::size_t at = 0; at < trace.jobs.size(); ++at)
    EXPECT_EQ(owner_of(trace, at), "ann bio cpu");
}

TEST(SacctRows, TwoColumnsOfOneRowMayHoldTheDelimiter) {
  const Trace trace = trace_of(
      "Account|Constraints|Elapsed|JobID|NCPUS|Submit|SubmitLine|Timelimit|User\n"
      "bio|intel|amd|01:00:00|1|2|1709251200|sbatch -C intel|amd run.sh|02:00:00|ann\n");
  EXPECT_EQ(owner_of(trace, 0), "ann bio ");
  EXPECT_EQ(trace.jobs[0].limit, 7200U);
  EXPECT_THAT(trace.notes, IsEmpty());
}

TEST(SacctRows, AConstraintAndACommandLineMayStandSideBySide) {
  const Trace trace =
      trace_of(kTextHeader + "State|Constraints|Flags|SubmitLine\n" +
               text_row(1, "n|ann|bio|cpu|FAILED|a|b||sbatch -C a|b --exclusive --wrap x\ny | z"));
  EXPECT_EQ(trace.constraints[trace.jobs.at(0).constraints], "a|b");
  EXPECT_TRUE(trace.jobs[0].exclusive);
  EXPECT_EQ(trace.skipped.total(), 0U);
}

TEST(SacctRows, JoinedExportsMayHaveDifferentColumns) {
  const Trace trace = trace_of(
      "JobID|User|Account|Submit|ElapsedRaw|NCPUS\n1|ann|bio|1709251200|5|1\n"
      "JobID|Account|User|Submit|ElapsedRaw|NCPUS\n2|bio|ann|1709251200|5|1\n");
  EXPECT_EQ(owner_of(trace, 1), "ann bio ");
  EXPECT_EQ(trace.skipped.total(), 0U);
}

TEST(SacctRows, RowsAboveTheHeaderAreRead) {
  EXPECT_THAT(job_ids(trace_of(sacct_row("1") + sacct_row("2") + kSacctHeader)),
              ElementsAre("1", "2"));
}

TEST(SacctRows, EachCauseOfSkippingHasItsCountAndFirstLine) {
  const Trace trace = trace_of(kSacctHeader + sacct_row("1") + sacct_row("1.batch") +
                               "2|ann|bio\n3|ann\n4|ann|bio\n" + sacct_row("1"));
  ASSERT_THAT(skip_counts(trace), ElementsAre(Pair("repeated record", 1), Pair("unreadable", 3)));
  EXPECT_EQ(trace.skipped.entries[0].first, "line 4: it has 3 values for 10 columns");
  EXPECT_EQ(trace.skipped.entries[1].first, "line 7: job '1'");
  EXPECT_EQ(trace.first_step_line, 3U);
  EXPECT_EQ(trace.jobs[0].line, 2U);
}

TEST(SacctRows, ColumnsRenamesAHeaderInTheFilesOwnWords) {
  const TraceOptions options{"JobID,User,Account,Submit,ElapsedRaw,NCPUS", "", ""};
  for (const std::string text :
       {"job_id,user,account,submit_time,seconds,processors\n1,ann,bio,1709251200,5,4\n",
        "Our jobs\nid;who;group;when;seconds;n\n1;ann;bio;1709251200;5;4\n",
        ",id,who,group,when,seconds,n\n0,1,ann,bio,1709251200,5,4\n",
        "JobID,User,Group,Submit,ElapsedRaw,NCPUS\n1,ann,bio,1709251200,5,4\n"}) {
    const Trace trace = trace_of(text, options);
    EXPECT_THAT(job_ids(trace), ElementsAre("1")) << text;
    EXPECT_EQ(owner_of(trace, 0), "ann bio ") << text;
    EXPECT_EQ(trace.skipped.total(), 0U) << text;
  }
}

TEST(SacctRows, OneDateShowsForTheWholeFileWhetherDaysComeFirst) {
  const std::string start = "JobID,User,Submit,ElapsedRaw,NCPUS\n1,ann,3/4/2024 10:00,5,1\n";
  const auto local = [](const std::string& time) {
    return trace_of("JobID,User,Submit,ElapsedRaw,NCPUS\n1,ann," + time + ",5,1").jobs[0].submit;
  };
  EXPECT_EQ(trace_of(start + "2,ann,12/25/24 1:00 PM,5,1").jobs[0].submit,
            local("2024-03-04T10:00"));
  EXPECT_EQ(trace_of(start + "2,ann,25/12/2024 13:00,5,1").jobs[0].submit,
            local("2024-04-03T10:00"));
  EXPECT_EQ(local("12/25/24 1:00 PM"), local("2024-12-25T13:00:00"));
  EXPECT_THAT(trace_error(start), HasSubstr("whether the day or the month comes first"));
}

}  // namespace
}  // namespace priority
