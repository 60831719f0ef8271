// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/state_store.h"

#include "control/test_environment.h"

namespace priority {
namespace {

using testing::HasSubstr;

const std::string kState(kStateFileName);
const std::string kBeat(kHeartbeatName);

// A controller with 200 associations and a window, on which association 7 runs 4 CPUs when told to.
class SavingController : public testing::Test {
 protected:
  SavingController() {
    Settings settings;
    settings.half_life = 1000;
    settings.parameters = "usage_window=2000s";
    ledger.configure(*compiled(settings));
    for (std::uint32_t id = 1; id <= 200; ++id) ledger.row({Holder::kAssociation, id});
    header.period = 10;
  }

  bool period(bool busy) {
    environment.pass(10);
    std::vector<priority::Run> runs;
    if (busy) runs.push_back(ran(++jobs, 7, 4, environment.time - 10, environment.time));
    ledger.advance(runs, environment.time);
    store.check_files();
    store.capture(header, {{"", &ledger}}, sections);
    return store.save({}, {environment.time, kNoon});
  }

  FoundState restart() {
    environment.take_log();
    return StateStore(environment, environment.folder).load();
  }

  void expect_nothing_lost(const FoundState& found) {
    ASSERT_TRUE(found.state);
    EXPECT_EQ(found.state->ledger.time, environment.time);
    const Ledger loaded(found.state->ledger);
    EXPECT_NEAR(counter(loaded, 7), counter(ledger, 7), 1e-9);
    const auto in_window = [&](const Ledger& of) {
      return of.state().windows[0].totals(environment.time)[of.find({Holder::kAssociation, 7})];
    };
    EXPECT_NEAR(in_window(loaded), in_window(ledger), 1e-4);
    EXPECT_EQ(loaded.state().marks.size(), jobs);
  }

