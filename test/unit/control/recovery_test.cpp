// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/usage/recovery.h"

#include "control/test_environment.h"

namespace priority {
namespace {

using Source = Recovery::Source;

// The state of a controller that crashed at noon.
FoundState after_a_crash() {
  FoundState found;
  found.state.emplace().usage.books.advance(kNoon);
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
  return Recovery::from(found, with_database, environment);
}

TEST(Recovery, AfterACrashTheBooksCount) {
  EXPECT_EQ(recover([](FoundState&) {}).source, Source::kBooks);
}

TEST(Recovery, ACrashBetweenItsOwnFileAndSlurmsIsNoOtherPlugin) {
  EXPECT_EQ(recover([](FoundState& found) { found.last_decay.ran = kNoon - 300; }).source,
            Source::kBooks);
}

TEST(Recovery, AfterACleanStopSlurmsCountersCountIfItSavedThemLast) {
  const auto stopped_and_saved_at = [](Time saved) {
    return recover([&](FoundState& found) {
             found.clean = true;
             found.counters_saved = saved;
           })
        .source;
  };
  EXPECT_EQ(stopped_and_saved_at(kNoon + 2), Source::kSlurm);
  EXPECT_EQ(stopped_and_saved_at(kNoon - 200), Source::kBooks);
}

TEST(Recovery, AfterAnotherPluginSlurmsCountersCountAndItsJobsAreMissing) {
  const Recovery recovery = recover([](FoundState& found) { found.last_decay.ran = kNoon + 60; });
  EXPECT_EQ(recovery.source, Source::kOther);
  EXPECT_EQ(recovery.since, kNoon + 60);
  EXPECT_TRUE(recovery.gap);
}

TEST(Recovery, AStateIsOutdatedTwoPeriodsAndAMinuteBeforeSlurmsSave) {
  EXPECT_EQ(recover([](FoundState& found) { found.counters_saved = kNoon + 660; }).source,
            Source::kBooks);
  EXPECT_EQ(recover([](FoundState& found) { found.counters_saved = kNoon + 661; }).source,
            Source::kOther);
}

TEST(Recovery, BooksThatWereBehindTheClockAtAStopStillCount) {
  const Recovery recovery = recover([](FoundState& found) {
    found.counters_saved = found.state->header.last_charge = kNoon + kDay;
  });
  EXPECT_EQ(recovery.source, Source::kBooks);
}

TEST(Recovery, ASaveOfSlurmsLongAfterACleanStopShowsAPluginThatDecaysNothing) {
  const Recovery recovery = recover([](FoundState& found) {
    found.clean = true;
    found.counters_saved = kNoon + kDay;
  });
  EXPECT_TRUE(recovery.gap);
}

TEST(Recovery, AStateThatLacksTheLastSaveStillCounts) {
  const Recovery recovery = recover([](FoundState& found) {
    found.from_previous = true;
    found.last_decay.ran = kNoon + 300;
  });
  EXPECT_EQ(recovery.source, Source::kBooks);
}

TEST(Recovery, WithNoDatabaseTheBooksCountWhateverSlurmSaved) {
  EXPECT_EQ(recover([](FoundState& found) { found.last_decay.ran = kNoon + 9000; }, false).source,
            Source::kBooks);
}

TEST(Recovery, WhenSlurmdbdIsNewSlurmsCountersCount) {
  EXPECT_EQ(recover([](FoundState& found) { found.state->header.with_database = false; }).source,
            Source::kOther);
}

TEST(Recovery, AnOutageIsOverAMinuteFromTheLastSignOfLife) {
  const auto down_since = [](Time alive) {
    return recover([&](FoundState& found) { found.alive = alive; }).down_since;
  };
  EXPECT_EQ(down_since(kNoon + kDay - 60), 0);
  EXPECT_EQ(down_since(kNoon + kDay - 61), kNoon + kDay - 61);
}

}  // namespace
}  // namespace priority
