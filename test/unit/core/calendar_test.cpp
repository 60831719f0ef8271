// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/calendar.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <ctime>

namespace priority {
namespace {

TEST(Calendar, SlurmTimes) {
  const std::vector<std::pair<const char*, Time>> cases{{"7", 420},        {"0:05", 5},
                                                        {"1:02:03", 3723}, {"2-1", 176400},
                                                        {"0-1:30", 5400},  {"1-0:0:1", 86401}};
  for (const auto& [text, seconds] : cases) EXPECT_EQ(parse_slurm_time(text), seconds) << text;
  for (const char* bad : {"", "-1", "1-", "1:", "1:2:3:4", "1-2-3", "x", "99999999999"}) {
    EXPECT_FALSE(parse_slurm_time(bad)) << bad;
  }
}

TEST(Calendar, DurationsReadBack) {
  for (const Time seconds : {0, 1, 61, 5400, 7200, 1209600}) {
    EXPECT_EQ(parse_duration(format_duration(seconds)).value(), seconds);
  }
  EXPECT_EQ(parse_duration("1.5H").value(), 5400);
  for (const char* bad : {"14", "0.5s", "-1d", "1e30d", "d"})
    EXPECT_FALSE(parse_duration(bad)) << bad;
}

// Central Europe, spelt out so that it needs no time zone files.
class InBerlin : public testing::Test {
 protected:
  void SetUp() override { set_zone("CET-1CEST,M3.5.0,M10.5.0/3"); }
  void TearDown() override { set_zone("UTC0"); }
  static void set_zone(const char* zone) {
    setenv("TZ", zone, 1);
    tzset();
  }
};

TEST_F(InBerlin, PeriodsStartAtLocalMidnight) {
  const Time wednesday = 1779271200;  // 2026-05-20 12:00 CEST
  EXPECT_EQ(period_start(ResetPeriod::kDaily, wednesday), wednesday - 12 * 3600);
  EXPECT_EQ(period_start(ResetPeriod::kWeekly, wednesday), midnight(2026, 5, 17));
  EXPECT_EQ(period_start(ResetPeriod::kMonthly, wednesday), midnight(2026, 5, 1));
  EXPECT_EQ(period_start(ResetPeriod::kQuarterly, wednesday), midnight(2026, 4, 1));
  EXPECT_EQ(period_start(ResetPeriod::kYearly, wednesday), 1767222000);
  EXPECT_FALSE(period_start(ResetPeriod::kNone, wednesday));
}

TEST_F(InBerlin, ADayMayHave23Hours) {
  const Time sunday = midnight(2026, 3, 29).value();
  EXPECT_EQ(midnight(2026, 3, 30), sunday + 23 * 3600);
  EXPECT_EQ(midnight(sunday + 22 * 3600), sunday);
  EXPECT_FALSE(midnight(2026, 2, 29));
}

}  // namespace
}  // namespace priority
