// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/suffixes.h"

#include <gtest/gtest.h>

namespace priority {
namespace {

TEST(Suffixes, EachIs1024TimesTheOneBefore) {
  EXPECT_EQ(parse_amount("12"), 12);
  EXPECT_EQ(parse_amount("1.5K"), 1536);
  EXPECT_EQ(parse_amount("2m"), 2097152);
  EXPECT_EQ(parse_amount("1P"), 1125899906842624);
}

TEST(Suffixes, MemoryAndBurstBuffersCountMegabytes) {
  EXPECT_EQ(parse_amount("4G", base_unit_of("mem")), 4096);
  EXPECT_EQ(parse_amount("512K", base_unit_of("bb/lua")), 0.5);
  EXPECT_EQ(parse_amount("100", base_unit_of("mem")), 100);
  EXPECT_EQ(parse_amount("1K", base_unit_of("gres/gpu")), 1024);
}

TEST(Suffixes, AnythingElseIsNoAmount) {
  for (const char* text : {"", "G", "4X", "4GG", "a100"}) EXPECT_FALSE(parse_amount(text)) << text;
}

}  // namespace
}  // namespace priority
