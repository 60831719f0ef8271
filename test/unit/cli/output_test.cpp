// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>
#include "cli/output/json_writer.h"
#include "cli/output/metrics.h"
#include "cli/output/text.h"
#include "priority/table.h"

namespace priority::cli {
namespace {

TEST(JsonWriter, WritesWholeNumbersPlainAndUnknownOnesAsNull) {
  JsonWriter json;
  json.object().field("a", 3.0).field("b", 0.25).field("c", kMissing).field("d", kInfinity);
  json.field("e", std::optional<int>()).array("f").value(true).object();
  EXPECT_EQ(json.text(), R"({"a":3,"b":0.25,"c":null,"d":null,"e":null,"f":[true,{}]})");
}

TEST(JsonWriter, AnyBytesBecomeAsciiText) {
  EXPECT_EQ(JsonWriter().value(std::string_view("\"\x1b\xc3\xa9\xff")).text(),
            R"("\"\u001b\u00e9\ufffd")");
}

TEST(FormatHours, HasFewerDecimalsAsItGrows) {
  for (const auto& [hours, text] :
       std::vector<std::pair<double, std::string>>{{0, "0"},
                                                   {0.0004, "0.0004"},
                                                   {0.254, "0.25"},
                                                   {96.54, "96.5"},
                                                   {999.99, "1,000"},
                                                   {61250.4, "61,250"},
                                                   {-250000, "-250,000"},
                                                   {1234567, "1,234,567"}}) {
    EXPECT_EQ(format_hours(hours), text);
  }
}

TEST(TextTable, AlignsTextLeftAndNumbersRight) {
  TextTable table({"<USER", "JOBS"});
  table.add({"ann", "7"});
  Invocation call;
  call.noheader = true;
  table.add({"robert", "120"});
  EXPECT_EQ(table.render(call), "ann       7\nrobert  120\n");
}

TEST(TextTable, DropsOnlyColumnsThatAreEmptyInEveryRow) {
  TextTable table({"<USER", "<QOS", "JOBS", "<NOTES"});
  table.add({"ann", "", "7", ""});
  table.add({"bob", "", "", ""});
  table.drop_empty_columns();
  Invocation call;
  call.parsable = true;
  EXPECT_EQ(table.render(call), "USER|JOBS\nann|7\nbob|\n");
}

TEST(TextTable, ANameStaysOneCellOfTextForScripts) {
  TextTable table({"<USER", "PLACES"});
  table.add({"=a|b\n", "-3"});
  Invocation call;
  call.parsable = true;
  EXPECT_EQ(table.render(call), "USER|PLACES\n'=a\\x7cb\\x0a|-3\n");
}

TEST(PrometheusText, EscapesLabelsAndLeavesOutWhatIsMissing) {
  PrometheusText text("lab");
  text.gauge("x", "Help.")
      .add(kInfinity, PrometheusText::labels({{"user", "a\"\n"}}))
      .add(kMissing);
  EXPECT_EQ(text.text(),
            "# HELP spolicy_x Help.\n# TYPE spolicy_x gauge\n"
            R"(spolicy_x{cluster="lab",user="a\"\\x0a"} +Inf)"
            "\n");
}

}  // namespace
}  // namespace priority::cli
