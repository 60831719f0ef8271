// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/table.h"

#include <gtest/gtest.h>

#include <cmath>

namespace priority {
namespace {

TEST(Table, FindsEveryRowInAnyCaseAsItGrows) {
  Table table({"even", "all"});
  for (int row = 0; row < 1000; ++row) {
    ASSERT_TRUE(
        table.add("Row" + std::to_string(row), {row % 2 == 0 ? row : kMissing, -1.0 * row}));
  }
  EXPECT_FALSE(table.add("ROW7", {1, 1}));
  EXPECT_FALSE(table.find_row("row1000"));
  for (int row = 0; row < 1000; ++row) {
    const std::string name = "rOW" + std::to_string(row);
    EXPECT_EQ(table.value(name, "all"), -row);
    EXPECT_EQ(std::isnan(table.value(name, "even")), row % 2 != 0);
  }
}

}  // namespace
}  // namespace priority
