// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/test_admin.h"
#include "io/trace/trace_file.h"
#include "priority/calendar.h"

namespace priority {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class UsageChanges : public testing::Test, protected TestAdmin {
 protected:
  UsageChanges() { site.policy_file("[ledger gpu]\ncharge = gpus"); }

  // A job that ended `ago` seconds before noon, and so before the plugin's first start.
  PastJob old_job(std::uint32_t id, const std::string& user, std::uint64_t cpus, Time ago) {
    PastJob job{id,
                site.id(user),
                kNoon - ago - 100,
                kNoon - ago,
                100,
                {},
                {cpus, 0, 0, 1, cpus, 0, 0, 0, 1}};
    job.details.submit = job.start;
    job.details.user = user;
    job.details.account = "physics";
    job.details.partition = "main";
    job.details.qos = "normal";
    return job;
  }

  void start_with(const std::string& user, double raw) {
    step({}, {{{{Holder::kAssociation, site.id(user)}, {raw}}}});
  }

  void give_trace(const std::string& more_columns, const std::vector<std::string>& rows) {
    std::string text =
        "JobID|User|Account|Partition|QOS|Submit|Start|ElapsedRaw|" + more_columns + "\n";
    for (const std::string& row : rows) text += row + "\n";
    TraceOptions options;
    options.as_recorded = true;
    options.own_cluster = "lab";
    trace = read_trace(bytes_of(text), options).value();
  }
  static std::string row(const std::string& id, Time start, const std::string& rest) {
    const std::string time = std::to_string(start);
    return id + "|ann|physics|main|normal|" + time + "|" + time + "|100|" + rest;
  }
};

TEST_F(UsageChanges, ACreditIsSpreadByUsageAndNamesTheLedgersThatItLeavesAlone) {
  step();
  run_for(1, "ann", 30, kHour);
  run_for(2, "bob", 10, kHour);
  EXPECT_THAT(adjust({"science", "", "", "", -20}).value().warnings,
              ElementsAre(HasSubstr("the ledger gpu")));
  EXPECT_THAT((std::array{held("ann"), held("bob")}), ElementsAre(15 * kHour, 5 * kHour));
  EXPECT_THAT(adjust({"physics", "bob", "", "", -99}).value().warnings,
              Contains(HasSubstr("only 5 hours")));
  EXPECT_EQ(held("bob"), 0);
}

TEST_F(UsageChanges, NameWhatIsWrong) {
  step();
  EXPECT_THAT(adjust({"fysics", "", "", "", 1}).error(), HasSubstr("did you mean 'physics'"));
  EXPECT_THAT(adjust({"arts", "ann", "", "", 1}).error(), HasSubstr("has no user 'ann'"));
  EXPECT_THAT(adjust({"arts", "", "cpu", "", 1}).error(), HasSubstr("it has gpu"));
  EXPECT_THAT(adjust({"arts", "", "", "", -1}).error(), HasSubstr("no usage there"));
  run_for(1, "ann", 1, 10);
  for (const std::string id : {"0", "4294967297", "2", "1_1", "1+0"}) {
    EXPECT_THAT(refund({id}).error(), HasSubstr("no such job")) << id;
  }
  EXPECT_THAT(refund({"1;ls"}).error(), HasSubstr("not a job id"));
  step({run(2, "ann", 1, environment.time, false)});
  EXPECT_THAT(refund({"2"}).error(), HasSubstr("still running"));
  EXPECT_EQ(held("ann"), 10);
}

TEST_F(UsageChanges, AnIdMeansTheLatestJobThatHadIt) {
  step();
  run_for(1, "ann", 1, 10);
  environment.pass(100);
  const Time wrapped = environment.time;
  run_for(1, "ann", 10, 10);
  refund({"1"}).value();
  EXPECT_EQ(held("ann"), 10);
  EXPECT_THAT(refund({"1"}).error(), HasSubstr("already refunded"));
  refund({"1"}, wrapped).value();
  EXPECT_EQ(held("ann"), 0);
}

TEST_F(UsageChanges, ALaterJobThatNeverRanHidesAnEarlierOneOfItsId) {
  step();
  run_for(1, "ann", 1, 10);
  PastJob cancelled = old_job(1, "bob", 0, -500);
  cancelled.start = 0;
  records.emplace().jobs = {cancelled};
  EXPECT_THAT(refund({"1"}).error(), HasSubstr("has no run"));
}

TEST_F(UsageChanges, ATaskIsRefundedOnceUnderAnySpellingAndAnArrayStandsForAll) {
  step();
  environment.pass(10);
  std::vector<Sighting> tasks;
  for (std::uint32_t task = 1; task <= 3; ++task) {
    RunDetails& details =
        tasks.emplace_back(run(task == 3 ? 7 : 7 + task, "ann", task, kNoon)).details;
    details.array_id = 7;
    details.index = task;
  }
  step(tasks);
  refund({"7_1", "8", "007_01"}).value();
  EXPECT_EQ(held("ann"), 50);
  EXPECT_THAT(refund({"8"}).error(), HasSubstr("7_1 was already refunded"));
  refund({"7"}).value();
  EXPECT_EQ(held("ann"), 0);
}

TEST_F(UsageChanges, AUserWhoIsRemovedAndAddedBetweenTwoLooksIsRefundedFromTheAccount) {
  step();
  run_for(1, "ann", 1, 10);
  step({}, {{{{Holder::kAssociation, site.id("ann")}, {}}},
            {{{Holder::kAssociation, site.id("physics")}, {10}}}});
  run_for(2, "ann", 1, 5);
  refund({"1"}).value();
  EXPECT_THAT((std::array{held("ann"), held("physics")}), ElementsAre(5, 0));
}

TEST_F(UsageChanges, AChangeIsRefusedIfUsageWasClearedMeanwhile) {
  step();
  run_for(1, "ann", 1, 10);
  const auto refused = change([](UsageBooks& books) { return refund_jobs(books, {"1"}, {}); },
                              [&] { clear("ann"); });
  EXPECT_THAT(refused.error(), HasSubstr("run the command again"));
  EXPECT_TRUE(saved().log.empty());
}

TEST_F(UsageChanges, AChangeThatCannotBeSavedIsNotMade) {
  step();
  const auto refused = change(
      [](UsageBooks& books) {
        return adjust_usage(books, {"physics", "ann", "", "", 1});
      },
      [&] {
        store->start_over();
        std::filesystem::create_directory(environment.path("priority_custom_state.new"));
      });
  EXPECT_THAT(refused.error(), HasSubstr("cannot save"));
  std::filesystem::remove(environment.path("priority_custom_state.new"));
  step();
  EXPECT_EQ(held("ann"), 0);
  EXPECT_TRUE(saved().log.empty());
}

TEST_F(UsageChanges, ARebuildRepricesTheRunsThatEndWhileTheAdminIsAsked) {
  step();
  step({run(1, "ann", 1, kNoon, false)});
  site.cluster.partitions[0].billing_weights = {5};
  change([](UsageBooks& books) { return rebuild_usage(books, {}); },
         [&] {
           environment.pass(100);
           step({run(1, "ann", 1, kNoon)});
         })
      .value();
  EXPECT_EQ(held("ann"), 500);
  refund({"1"}).value();
  EXPECT_EQ(held("ann"), 0);
}

TEST_F(UsageChanges, ARebuildFillsANewLedgerAndItsPeriodBefore) {
  const TimeZone zone("UTC");
  step();
  run_for(1, "ann", 2, 13 * kHour);
  site.policy_file("[ledger day]\nhalf_life = none\nreset = daily");
  rebuild({"day"}).value();
  EXPECT_THAT((std::array{held("ann", "day"), held("ann", "day", true)}),
              ElementsAre(2 * kHour, 24 * kHour));
  refund({"1"}).value();
  EXPECT_THAT((std::array{held("ann", "day"), held("ann", "day", true)}), ElementsAre(0, 0));
}

TEST_F(UsageChanges, AChargeWithNoValueIsAProblemUntilARebuildPricesIt) {
  site.policy_file("[ledger l]\ncharge = sqrt(1 - cpus)");
  step();
  run_for(1, "ann", 2, 10);
  rebuild().value();
  EXPECT_THAT(keeper->problems(), ElementsAre(HasSubstr("no value for 1 run, first for job 1")));
  site.policy_file("[ledger l]\ncharge = cpus");
  step();
  EXPECT_EQ(keeper->problems().size(), 1);
  rebuild().value();
  EXPECT_TRUE(keeper->problems().empty());
  EXPECT_EQ(held("ann", "l"), 20);
}

TEST_F(UsageChanges, AJobWithNoReceiptTakesNoMoreThanTheOpeningBalance) {
  records.emplace().jobs = {old_job(1, "ann", 10, 50), old_job(2, "ann", 3, 50)};
  start_with("ann", 1200);
  run_for(3, "ann", 1, 77);
  adjust({"physics", "ann", "", "", 1}).value();
  refund({"2"}).value();
  EXPECT_EQ(held("ann"), 900 + 77 + kHour);
  refund({"1"}).value();
  EXPECT_EQ(held("ann"), 77 + kHour);
  EXPECT_THAT(refund({"1"}).error(), HasSubstr("already refunded"));
  rebuild().value();
  EXPECT_TRUE(moved.empty());
}

TEST_F(UsageChanges, ARebuildFetchesTheJobsFromBeforeThePluginOnce) {
  records.emplace().jobs = {old_job(1, "ann", 10, 3 * kDay)};
  start_with("ann", 1005);
  site.cluster.partitions[0].billing_weights = {2};
  rebuild().value();
  EXPECT_THAT((std::array{held("ann"), held("ann", "gpu")}), ElementsAre(2005, 100));
  rebuild({"", false, true}).value();
  EXPECT_TRUE(moved.empty());
  records->jobs.clear();
  refund({"1"}).value();
  EXPECT_THAT((std::array{held("ann"), held("ann", "gpu")}), ElementsAre(5, 0));
}

TEST_F(UsageChanges, ARowCountsOnlyIfSlurmdbdConfirmsItOrHasPurgedItsTime) {
  records.emplace().jobs = {old_job(1, "ann", 10, 50)};
  records->purged_before = kNoon - kDay;
  step();
  give_trace("NCPUS|Cluster",
             {row("1", kNoon - 150, "1|lab"), row("2", kNoon - 150, "64|lab"),
              row("3", kNoon - 2 * kDay, "7|lab"), row("4", kNoon - 2 * kDay, "9|far")});
  EXPECT_THAT(rebuild().value().warnings,
              Contains(HasSubstr("1 row left out, since slurmdbd has no")));
  EXPECT_EQ(held("ann"), 1000 + 700);
}

TEST_F(UsageChanges, AThinTraceIsRefusedForALedgerThatNeedsMore) {
  site.policy_file("[ledger paid]\ncharge = reservation == ''");
  step();
  give_trace("NCPUS", {row("1", kNoon - 150, "1")});
  EXPECT_THAT(rebuild({"paid"}).error(), HasSubstr("refused for the ledger paid"));
  EXPECT_THAT(rebuild().value().warnings, Contains(HasSubstr("refused for the ledger paid")));
  trace.reset();
  rebuild().value();
  EXPECT_THAT((std::array{held("ann"), held("ann", "paid")}), ElementsAre(100, 0));
}

TEST_F(UsageChanges, ATraceFromAnotherTimeZoneIsRefused) {
  step();
  run_for(1, "ann", 1, 100);
  give_trace("NCPUS", {row("1", kNoon - 2 * kHour, "1")});
  EXPECT_THAT(rebuild().error(), HasSubstr("another time zone"));
  EXPECT_THAT(refund({"1"}).error(), HasSubstr("another time zone"));
}

}  // namespace
}  // namespace priority
