// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/recovery.h"

#include "control/test_environment.h"

namespace priority {
namespace {

using Source = Recovery::Source;

std::shared_ptr<const Policy> undecayed() {
  Settings settings;
  settings.half_life = 0;
  return compiled(settings);
}

// The state of a controller that crashed at noon, with 400 charged to association 7 for job 1.
FoundState after_a_crash() {
  Ledger ledger;
  ledger.configure(*undecayed());
  ledger.advance(std::array{ran(1, 7, 4, kNoon - 100, kNoon, false)}, kNoon);
  ledger.overwrite({Holder::kUser, 1000}, std::array{50.0});
  FoundState found;
  found.state.emplace().ledger = ledger.state();
  found.state->header.period = 300;
  found.state->header.previous_decay = kNoon - 300;
  found.state->header.last_charge = kNoon;
  found.last_decay.ran = kNoon;
  found.counters_saved = kNoon - 200;
  return found;
}

Recovery recover(const std::function<void(FoundState&)>& change, bool with_database = true) {
  TestEnvironment environment;
  environment.pass(kDay);
  FoundState found = after_a_crash();
  change(found);
  return Recovery::from(std::move(found), with_database, environment);
}

TEST(Recovery, AfterACrashTheLedgerCounts) {
  const Recovery recovery = recover([](FoundState&) {});
  EXPECT_EQ(recovery.source, Source::kLedger);
  EXPECT_EQ(counter(Ledger(recovery.ledger), 7), 400);
}

TEST(Recovery, ACrashBetweenItsOwnFileAndSlurmsIsNoOtherPlugin) {
  EXPECT_EQ(recover([](FoundState& found) { found.last_decay.ran = kNoon - 300; }).source,
            Source::kLedger);
}

TEST(Recovery, AfterACleanStopSlurmsCountersCountIfItSavedThemLast) {
  const auto stopped_and_saved_at = [](Time saved) {
    return recover([&](FoundState& found) {
             found.clean = true;
             found.counters_saved = saved;
           })
        .source;
  };
  EXPECT_EQ(stopped_and_saved_at(kNoon + 2), Source::kSlurmAndMarks);
  EXPECT_EQ(stopped_and_saved_at(kNoon - 200), Source::kLedger);
}

TEST(Recovery, AfterAnotherPluginSlurmsCountersCountAndUnixUsersKeepTheirs) {
  const Recovery recovery = recover([](FoundState& found) { found.last_decay.ran = kNoon + 60; });
  EXPECT_EQ(recovery.source, Source::kSlurm);
  EXPECT_EQ(recovery.since, kNoon + 60);
  EXPECT_TRUE(recovery.ledger.marks.empty());
  const Ledger ledger(recovery.ledger);
  EXPECT_EQ(counter(ledger, 7), 0);
  EXPECT_EQ(counter(ledger, 1000, kRawCounter, Holder::kUser), 50);
}

TEST(Recovery, AStateIsOutdatedTwoPeriodsAndAMinuteBeforeSlurmsSave) {
  EXPECT_EQ(recover([](FoundState& found) { found.counters_saved = kNoon + 660; }).source,
            Source::kLedger);
  EXPECT_EQ(recover([](FoundState& found) { found.counters_saved = kNoon + 661; }).source,
            Source::kSlurm);
}

TEST(Recovery, AStateThatLacksTheLastSaveStillCounts) {
  const Recovery recovery = recover([](FoundState& found) {
    found.from_previous = true;
    found.last_decay.ran = kNoon + 300;
  });
  EXPECT_EQ(recovery.source, Source::kLedger);
}

TEST(Recovery, WithNoDatabaseTheLedgerCountsWhateverSlurmSaved) {
  EXPECT_EQ(recover([](FoundState& found) { found.last_decay.ran = kNoon + 9000; }, false).source,
            Source::kLedger);
}

TEST(Recovery, WhenSlurmdbdIsNewSlurmsCountersCount) {
  EXPECT_EQ(recover([](FoundState& found) { found.state->header.with_database = false; }).source,
            Source::kSlurm);
}

TEST(Recovery, WithNoStateARunningJobIsChargedFromTheLastDecay) {
  const Recovery recovery = recover([](FoundState& found) { found.state.reset(); });
  EXPECT_EQ(recovery.source, Source::kSlurm);
  Ledger ledger(recovery.ledger);
  ledger.configure(*undecayed());
  const priority::Run run = ran(1, 7, 4, kNoon - 100, kNoon + 10, false);
  recovery.account_for({run}, ledger);
  ledger.advance({&run, 1}, kNoon + 10);
  EXPECT_EQ(counter(ledger, 7), 40);
}

TEST(Recovery, AnEndThatSlurmsCountersHoldIsNotChargedAgain) {
  const Recovery recovery = recover([](FoundState& found) {
    found.clean = true;
    found.counters_saved = kNoon + 20;
  });
  Ledger ledger(recovery.ledger);
  ledger.configure(*undecayed());
  const priority::Run run = ran(1, 7, 4, kNoon - 100, kNoon + 10);
  recovery.account_for({.run = run, .reported = true}, ledger);
  ledger.advance({&run, 1}, kNoon + 30);
  EXPECT_EQ(counter(ledger, 7), 400);
}

}  // namespace
}  // namespace priority
