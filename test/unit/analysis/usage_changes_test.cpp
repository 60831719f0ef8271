// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "analysis/usage/adjust.h"
#include "analysis/usage/rebuild.h"
#include "analysis/usage/refund.h"
#include "control/usage/book_delta.h"
#include "core/site.h"
#include "io/state/named_ledger_sections.h"
#include "io/trace/trace_file.h"

namespace priority {
namespace {

using testing::HasSubstr;

// The plugin's ledgers, and a trace of what they were charged. ann and bob are in physics.
class UsageChanges : public testing::Test {
 protected:
  void begin(Time half_life, const std::string& policy_file) {
    site.account("physics");
    site.user("ann", "physics");
    site.user("bob", "physics");
    site.settings.half_life = half_life;
    site.settings.parameters = "file=p";
    site.settings.policy_text = policy_file;
    context = site.context();
    main.configure(*context.policy);
    main.set_tree(*context.tree);
    pass_to(kNoon - 100 * kHour);
    reach = {now, 0, kNoon};
  }

  void pass_to(Time time, const std::vector<priority::Run>& runs = {}) {
    main.advance(runs, now = time);
    std::vector<DetailedRun> detailed;
    RunDetails details;
    details.partition = "main";
    detailed.reserve(runs.size());
    for (const auto& run : runs) detailed.push_back({run, details});
    named.advance(context, Holder::kAssociation, detailed, now);
  }

  void run_job(std::uint32_t id, const std::string& user, int cpus, Time start, Time end) {
    priority::Run run = ran(id, site.id(user), cpus, start, end);
    run.rate.qos = static_cast<std::uint32_t>(site.cluster.qos.size());
    pass_to(end, {run});
    records += fmt::format("{0}|{1}|physics|main|{2}|{2}|{3}|{4}|q\n", id, user, start, end, cpus);
  }

  [[nodiscard]] Trace trace() const {
    return read_trace(
               bytes_of("JobID|User|Account|Partition|Submit|Start|End|NCPUS|QOS\n" + records))
        .value();
  }

  // One job of ann's, with the billing that Slurm recorded.
  static Trace billed(std::uint32_t id, int cpus, Time start, Time end) {
    TraceOptions options;
    options.as_recorded = true;
    const std::string text = fmt::format(
        "JobID|User|Account|Partition|Submit|Start|End|AllocTRES\n"
        "{0}|ann|physics|main|{1}|{1}|{2}|billing={3},cpu={3}\n",
        id, start, end, cpus);
    return read_trace(bytes_of(text), options).value();
  }

  void set_cpu_weight(double weight) {
    site.cluster.partitions[0].billing_weights = {weight};
    context = site.context();
  }

  UsageBooks books() {
    SavedState saved;
    saved.ledger = main.state();
    StateEncoder::Ledgers all;
    list_named_ledgers(named, all, saved.sections);
    for (const auto& [name, book] : all) saved.named_ledgers[name] = book->state();
    saved.sections.push_back(usage_log_section(log));
    saved.sections.push_back(reach_section(reach));
    return {saved, context};
  }

  // As the plugin does, `later` seconds after the change was worked out.
  void make(const Result<UsageChange>& change, Time later = 0) {
    ASSERT_TRUE(change) << change.error();
    const UsageRequest request =
        decode_request(encode_request(request_for(books(), *change))).value();
    pass_to(now + later);
    const auto done = apply_request(request, main, named);
    ASSERT_TRUE(done) << done.error();
    log.push_back(request.entry);
  }

  double raw(const std::string& user) { return counter(main, site.id(user)); }
  double in_window(const std::string& user) {
    return main.usage(*context.tree).raw[context.tree->find(site.id(user))];
  }
  double in_ledger(const std::string& user, bool previous = false) {
    const auto& books = previous ? named.all()[0].previous : named.all()[0].books;
    double sum = 0;
    for (const auto& [partition, book] : books) sum += counter(book, site.id(user));
    return sum;
  }

