// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/table/reader.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <random>

#include "io/file.h"
#include "io/table/writer.h"
#include "priority/calendar.h"

namespace priority {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

Result<Table> table_of(std::string_view bytes) {
  const std::vector<std::string> required{"end_date", "budget"};
  return parse_table(bytes, "t.csv", required);
}

std::string table_error(std::string_view bytes) {
  const auto table = table_of(bytes);
  return table ? "no error" : table.error();
}

double table_value(const std::string& bytes, std::string_view column) {
  const auto table = table_of(bytes);
  EXPECT_TRUE(table) << bytes << ": " << table.error();
  return table ? table->value("a", column) : kMissing;
}

double midnight_of(int year, int month, int day) {
  return static_cast<double>(midnight(year, month, day).value_or(0));
}

std::string as_utf16(std::string_view ascii, bool little_endian) {
  std::string bytes = little_endian ? "\xff\xfe" : "\xfe\xff";
  for (const char c : ascii) bytes += little_endian ? std::string{c, '\0'} : std::string{'\0', c};
  return bytes;
}

TEST(TableReader, EverySpreadsheetFormGivesTheSameValues) {
  const std::string tabs = "account\tend_date\tbudget\r\nphysics\t2026-03-31\t1234.5\r\n";
  for (const std::string& form : std::vector<std::string>{
           "account,end_date,budget\nphysics,2026-03-31,1234.5\n",
           "account,end_date,budget\rphysics,2026-03-31,1234.5",
           "\xef\xbb\xbf\"Account\";\"End Date\";BUDGET\r\n\r\n;;\r\nPHYSICS;31.03.2026;1234,5\r\n",
           "Projects, March, by Ann, Bob\n\naccount;end_date;budget\nphysics;31 Mar 2026;1.234,5",
           "sep=|\naccount|end_date|budget\n physics | 2026-03-31 | 1234.5 \n",
           "account,note,end_date,budget,\nphysics,\"a,\n\"\"b\"\"\",2026-03-31,\"1,234.5\",\n",
           "# in use\n,account,end_date,budget\n0,physics,2026-03-31,\"1234,5\"\n# end\n",
           "budget,end_date,account\n1234.5,2026-03-31,physics\nbudget,end_date,account\n", tabs,
           as_utf16(tabs, true), as_utf16(tabs, false)}) {
    const auto table = table_of(form);
    ASSERT_TRUE(table) << form << ": " << table.error();
    EXPECT_EQ(table->names().size(), 1U) << form;
    EXPECT_EQ(table->value("physics", "end_date"), midnight_of(2026, 3, 31)) << form;
    EXPECT_EQ(table->value("physics", "budget"), 1234.5) << form;
  }
}

TEST(TableReader, ReadsDatesHoweverTheyAreSpelt) {
  for (const std::string date :
       {"2026-03-31", "2026/3/31", "31.03.2026", "31.3.26", "31 Mar 2026", "31-MAR-26", "3/31/2026",
        "31/03/2026", "March 31st, 2026", "Tue, 31 Mar 2026", "2026-03-31T17:00:00Z", "20260331",
        "3/31/26 5:00 PM"}) {
    EXPECT_EQ(table_value("account;end_date\na;" + date, "end_date"), midnight_of(2026, 3, 31))
        << date;
  }
  EXPECT_EQ(table_value("account;end_date\na;Thurs 3rd of Sept. '70", "end_date"),
            midnight_of(2070, 9, 3));
  EXPECT_EQ(table_value("account,end_date\na,03.04.2026", "end_date"), midnight_of(2026, 4, 3));
  EXPECT_EQ(table_value("account,end_date\na,04/04/2026", "end_date"), midnight_of(2026, 4, 4));
}

TEST(TableReader, TakesTheDecimalMarkFromOtherCellsOrTheSeparator) {
  EXPECT_EQ(table_value("account,budget\na,1.250", "budget"), 1.25);
  EXPECT_EQ(table_value("account;budget\na;1,250", "budget"), 1.25);
  EXPECT_EQ(table_value("account;budget\na;1.250\nb;0,5", "budget"), 1250);
  EXPECT_EQ(table_value("account;budget\na;1.250\nb;0.5", "budget"), 1.25);
  EXPECT_EQ(table_value("account\tbudget\na\t1,250\nb\t2,000,000", "budget"), 1250);
  EXPECT_EQ(table_value("account;budget\na;\xe2\x88\x92"
                        "1\xc2\xa0"
                        "250,5",
                        "budget"),
            -1250.5);
  EXPECT_EQ(table_value("account,budget\na,12.5%", "budget"), 0.125);
  EXPECT_TRUE(std::isnan(table_value("account,budget\na,N/A", "budget")));
}

TEST(TableReader, ErrorsNameFileLineAndCause) {
  for (const auto& [row, cause] : std::vector<std::pair<std::string, std::string>>{
           {"b,03/04/2026,1", "'03/04/2026' is ambiguous"},
           {"b,26-03-31,1", "is ambiguous"},
           {"b,2026-02-30,1", "not a day"},
           {"b,46112,1", "day number"},
           {"b,,\"1,250\"", "'1,250' is ambiguous"},
           {"b,,lots", "budget: 'lots' is neither"},
           {"b,,1,x,5", "beyond the header"},
           {",,1", "no name"},
           {"A,,1", "'A' is repeated: it is on line 2"},
           {"b,,1,\"x\nc,,2", "never closed"}}) {
    EXPECT_THAT(table_error("account,end_date,budget,note\r\na,,1,\"x\r\ny\"\r\n\r\n" + row),
                AllOf(StartsWith("t.csv line 5: "), HasSubstr(cause)));
  }
  EXPECT_THAT(table_error("account,budget,Budget\n"), HasSubstr("two columns"));
  EXPECT_THAT(table_error("\n\n"), HasSubstr("empty"));
  EXPECT_THAT(table_error("PK\x03\x04"), HasSubstr("save it as CSV"));
}

TEST(TableReader, OtherColumnsMayHoldTextAndRequiredOnesMayBeAbsent) {
  const auto table = table_of("Title\nuser,note,shares\nJos\xe9,03/04/2026,4\n");
  ASSERT_TRUE(table) << table.error();
  EXPECT_EQ(table->value("jos\xc3\xa9", "shares"), 4);
  EXPECT_TRUE(std::isnan(table->value("jos\xc3\xa9", "note")));
  EXPECT_FALSE(table->find_column("budget"));
}

TEST(TableReader, AFirstColumnThatCannotHoldNamesYieldsToTheOneHeadedSo) {
  const std::vector<std::string> required{"boost"};
  const auto accounts = [&](const std::string& text) {
    return parse_table(text, "t.csv", required, {}, "account").value();
  };
  for (const std::string text :
       {"No.,account,boost\n1,bio,0.5\n2,chem,1\n", "Nr,Account Name,boost\n7,bio,0.5\n3,chem,1\n",
        "id,account,boost\n0,bio,0.5\n1,chem,1\n", "school,account,boost\nsci,bio,0.5\nsci,law,1",
        "end,account,boost\n2026-12-31,bio,0.5\n5/1/2026,chem,1\n",
        "PI,account,boost\nAnn Lee,bio,0.5\nBob Ng,chem,1\n"}) {
    EXPECT_EQ(accounts(text).value("bio", "boost"), 0.5) << text;
    EXPECT_EQ(accounts(text).remark(), "") << text;
  }
  const Table either = accounts("project,account,boost\n1042,bio,0.5\n");
  EXPECT_EQ(either.value("1042", "boost"), 0.5);
  EXPECT_FALSE(either.find_row("bio"));
  EXPECT_THAT(either.remark(), HasSubstr("if they are in 'account', put it first"));
}

TEST(TableReader, NamesTheLimitOfColumns) {
  std::string header = "account,budget";
  for (int i = 0; i < 16383; ++i) header += ",c" + std::to_string(i);
  EXPECT_EQ(table_error(header + "\na,1\n"), "t.csv line 1: it is over the limit of 16384 columns");
}

TEST(TableReader, RefusesWhatWouldNotFitInMemory) {
  EXPECT_THAT(table_error(std::string(kMaxTableBytes + 1, 'a')), HasSubstr("limit of 64 MiB"));
  std::string sparse = "account";
  for (int i = 0; i < 10000; ++i) sparse += ",c" + std::to_string(i);
  for (int i = 0; i < 1000; ++i) sparse += "\na" + std::to_string(i);
  EXPECT_THAT(table_error(sparse), HasSubstr("too many empty cells"));
}

TEST(TableReader, RandomNumbersSurviveEitherDecimalMark) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const bool comma = trial % 2 == 0;
    const auto whole = random() % 100000000;
    std::string digits = std::to_string(whole);
    for (auto at = digits.size(); trial % 3 == 0 && at > 3;) {
      digits.insert(at -= 3, comma ? "." : ",");
    }
    const char separator = ",;\t"[random() % 3];
    const std::string text = std::string("account") + separator + "budget\na" + separator + '"' +
                             digits + (comma ? ",25\"" : ".25\"");
    EXPECT_EQ(table_value(text, "budget"), static_cast<double>(whole) + 0.25) << text;
  }
}

