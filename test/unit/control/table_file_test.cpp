// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/table_file.h"

#include "control/test_environment.h"

namespace priority {
namespace {

using testing::HasSubstr;

class UserTable : public testing::Test {
 protected:
  [[nodiscard]] TableSource source(bool with_database = true) const {
    Settings settings;
    settings.parameters = "user_data=users.csv,site=user.bonus";
    return table_sources(*compiled(settings), environment.folder + "/", with_database)[1];
  }
  double bonus_after(const std::string& contents) {
    environment.write("users.csv", contents);
    return bonus(file);
  }
  double bonus(TableFile& of) {
    const auto& table = of.update(source(), environment.folder);
    return table ? table->value("ann", "bonus") : -1;
  }

  TestEnvironment environment;
  TableFile file{environment};
};

TEST_F(UserTable, HasItsSharesReadOnlyWithNoDatabase) {
  environment.write("users.csv", "user,bonus,shares\nann,5,ask the dean\n");
  EXPECT_TRUE(source(true).load());
  EXPECT_THAT(source(false).load().error(), HasSubstr("ask the dean"));
}

TEST_F(UserTable, KeepsItsLastGoodValuesWhileBrokenOrMissing) {
  EXPECT_EQ(bonus_after("user,bonus\nann,5\n"), 5);
  EXPECT_EQ(bonus_after("user,bonus\nann,x\n"), 5);
  EXPECT_THAT(file.fault(), HasSubstr("the last good table stays in force"));
  EXPECT_EQ(bonus(file), 5);
  EXPECT_NE(file.fault(), "");
  EXPECT_EQ(bonus_after("user,bonsu\nann,6\n"), 5);
  std::filesystem::remove(environment.path("users.csv"));
  EXPECT_EQ(bonus(file), 5);
  EXPECT_THAT(file.fault(), HasSubstr("No such file"));

  EXPECT_EQ(bonus_after("user,bonus\nann,7\n"), 7);
  EXPECT_EQ(file.fault(), "");
  EXPECT_THAT(environment.log, HasSubstr("is in order again"));
}

TEST_F(UserTable, KeepsThemAcrossARestart) {
  bonus_after("user,bonus\nann,5\n");
  environment.write("users.csv", "user,bonus\nann,x\n");
  TableFile after_restart(environment);
  EXPECT_EQ(bonus(after_restart), 5);
}

TEST_F(UserTable, ThatLosesAllItsRowsIsBrokenAlsoAfterARestart) {
  bonus_after("user,bonus\nann,5\n");
  for (const char* failed :
       {"user,bonus", "user;bonus\r\n;\r\n", "user,bonus\n# none today\n",
        "user,bonus\nuser,bonus\n", "user,bonus\n(0 rows)\n", "user,bonus\nann,\n",
        "user,bonus\nan", " user | bonus\n------+------\n(0 rows)\n"}) {
    EXPECT_EQ(bonus_after(failed), 5) << failed;
    EXPECT_THAT(file.fault(), HasSubstr("'# empty'"));
    TableFile after_restart(environment);
    EXPECT_EQ(bonus(after_restart), 5) << failed;
    EXPECT_FALSE(source().load_as_plugin(environment.folder));
  }
}

TEST_F(UserTable, ThatIsCutOffInARowIsBroken) {
  bonus_after("user,bonus,team\nann,55,a\nbob,1,b\n");
  for (const char* cut :
       {"user,bonus,team\nann,5", "user,bonus,team\nann,7", "user,bonus,team\nann,55,a\nbob,1,"}) {
    EXPECT_EQ(bonus_after(cut), 55) << cut;
    EXPECT_THAT(file.fault(), HasSubstr("cut off"));
    EXPECT_FALSE(source().load_as_plugin(environment.folder));
  }
  EXPECT_EQ(bonus_after("user,bonus,team\nann,7,a"), 7);
  EXPECT_EQ(file.fault(), "");
}

TEST_F(UserTable, CanBeEmptiedOnPurpose) {
  for (const char* meant : {"user,bonus\n# empty\n", "#EMPTY;\r\nuser;bonus\r\n"}) {
    bonus_after("user,bonus\nann,5\n");
    EXPECT_TRUE(std::isnan(bonus_after(meant))) << meant;
    EXPECT_EQ(file.fault(), "");
  }
}

TEST_F(UserTable, ThatNeverHadRowsIsInOrder) {
  EXPECT_TRUE(std::isnan(bonus_after("user,bonus\n")));
  EXPECT_EQ(file.fault(), "");
  EXPECT_TRUE(source().load_as_plugin(environment.folder));
}

TEST_F(UserTable, WithAColumnThatNeverExistedIsTakenAndReported) {
  EXPECT_TRUE(std::isnan(bonus_after("user,bonsu\nann,5\n")));
  EXPECT_THAT(file.fault(), HasSubstr("there is no column 'bonus'; did you mean 'bonsu'?"));
  EXPECT_FALSE(source().load());
}

}  // namespace
}  // namespace priority
