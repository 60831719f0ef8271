// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace priority {
namespace {

TEST(Text, SplitDropsEmptyPiecesAndSpaces) {
  EXPECT_THAT(split(" a, ,b c,", ','), testing::ElementsAre("a", "b c"));
}

TEST(Text, NumbersMustBeWholeAndFinite) {
  EXPECT_EQ(parse_number("+1.5e3"), 1500);
  EXPECT_EQ(parse_number(".03"), 0.03);
  for (const char* bad : {"", "1x", "nan", "inf", "+-1", "1e999"}) {
    EXPECT_FALSE(parse_number(bad)) << bad;
  }
}

TEST(Text, SuggestsOnlyWhatIsClose) {
  const std::vector<std::string> names{"level_fs", "wait", "cpus"};
  EXPECT_EQ(suggestion("LEVLE_FS", names), "; did you mean 'level_fs'?");
  EXPECT_EQ(suggestion("banana", names), "");
}

TEST(Text, PrintableDefusesTerminalControls) {
  EXPECT_EQ(printable("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(printable("Zoë \xff"), "Zoë \\xff");
}

}  // namespace
}  // namespace priority