  Site site;
  Context context;
  Ledger main;
  NamedLedgers named;
  UsageLog log;
  UsageReach reach;
  Time now = 0;
  std::string records;
};

TEST_F(UsageChanges, ACreditIsSpreadByUsageAndScalesTheWindow) {
  begin(0, "usage_window = 10h");
  run_job(1, "ann", 3, kNoon - 30 * kHour, kNoon - 29 * kHour);  // has left the window
  run_job(2, "ann", 3, kNoon - 3 * kHour, kNoon - 2 * kHour);
  run_job(3, "bob", 2, kNoon - kHour, kNoon);
  make(adjust_usage(books(), {"physics", "", "", "", -4}));
  EXPECT_NEAR(raw("ann"), 3 * kHour, 1e-6);
  EXPECT_NEAR(raw("bob"), kHour, 1e-6);
  EXPECT_NEAR(in_window("ann"), 1.5 * kHour, 0.01);
}

TEST_F(UsageChanges, ADebitDecaysFromWhenItWasWorkedOutAndLeavesTheWindowInItsTurn) {
  begin(kHour, "usage_window = 10h");
  make(adjust_usage(books(), {"physics", "ann", "", "", 8}), kHour);
  EXPECT_NEAR(raw("ann"), 4 * kHour, 1e-6);
  EXPECT_NEAR(in_window("ann"), 4 * kHour, 0.01);
  pass_to(now + 10 * kHour);
  EXPECT_EQ(in_window("ann"), 0);
}

TEST_F(UsageChanges, AreRefusedIfUsageWasClearedMeanwhile) {
  begin(0, "");
  run_job(1, "ann", 3, kNoon - kHour, kNoon);
  const UsageRequest request =
      request_for(books(), adjust_usage(books(), {"physics", "", "", "", -1}).value());
  main.overwrite({Holder::kAssociation, site.id("ann")}, {});
  EXPECT_THAT(apply_request(request, main, named).error(), HasSubstr("cleared"));
}

TEST_F(UsageChanges, NameWhatIsWrong) {
  begin(0, "");
  EXPECT_THAT(adjust_usage(books(), {"fysics", "", "", "", 1}).error(),
              HasSubstr("did you mean 'physics'"));
  EXPECT_THAT(adjust_usage(books(), {"physics", "cy", "", "", 1}).error(),
              HasSubstr("has no user 'cy'"));
  EXPECT_THAT(adjust_usage(books(), {"physics", "", "gpu", "", 1}).error(),
              HasSubstr("no ledger 'gpu'"));
  EXPECT_THAT(adjust_usage(books(), {"physics", "", "", "", kInfinity}).error(),
              HasSubstr("--hours"));
}

TEST_F(UsageChanges, ARefundTakesWhatIsLeftAfterDecayAndAResetAndOnlyOnce) {
  begin(kHour, "usage_window = 30h\n[ledger day]\nhalf_life = none\nreset = daily\n");
  const Time today = midnight(kNoon);
  run_job(1, "ann", 4, today - kHour, today + 2 * kHour);
  run_job(2, "ann", 1, today + 2 * kHour, today + 3 * kHour);
  EXPECT_EQ(in_ledger("ann", true), 4 * kHour);
  make(refund_jobs(books(), trace(), {"1"}), 600);
  const double second = decayed_seconds(0, kHour, kHour + 600, kHour);
  EXPECT_NEAR(raw("ann"), second, 1e-6);
  EXPECT_NEAR(in_window("ann"), second, 0.01);
  EXPECT_EQ(in_ledger("ann"), kHour);
  EXPECT_EQ(in_ledger("ann", true), 0);
  EXPECT_THAT(refund_jobs(books(), trace(), {"1"}).error(), HasSubstr("already refunded"));
}

TEST_F(UsageChanges, ARefundGivesBackTheOldPriceIfTheWeightsHaveChangedSince) {
  begin(0, "");
  run_job(1, "ann", 4, kNoon - 3 * kHour, kNoon - 2 * kHour);
  run_job(2, "ann", 1, kNoon - kHour, kNoon);
  set_cpu_weight(10);
  make(refund_jobs(books(), billed(1, 4, kNoon - 3 * kHour, kNoon - 2 * kHour), {"1"}));
  EXPECT_NEAR(raw("ann"), kHour, 1e-6);
}

TEST_F(UsageChanges, ARebuildRepricesTheTraceAndKeepsWhatWasChargedSince) {
  begin(0, "usage_window = 10h");
  run_job(1, "ann", 3, kNoon - 30 * kHour, kNoon - 29 * kHour);
  run_job(2, "bob", 2, kNoon - 2 * kHour, kNoon - kHour);
  make(adjust_usage(books(), {"physics", "bob", "", "", 5}));
  const Trace exported = trace();
  pass_to(kNoon, {ran(3, site.id("ann"), 1, kNoon - 100, kNoon, false)});
  set_cpu_weight(10);

  make(rebuild_usage(books(), exported, {.written = kNoon}), 50);
  pass_to(kNoon + 60, {ran(3, site.id("ann"), 1, kNoon - 100, kNoon + 60)});
  EXPECT_NEAR(raw("ann"), 30 * kHour + 160, 1e-6);
  EXPECT_NEAR(in_window("ann"), 160, 0.01);
  EXPECT_NEAR(raw("bob"), 25 * kHour, 1e-6);
  EXPECT_NEAR(in_window("bob"), 25 * kHour, 0.1);
}

TEST_F(UsageChanges, ARebuildFillsANewLedgerAndItsPeriodBeforeOnce) {
  begin(0, "");
  const Time today = midnight(kNoon);
  run_job(1, "ann", 2, today - 3 * kHour, today - 2 * kHour);
  site.settings.policy_text = "[ledger day]\nhalf_life = none\nreset = daily\n";
  context = site.context();
  const auto still = [&](Time until) {
    return ran(2, site.id("bob"), 1, today - kHour, until, false);
  };
  pass_to(today + kHour, {still(today + kHour)});
  make(rebuild_usage(books(), trace(), {.ledger = "day", .written = kNoon}));
  pass_to(today + 2 * kHour, {still(today + 2 * kHour)});
  EXPECT_EQ(in_ledger("ann", true), 2 * kHour);
  EXPECT_EQ(in_ledger("bob", true), kHour);
  EXPECT_EQ(in_ledger("bob"), 2 * kHour);
}

TEST_F(UsageChanges, ARebuildRefusesATraceThatIsTooShortOrTooOld) {
  begin(7 * kDay, "");
  reach.first_run = UsageReach::kUnknown;
  run_job(1, "ann", 3, kNoon - 30 * kHour, kNoon - 29 * kHour);
  records.clear();
  run_job(2, "bob", 2, kNoon - kHour, kNoon);
  EXPECT_THAT(rebuild_usage(books(), trace(), {.written = kNoon}).error(), HasSubstr("--force"));
  EXPECT_TRUE(rebuild_usage(books(), trace(), {.force = true, .written = kNoon}));
  reach.forgotten = kNoon + 1;
  EXPECT_THAT(rebuild_usage(books(), trace(), {.force = true, .written = kNoon}).error(),
              HasSubstr("fresh trace"));
}

TEST_F(UsageChanges, ARefundGivesBackThePriceOfTheLastRebuild) {
  begin(0, "");
  run_job(1, "ann", 4, kNoon - 3 * kHour, kNoon - 2 * kHour);
  run_job(2, "ann", 50, kNoon - kHour, kNoon);
  set_cpu_weight(2);
  make(rebuild_usage(books(), trace(), {.written = kNoon}));
  set_cpu_weight(10);
  make(refund_jobs(books(), billed(1, 4, kNoon - 3 * kHour, kNoon - 2 * kHour), {"1"}));
  EXPECT_NEAR(raw("ann"), 100 * kHour, 1e-6);
}

TEST_F(UsageChanges, ARefundLeavesAloneWhatAResetBeforeThePluginTook) {
  site.settings.reset_period = ResetPeriod::kMonthly;
  begin(0, "");
  run_job(2, "ann", 5, kNoon - kHour, kNoon);
  make(refund_jobs(books(), billed(1, 4, kNoon - 20 * kDay, kNoon - 19 * kDay), {"1"}));
  EXPECT_EQ(raw("ann"), 5 * kHour);
}

TEST_F(UsageChanges, ACreditMovesAWindowedLedgerByItsHours) {
  begin(0, "[ledger week]\nhalf_life = none\nwindow = 10h\n");
  run_job(1, "ann", 80, kNoon - 30 * kHour, kNoon - 29 * kHour);  // has left the window
  run_job(2, "ann", 20, kNoon - kHour, kNoon);
  const auto change = adjust_usage(books(), {"physics", "ann", "week", "", -5});
  const MovedUsage shown = moved_usage(books(), change.value()).back();
  EXPECT_NEAR(shown.before, 20 * kHour, 0.1);
  EXPECT_NEAR(shown.after, 15 * kHour, 0.1);
  EXPECT_THAT(change->entry.details, testing::StartsWith("-5 hours"));
}

// Credits and refunds stop at 0, so their order among the jobs matters.
TEST_F(UsageChanges, ARebuildAtTheSamePricesChangesNothingWhateverWasCorrected) {
  begin(30 * kHour, "usage_window = 200h\n[ledger all]\nhalf_life = none\nper = partition\n");
  std::mt19937 random(17);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto pick = [&](int most) { return static_cast<int>(random() % most) + 1; };
  for (std::uint32_t id = 1; id <= 40; ++id) {
    const std::string user = pick(2) == 1 ? "ann" : "bob";
    run_job(id, user, pick(20), now, now + kHour);
    if (pick(2) == 1) {
      const std::string ledger = pick(2) == 1 ? "all" : "";
      make(adjust_usage(books(),
                        {"physics", pick(2) == 1 ? user : "", ledger, "", 10.5 - pick(40)}));
    }
    if (pick(3) == 1) make(refund_jobs(books(), trace(), {std::to_string(id)}));
    const auto change = rebuild_usage(books(), trace(), {.written = now});
    ASSERT_TRUE(change) << change.error();
    for (const MovedUsage& each : moved_usage(books(), *change)) {
      ASSERT_NEAR(each.after, each.before, 0.01) << "after job " << id;
    }
  }
}

TEST_F(UsageChanges, ARebuildKeepsTheCreditOfARemovedUserAndOfALedgerThatWasSplit) {
  begin(0, "[ledger all]\nhalf_life = none\n");
  run_job(1, "bob", 10, kNoon - kHour, kNoon);
  make(adjust_usage(books(), {"physics", "bob", "", "", -3}));
  make(adjust_usage(books(), {"physics", "bob", "all", "", -4}));
  site.associations.pop_back();
  site.settings.policy_text = "[ledger all]\nhalf_life = none\nper = partition\n";
  context = site.context();
  main.set_tree(*context.tree);
  pass_to(kNoon + 10);
  make(rebuild_usage(books(), trace(), {.written = now}));
  EXPECT_NEAR(raw("physics"), 7 * kHour, 1e-6);
  EXPECT_NEAR(in_ledger("physics"), 6 * kHour, 1e-6);
}

TEST_F(UsageChanges, ADebitInALedgerGoesToTheAccountOfAUserWhoIsRemoved) {
  begin(0, "[ledger all]\nhalf_life = none\n");
  make(adjust_usage(books(), {"physics", "bob", "all", "", 4}));
  site.associations.pop_back();
  context = site.context();
  pass_to(now + 10);
  EXPECT_EQ(in_ledger("physics"), 4 * kHour);
}

TEST_F(UsageChanges, RefuseATraceFromAnotherTimeZone) {
  begin(0, "");
  run_job(1, "ann", 4, kNoon - kHour, kNoon);
  for (const Time shift : {-5 * kHour, 11 * kHour / 2}) {
    const Trace moved = billed(1, 4, kNoon - kHour + shift, kNoon + shift);
    EXPECT_THAT(refund_jobs(books(), moved, {"1"}).error(), HasSubstr("time zone"));
    EXPECT_THAT(rebuild_usage(books(), moved, {.force = true, .written = kNoon}).error(),
                HasSubstr("time zone"));
  }
}

TEST_F(UsageChanges, ARebuildWarnsOfAUserWhomTheTraceLacks) {
  begin(0, "");
  reach.first_run = kNoon - 3 * kHour;
  run_job(1, "ann", 3, kNoon - 2 * kHour, kNoon - kHour);
  records.clear();
  run_job(2, "bob", 2, kNoon - 3 * kHour, kNoon);
  EXPECT_THAT(rebuild_usage(books(), trace(), {.written = kNoon}).value().warnings,
              testing::Contains(HasSubstr("'ann', would lose all usage")));
}

TEST_F(UsageChanges, ARebuildOfANoDecayQosNeedsItsWholeHistory) {
  site.qos("q", 0).no_decay = true;
  begin(kHour, "");
  main.set_qos(site.cluster.qos);
  reach.first_run = UsageReach::kUnknown;
  run_job(1, "ann", 3, kNoon - 90 * kHour, kNoon - 89 * kHour);
  records.clear();
  run_job(2, "bob", 2, kNoon - 20 * kHour, kNoon - 19 * kHour);
  pass_to(kNoon);
  EXPECT_TRUE(rebuild_usage(books(), trace(), {.written = kNoon}));
  EXPECT_THAT(rebuild_usage(books(), trace(), {.qos = true, .written = kNoon}).error(),
              HasSubstr("NoDecay QOS 'q'"));
}

}  // namespace
}  // namespace priority
