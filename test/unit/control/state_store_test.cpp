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
    site.settings.half_life = 1000;
    site.settings.parameters = "usage_window=2000s";
    for (std::uint32_t id = 2; id <= 200; ++id) site.user("u" + std::to_string(id), "root");
    context = site.context();
    header.period = 10;
  }

  bool period(bool busy) {
    environment.pass(10);
    std::vector<priority::Run> runs;
    if (busy) runs.push_back(ran(++jobs, 7, 4, environment.time - 10, environment.time));
    KeptBooks kept{std::move(usage.books), std::move(usage.runs)};
    kept.step(context, runs, environment.time);
    kept.runs.take_receipts();
    usage = {std::move(kept.books), std::move(kept.runs), {}, {}};
    store.check_files();
    store.capture(header, usage, sections);
    static_cast<void>(store.commit());
    return store.beat({}, {environment.time, kNoon});
  }

  FoundState restart() {
    environment.take_log();
    return StateStore(environment, environment.folder).load();
  }

  void expect_nothing_lost(const FoundState& found) {
    ASSERT_TRUE(found.state);
    EXPECT_EQ(found.state->time(), environment.time);
    const Books& loaded = found.state->usage.books;
    EXPECT_NEAR(counter(loaded, 7), counter(usage.books, 7), 1e-9);
    const auto in_window = [&](const Books& of) {
      return of.main().recent(*context.tree, Holder::kAssociation)[context.tree->find(7)];
    };
    EXPECT_NEAR(in_window(loaded), in_window(usage.books), 1e-4);
    EXPECT_EQ(found.state->usage.runs.changes(true).ended.size(), jobs);
  }

  TestEnvironment environment;
  StateStore store{environment, environment.folder};
  StateHeader header;
  Site site;
  Context context;
  UsageState usage;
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
  UsageState copy = usage;
  const std::string whole = StateEncoder().encode(header, copy, {}).bytes;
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
  EXPECT_EQ(restart().state.value().time(), environment.time - 10);
  EXPECT_EQ(environment.log, "");
}

TEST_F(SavingController, FallsBackOnePeriodIfTheHeartbeatIsDamaged) {
  period(true);
  for (int i = 0; i < 50; ++i) period(false);
  environment.write(kBeat, "x");
  const FoundState found = restart();
  EXPECT_EQ(found.state.value().time(), environment.time - 10);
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

TEST_F(SavingController, NeverOverwritesANewerFile) {
  const std::string newer =
      state::preamble(kStateMagic, kStateVersion + 1) + "what a later release writes";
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
