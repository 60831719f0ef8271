// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/test_controller.h"
#include "control/usage/journal_access.h"

namespace priority {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class KeepingBooks : public testing::Test, protected TestController {
 protected:
  std::vector<Receipt> receipts() {
    std::vector<Receipt> all;
    reader = JournalReader::open(environment.folder, saved()).value();
    EXPECT_TRUE(reader.read_all([&](const Receipt& each) { all.push_back(each); }));
    return all;
  }

  // Moves the clock alone, and lets the plugin notice.
  void set_clock(Time by) {
    environment.time += by;
    step();
  }

  void start_month() {
    site.settings.half_life = 7 * kDay;
    site.policy_file("[ledger month]\nhalf_life = none\nreset = monthly");
    step();
    run_for(1, "ann", 10, 100);
  }

  JournalReader reader;
};

TEST_F(KeepingBooks, AClockThatGoesBackAndComesRightNeitherResetsNorDecays) {
  start_month();
  const double before = held("ann");
  const Time start = environment.time;
  step({run(2, "bob", 1, start, false)});
  for (const bool restarts : {false, true}) {
    for (const Time by : {-20 * kDay, 20 * kDay}) {
      environment.time += by;
      if (restarts) restart();
      step();
      environment.pass(3);
      step();
    }
  }
  step({run(2, "bob", 1, start)});
  EXPECT_EQ(held("ann", "month"), 1000);
  EXPECT_EQ(held("bob", "month"), 12);
  EXPECT_NEAR(held("ann"), before * std::exp2(-12.0 / (7 * kDay)), 1e-9);
}

TEST_F(KeepingBooks, AClockThatStaysBackGoesOnDecayingAndResets) {
  start_month();
  const double before = held("ann");
  set_clock(-100 * kDay);
  environment.pass(7 * kDay);
  step();
  EXPECT_NEAR(held("ann"), before / 2, 1e-9);
  EXPECT_EQ(held("ann", "month"), 1000);
  environment.pass(25 * kDay);
  step();
  EXPECT_EQ(held("ann", "month"), 0);
  EXPECT_EQ(held("ann", "month", true), 1000);
}

TEST_F(KeepingBooks, AStepForwardThatIsTakenBackWithinTheHourIsUndone) {
  start_month();
  const double before = held("ann");
  const Time start = environment.time;
  step({run(2, "bob", 1, start, false), run(3, "cy", 1, start, false)});
  set_clock(400 * kDay + kHour);
  EXPECT_EQ(held("ann", "month"), 0);
  environment.pass(50);
  step({run(3, "cy", 1, start)});
  set_clock(-400 * kDay - kHour);
  environment.pass(10);
  step({run(2, "bob", 1, start)});
  restart();
  step();
  EXPECT_THAT((std::array{held("ann", "month"), held("bob", "month"), held("cy", "month")}),
              ElementsAre(1000, 60, 50));
  EXPECT_NEAR(held("ann"), before * std::exp2(-60.0 / (7 * kDay)), 1e-9);
  std::vector<Time> seconds;
  for (const Receipt& each : receipts()) seconds.push_back(each.seconds());
  EXPECT_THAT(seconds, ElementsAre(100, 50, 60));
}

TEST_F(KeepingBooks, AStepForwardIsUndoneThoughTheClockGoesBackTooFarOrInStages) {
  start_month();
  for (const auto& steps :
       std::vector<std::vector<Time>>{{40 * kDay, -40 * kDay - 2 * kHour, 2 * kHour},
                                      {40 * kDay, -70 * kDay, 30 * kDay},
                                      {40 * kDay, -10 * kDay, -30 * kDay}}) {
    const double before = held("ann");
    for (const Time by : steps) {
      set_clock(by);
      environment.pass(3);
      step();
    }
    EXPECT_EQ(held("ann", "month"), 1000) << steps[1];
    EXPECT_NEAR(held("ann"), before * std::exp2(-9.0 / (7 * kDay)), 1e-9) << steps[1];
  }
}

TEST_F(KeepingBooks, ARunThatEndsJustAfterAnOutageDoesNotPayForIt) {
  site.policy_file("[ledger l]");
  step();
  const Time start = environment.time;
  environment.pass(4);
  step({run(1, "ann", 10, start, false), run(2, "bob", 10, start, false)});
  environment.pass(kHour);
  restart();
  step();
  environment.pass(12);
  step({run(1, "ann", 10, start)});
  environment.pass(88);
  step({run(2, "bob", 10, start)});
  for (const char* ledger : {"", "l"}) {
    EXPECT_EQ(held("ann", ledger), 10 * (4 + 12));
    EXPECT_EQ(held("bob", ledger), 10 * (4 + kHour + 100));
  }
  EXPECT_EQ(receipts().at(0).outage, kHour);
  EXPECT_EQ(receipts().at(1).outage, 0);
}

TEST_F(KeepingBooks, ARunThatIsCancelledJustAfterAnOutageHasGoneOnAndPaysInFull) {
  step();
  const Time start = environment.time;
  environment.pass(4);
  step({run(1, "ann", 10, start, false)});
  environment.pass(kHour);
  restart();
  step();
  Sighting end = run(1, "ann", 10, start);
  end.run.cancelled = true;
  step({end});
  EXPECT_EQ(held("ann", ""), 10 * (4 + kHour));
}

TEST_F(KeepingBooks, ARunWhoseResizeIsFirstSeenAtItsEndPaysForEachSize) {
  step();
  const Time start = environment.time;
  environment.pass(5);
  step({run(1, "ann", 20, start, false)});
  environment.pass(130);
  Sighting end = run(1, "ann", 10, start);
  end.run.resized = start + 45;
  step({end});
  EXPECT_EQ(held("ann", ""), 20 * 45 + 10 * 90);
}

TEST_F(KeepingBooks, ARunIsPricedAsWhileItRanThoughAChargeIsRaisedOrTheControllerDies) {
  for (const bool crashes : {false, true}) {
    site.policy_file("[ledger l]\ncharge = cpus");
    step();
    const double before = held("ann", "l");
    environment.pass(10);
    const Sighting ended = run(crashes ? 2 : 1, "ann", 3, environment.time - 10);
    ASSERT_TRUE(keeper->can_post(ended.run, environment.time));
    keeper->post(ended, environment.time);
    site.policy_file("[ledger l]\ncharge = 100 * cpus");
    if (crashes) {
      save();
      restart();
    }
    step();
    EXPECT_EQ(held("ann", "l") - before, 30);
  }
  EXPECT_EQ(held("ann"), 60);
}

TEST_F(KeepingBooks, AJobThatWasPurgedAndThatACrashBringsBackIsNotChargedAgain) {
  step();
  environment.pass(10);
  const Sighting ended = run(1, "ann", 2, kNoon);
  step({ended});
  environment.pass(kHour);
  step();
  keeper->step({context, environment.time, true, {}, {}, [](std::uint32_t) { return true; }});
  ASSERT_FALSE(keeper->runs().knows(ended.run));
  save();
  restart();
  step({ended});
  EXPECT_EQ(held("ann"), 20);
}

TEST_F(KeepingBooks, TakesOverFromMultifactorWithoutChargingTwiceAndSaysWhatIsMissing) {
  site.policy_file("[ledger l]");
  step();
  step({run(1, "ann", 1, kNoon, false)});
  // Multifactor charges ann for 1,000 s, and bob for a job that Slurm then forgets.
  environment.pass(1000);
  environment.write(std::string(LastDecay::kName), encode_last_decay({environment.time, kNoon}));
  environment.pass(20);
  restart();
  const auto has = [&](const std::string& user, double raw) {
    return Bookkeeper::FoundCounters{{{Holder::kAssociation, site.id(user)}, {raw}}};
  };
  step({run(1, "ann", 1, kNoon)}, {has("ann", 1000), has("bob", 77)});
  EXPECT_THAT((std::array{held("ann"), held("ann", "l"), held("bob"), held("bob", "l")}),
              ElementsAre(1020, 1020, 77, 0));
  EXPECT_THAT(keeper->problems(), ElementsAre(HasSubstr("have no receipts")));
}

TEST_F(KeepingBooks, ReceiptsThatWereWrittenButNotSavedAreWrittenOnce) {
  step();
  run_for(1, "ann", 1, 10);
  const std::string state = environment.read("priority_custom_state");
  environment.pass(10);
  const Sighting ended = run(2, "ann", 1, kNoon + 10);
  keeper->step({context, environment.time, true, {}, {ended}, [](std::uint32_t) { return false; }});
  keeper->collect_receipts();
  keeper->write_receipts();
  EXPECT_EQ(receipts().size(), 1);
  restart();
  step({ended});
  EXPECT_EQ(receipts().size(), 2);
  EXPECT_EQ(held("ann"), 20);
}

TEST_F(KeepingBooks, ACutOrAFlippedBitInTheJournalCostsOnlyThoseReceipts) {
  step();
  for (std::uint32_t job = 1; job <= 5; ++job) run_for(job, "ann", 1, 10);
  const std::string name =
      std::string(kJournalFolderName) + "/" + list_journal(journal_folder()).value().at(0).name;
  const std::string good = environment.read(name);
  const std::size_t header = journal_header(books().tres()).size();
  const std::size_t record = (good.size() - header) / 5;
  for (std::size_t at = 0; at < good.size(); ++at) {
    environment.write(name, good.substr(0, at));
    ASSERT_EQ(receipts().size(), at < header ? 0 : (at - header) / record) << at;
    ASSERT_EQ(reader.damage().size(), 1) << at;
    std::string flipped = good;
    flipped[at] ^= 0x10;
    environment.write(name, flipped);
    const bool in_length = at < header || (at - header) % record < sizeof(std::uint32_t);
    ASSERT_TRUE(in_length ? receipts().size() < 5 : receipts().size() == 4) << at;
    ASSERT_EQ(reader.damage().size(), 1) << at;
  }
  environment.write(name, good.substr(0, good.size() - 3));
  restart();
  run_for(6, "ann", 1, 10);
  EXPECT_EQ(receipts().size(), 5);
  EXPECT_EQ(held("ann"), 60);
}

TEST_F(KeepingBooks, TheOldestReceiptsGoByAgeAndBySizeAndUsageStays) {
  site.settings.parameters = "keep_receipts=16h,receipts_limit=64K";
  step();
  for (std::uint32_t job = 1; job <= 30; ++job) run_for(job, "ann", 1, kHour);
  EXPECT_GE(receipts().size(), 16);
  EXPECT_LE(receipts().size(), 19);
  for (std::uint32_t first = 100; first < 3100; first += 500) {
    environment.pass(1);
    std::vector<Sighting> ended;
    for (std::uint32_t job = first; job < first + 500; ++job) {
      ended.push_back(run(job, "bob", 1, environment.time - 1));
    }
    step(ended);
  }
  std::uint64_t bytes = 0;
  for (const JournalFile& file : list_journal(journal_folder()).value()) bytes += file.size;
  EXPECT_LE(bytes, 64 * 1024);
  EXPECT_GT(bytes, 48 * 1024);
  EXPECT_EQ(receipts().back().job_id, 3099);
  site.settings.parameters = "keep_receipts=none";
  run_for(4000, "ann", 1, kHour);
  EXPECT_TRUE(list_journal(journal_folder()).value().empty());
  EXPECT_THAT((std::array{held("ann"), held("bob")}), ElementsAre(31 * kHour, 3000));
}

TEST_F(KeepingBooks, ReceiptsOfAStateThatIsLostAreSetAside) {
  step();
  run_for(1, "ann", 1, 10);
  for (const char* name : {"priority_custom_state", "priority_custom_state.old"}) {
    environment.write(name, "x");
  }
  restart();
  step();
  EXPECT_TRUE(receipts().empty());
  EXPECT_EQ(list_journal(journal_folder() + ".damaged").value().size(), 1);
}

}  // namespace
}  // namespace priority
