// SPDX-License-Identifier: GPL-2.0-or-later
#include <filesystem>

#include "control/balance_copies.h"
#include "control/test_controller.h"

namespace priority {
namespace {

class KeptGrants : public testing::Test, protected TestController {
 protected:
  KeptGrants() {
    site.policy_file("[ledger cpu]\ncharge = cpus\ngrants = g");
    site.tables.grants["cpu"] =
        std::make_shared<Table>(Table::of_grants({{"science", "", "", 100},
                                                  {"physics", "", "", 50},
                                                  {"physics", "bob", "", 20},
                                                  {"arts", "", "", 10}}));
    step();
  }

  std::shared_ptr<const GrantBalances> balances(std::span<const ObservedRun> active = {}) {
    return keeper->usage(Holder::kAssociation, active).grants.at(0);
  }

  // Each holder with the hours that it has used, and its members.
  static std::string summary(const GrantBalances& ledger) {
    std::map<std::string, std::string> holders;
    for (const GrantBalance& each : ledger.all) {
      std::string& text = holders[each.account + "/" + each.user] =
          std::to_string(std::lround(each.used / kHour));
      for (const auto& member : each.members) text += " " + member.user;
    }
    std::string all;
    for (const auto& [name, text] : holders) all.append(name).append("=").append(text).append(";");
    return all;
  }
};

TEST_F(KeptGrants, OutlastACrashAndTheRemovalOfAUser) {
  run_for(1, "ann", 3, kHour);
  environment.pass(2 * kDay);
  run_for(2, "bob", 2, kHour);
  run_for(3, "ann", 4, kHour);
  const std::string used = "arts/=0;physics/=9 ann bob;physics/bob=2 bob;science/=9 ann bob;";
  EXPECT_EQ(summary(*balances()), used);
  std::erase_if(site.associations, [](const Association& each) { return each.user == "bob"; });
  step();
  restart();
  site.user("bob", "physics").id = 77;
  step();
  EXPECT_EQ(summary(*balances()), used);
}

TEST_F(KeptGrants, ReserveWhatIsLeftOfEachRunningJobsTimeLimit) {
  const Time start = environment.time;
  environment.pass(kHour);
  const Sighting running = run(1, "cy", 2, start, false);
  step({running});
  const auto ledger = balances(std::array{ObservedRun{running.run, 0, 180}});
  EXPECT_EQ(ledger->tightest(site.id("cy"))->used, 2 * kHour);
  EXPECT_EQ(ledger->tightest(site.id("cy"))->reserved, 4 * kHour);
}

TEST_F(KeptGrants, AreKnownToBeLostWithTheState) {
  run_for(1, "ann", 3, kHour);
  EXPECT_FALSE(keeper->lost_usage());
  for (const char* copy : {"priority_custom_state", "priority_custom_state.old"})
    environment.write(copy, "garbage");
  for (int start = 0; start < 2; ++start) {
    restart();
    step();
    EXPECT_TRUE(keeper->lost_usage());
    EXPECT_THAT(keeper->problems(), testing::Contains(testing::HasSubstr("no job is stopped")));
  }
}

TEST_F(KeptGrants, ShowAReaderOnlyTheirOwnHoldersAndTheirOwnUse) {
  run_for(1, "ann", 3, kHour);
  run_for(2, "bob", 2, kHour);
  const auto whole = balances();
  const BalanceFilter filter(*whole);
  EXPECT_EQ(summary(filter.seen_by({1, "ann"})), "physics/=5 ann;science/=5 ann;");
  EXPECT_EQ(summary(filter.seen_by({2, "cy", false, {"physics"}})),
            "arts/=0;physics/=5 ann bob;physics/bob=2 bob;science/=5;");
  EXPECT_EQ(summary(filter.seen_by({3, "stranger"})), "");
  const std::string bytes =
      encode_balances({std::make_shared<GrantBalances>(filter.seen_by({1, "ann"}))});
  EXPECT_THAT(bytes, testing::Not(testing::HasSubstr("bob")));
  EXPECT_EQ(summary(*decode_balances(bytes).value().at(0)), "physics/=5 ann;science/=5 ann;");
}

TEST_F(KeptGrants, LeaveNoPublicCopyOnceTheyArePrivate) {
  const std::string everybodys = environment.path(std::string(kBalancesName));
  BalanceCopies copies;
  EXPECT_TRUE(copies.write(environment.folder, {balances()}, nullptr));
  EXPECT_TRUE(read_balances(everybodys));
  const BalanceReaders readers{{1234, "ann"}};
  // Whether this succeeds depends on the file system.
  const bool published = copies.write(environment.folder, {balances()}, &readers).has_value();
  EXPECT_FALSE(std::filesystem::exists(everybodys));
  const std::string own = environment.path(std::string(kPrivateBalancesName) + "/1234");
  EXPECT_EQ(std::filesystem::exists(own), published);
  EXPECT_TRUE(copies.write(environment.folder, {}, nullptr));
  EXPECT_FALSE(std::filesystem::exists(own));
}

}  // namespace
}  // namespace priority