TEST(ReadFile, RefusesWhatIsTooBigOrWouldBlock) {
  const std::string fifo = testing::TempDir() + "fifo" + std::to_string(getpid());
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  EXPECT_THAT(read_file(fifo, 10).error(), HasSubstr("not a regular file"));
  unlink(fifo.c_str());
  EXPECT_THAT(read_file(fifo, 10).error(), StartsWith(fifo + ": No such file"));
  EXPECT_THAT(read_file("/dev/zero", 10, Streams::kAllow).error(), HasSubstr("limit of 10 bytes"));
  const std::string source = SOURCE_DIR "/CMakeLists.txt";
  const std::size_t size = read_file(source, 1 << 20).value().size();
  EXPECT_THAT(read_file(source, size).value(), StartsWith("# SPDX"));
  EXPECT_FALSE(read_file(source, size - 1));
}

TEST(TableReader, KeepsTextColumnsAsTheyAre) {
  const std::vector<std::string> numbers{"budget"};
  const std::vector<std::string> texts{"Owner"};
  const auto table =
      parse_table("Partition;Budget;Owner\r\na;1;none\r\nb;2\r\nc;3;\"x, y\"\r\nd;4; 007 \r\n",
                  "t.csv", numbers, texts);
  ASSERT_TRUE(table) << table.error();
  EXPECT_EQ(table->text("A", "owner"), "none");
  EXPECT_EQ(table->text("b", "owner"), "");
  EXPECT_EQ(table->text("c", "owner"), "x, y");
  EXPECT_EQ(table->text("d", "owner"), "007");
  EXPECT_EQ(table->value("d", "budget"), 4);
}

}  // namespace
TEST(TableWriter, KeepsOnlyTheWantedColumnsAndReadsBackTheSame) {
  const std::vector<std::string> numbers{"hours", "end_date"};
  const std::vector<std::string> texts{"name"};
  const auto read = [&](std::string_view csv) {
    return parse_table(csv, "t", numbers, texts).value();
  };
  const Table first =
      read("Account;Pay;Hours;End Date;Name\na,b;7;1,125;31.03.2026;5\" x\nc;7;inf;;\n");
  const Table second =
      read(table_csv(first, std::vector<std::string>{"hours", "end_date", "name"}, texts));
  EXPECT_THAT(second.columns(), testing::ElementsAre("hours", "end_date", "name"));
  EXPECT_EQ(second.value("a,b", "hours"), 1.125);
  EXPECT_EQ(second.value("a,b", "end_date"), first.value("a,b", "end_date"));
  EXPECT_EQ(second.text("a,b", "name"), "5\" x");
  EXPECT_TRUE(std::isinf(second.value("c", "hours")));
  EXPECT_TRUE(std::isnan(second.value("c", "end_date")));
}

}  // namespace priority
