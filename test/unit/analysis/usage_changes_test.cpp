// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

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
    for (const auto& run : runs) detailed.push_back({run, {}});
    named.advance(context, Holder::kAssociation, detailed, now);
  }

  void run_job(std::uint32_t id, const std::string& user, int cpus, Time start, Time end) {
    pass_to(end, {ran(id, site.id(user), cpus, start, end)});
    records += fmt::format("{0}|{1}|physics|main|{2}|{2}|{3}|{4}\n", id, user, start, end, cpus);
  }

  [[nodiscard]] Trace trace() const {
    return read_trace(bytes_of("JobID|User|Account|Partition|Submit|Start|End|NCPUS\n" + records))
        .value();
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
  site.cluster.partitions[0].billing_weights = {10};
  context = site.context();
  TraceOptions options;
  options.as_recorded = true;
  const std::string text = fmt::format(
      "JobID|User|Account|Partition|Submit|Start|End|AllocTRES\n"
      "1|ann|physics|main|{0}|{0}|{1}|billing=4,cpu=4\n",
      kNoon - 3 * kHour, kNoon - 2 * kHour);
  make(refund_jobs(books(), read_trace(bytes_of(text), options).value(), {"1"}));
  EXPECT_NEAR(raw("ann"), kHour, 1e-6);
}

TEST_F(UsageChanges, ARebuildRepricesTheTraceAndKeepsWhatWasChargedSince) {
  begin(0, "usage_window = 10h");
  run_job(1, "ann", 3, kNoon - 30 * kHour, kNoon - 29 * kHour);
  run_job(2, "bob", 2, kNoon - 2 * kHour, kNoon - kHour);
  make(adjust_usage(books(), {"physics", "bob", "", "", 5}));
  const Trace exported = trace();
  pass_to(kNoon, {ran(3, site.id("ann"), 1, kNoon - 100, kNoon, false)});
  site.cluster.partitions[0].billing_weights = {10};
  context = site.context();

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

}  // namespace
}  // namespace priority