  TestEnvironment environment;
  StateStore store{environment, environment.folder};
  StateHeader header;
  Ledger ledger;
  std::vector<state::Section> sections;
  std::uint32_t jobs = 0;
};

TEST_F(SavingController, WritesOnlyAHeartbeatWhenIdleAndLosesNothing) {
  period(true);
  period(true);
  const std::string before = environment.read(kState);
  for (int i = 0; i < 50; ++i) period(false);
  EXPECT_EQ(environment.read(kState), before);
  EXPECT_LT(environment.read(kBeat).size(), 4096);
  expect_nothing_lost(restart());
  period(true);
  expect_nothing_lost(restart());
}

TEST_F(SavingController, AppendsWhatChangedAndKeepsTheFileWithinTwiceItsSize) {
  period(true);
  const std::string first = environment.read(kState);
  period(true);
  EXPECT_TRUE(environment.read(kState).starts_with(first));
  EXPECT_LT(environment.read(kState).size(), first.size() + first.size() / 100);
  for (int i = 0; i < 300; ++i) period(true);
  std::string whole;
  encode_state(header, ledger.state(), whole);
  EXPECT_LE(environment.read(kState).size(), 2 * whole.size());
  expect_nothing_lost(restart());
}

TEST_F(SavingController, LosesNothingToDamageAnywhereInEitherCopy) {
  period(true);
  const std::size_t first = environment.read(kState).size();
  for (int i = 0; i < 3; ++i) period(true);
  period(false);
  const std::string good = environment.read(kState);
  for (const std::string& name : {kState, kState + ".old"}) {
    for (const std::size_t at : {std::size_t{8}, first / 2, first, first + 60, good.size() - 1}) {
      std::string flipped = good;
      flipped[at] ^= 1;
      for (const std::string& bad : {flipped, good.substr(0, at)}) {
        environment.write(name, bad);
        const FoundState found = restart();
        expect_nothing_lost(found);
        EXPECT_FALSE(found.from_previous);
        if (name == kState) {
          EXPECT_EQ(environment.read(kState + ".damaged"), bad) << at;
        }
        environment.write(name, good);
      }
    }
  }
}

TEST_F(SavingController, TakesAnAppendThatACrashCutShortForNoDamage) {
  period(true);
  const std::string before = environment.read(kState);
  const std::string heartbeat = environment.read(kBeat);
  period(true);
  environment.write(kState, environment.read(kState).substr(0, before.size() + 30));
  environment.write(kState + ".old", before);
  environment.write(kBeat, heartbeat);
  EXPECT_EQ(restart().state.value().ledger.time, environment.time - 10);
  EXPECT_EQ(environment.log, "");
}

TEST_F(SavingController, FallsBackOnePeriodIfTheHeartbeatIsDamaged) {
  period(true);
  for (int i = 0; i < 50; ++i) period(false);
  environment.write(kBeat, "x");
  const FoundState found = restart();
  EXPECT_EQ(found.state.value().ledger.time, environment.time - 10);
  EXPECT_TRUE(found.from_previous);
  EXPECT_THAT(environment.log, HasSubstr("is damaged"));
}

TEST_F(SavingController, WritesAgainAFileThatWasRemovedEvenWhenIdle) {
  period(true);
  std::filesystem::remove(environment.path(kState));
  period(false);
  std::filesystem::remove(environment.path(kState + ".old"));
  expect_nothing_lost(restart());
}

TEST_F(SavingController, CatchesUpAfterASaveThatFailedAndSaysSoMeanwhile) {
  period(true);
  std::filesystem::create_directory(environment.path(kState + ".new"));
  store.start_over();
  EXPECT_FALSE(period(true));
  EXPECT_THAT(read_pulse(environment.folder).value().save_fault, HasSubstr("cannot save"));
  std::filesystem::remove(environment.path(kState + ".new"));
  EXPECT_TRUE(period(false));
  EXPECT_EQ(read_pulse(environment.folder).value().save_fault, "");
  expect_nothing_lost(restart());
}

TEST_F(SavingController, KeepsTheSectionsOfALaterReleaseThroughEveryKindOfSave) {
  sections = {
      {"later", "a", false, "one"}, {"later", "a", true, "two"}, {"later", "b", false, "3"}};
  period(true);
  period(true);
  EXPECT_EQ(restart().state.value().sections, sections);
  sections[2].body = "4";
  period(false);
  EXPECT_EQ(restart().state.value().sections, sections);
  sections.pop_back();
  period(false);
  EXPECT_EQ(restart().state.value().sections, sections);
}

TEST_F(SavingController, SavesNewUsersAndSettingsWithNoJobRunning) {
  header.users = {{1000, "ann"}};
  period(true);
  header.users.push_back({1001, "bob"});
  header.parameters = "site=1";
  period(false);
  const StateHeader saved = restart().state.value().header;
  EXPECT_EQ(saved.parameters, "site=1");
  ASSERT_EQ(saved.users.size(), 2);
  EXPECT_EQ(saved.users[1].name, "bob");
}

TEST_F(SavingController, KeepsTheFormat1FileAtTheUpgrade) {
  const std::string old =
      read_file(SOURCE_DIR "/test/unit/io/state/fixtures/version-1.state", 1U << 20U).value();
  environment.write(kState, old);
  ASSERT_EQ(store.load().state.value().version, 1);
  period(true);
  store.start_over();
  period(true);
  EXPECT_EQ(environment.read(kState + ".format1"), old);
  EXPECT_EQ(restart().state.value().version, 2);
}

TEST_F(SavingController, NeverOverwritesANewerFile) {
  const std::string newer = state::preamble(kStateMagic, 3) + "what a later release writes";
  environment.write(kState, newer);
  EXPECT_FALSE(store.load().state);
  EXPECT_FALSE(period(true));
  EXPECT_EQ(environment.read(kState), newer);
  EXPECT_THAT(read_pulse(environment.folder).value().save_fault, HasSubstr("newer format"));
}

TEST_F(SavingController, IsOutOfDateForSpolicyOnlyOnceItsHeartbeatStops) {
  period(true);
  for (int i = 0; i < 100; ++i) period(false);
  EXPECT_TRUE(read_current_state(environment.folder, environment.time + 5));
  EXPECT_THAT(read_current_state(environment.folder, environment.time + 700).error(),
              HasSubstr("out of date"));
}

}  // namespace
}  // namespace priority
