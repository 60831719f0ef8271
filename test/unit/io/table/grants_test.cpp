// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/table/grants.h"

#include <gmock/gmock.h>

namespace priority {
namespace {

// As grants_csv() writes it, without the header; or the error.
std::string grants_in(std::string_view bytes) {
  const auto table = parse_grants(bytes, "g.csv");
  if (!table) return table.error();
  const std::string csv = grants_csv(table->grants());
  return csv.substr(csv.find('\n') + 1);
}

TEST(GrantsTable, IsTheSameHoweverItWasSaved) {
  const std::string rows =
      "\"physics\",\"\",200000,2026-10-01,2027-09-30,\n"
      "\"physics\",\"ann\",12.5,2026-10-31,,quarterly\n";
  for (const std::string& bytes : std::vector<std::string>{
           "account,user,hours,start,end,renew\n" + rows,
           "\xef\xbb\xbfGrants 2027\r\n\r\nAccount;Hours;Start Date;End Date;Renew;User;PI\r\n"
           "physics;200.000;01.10.2026;30.09.2027;;;A. Smith\r\n;;;;;;\r\n"
           "physics;12,5;31.10.2026;;Quarterly;ann;\r\n",
           "renew\tend\tstart\thours\tuser\taccount\n"
           "\t9/30/2027\t10/1/2026\t200,000\t\tphysics\n# a remark\n"
           "quarterly\tn/a\t10/31/2026\t12.5\tann\tphysics"}) {
    EXPECT_EQ(grants_in(bytes), rows) << bytes;
  }
  EXPECT_EQ(grants_in("account,user,hours,start,end,renew\n" + rows + "Total,,200012.5"), rows);
  EXPECT_EQ(grants_in("user,hours\nann,5"), "\"\",\"ann\",5,,,\n");
}

TEST(GrantsTable, NamesTheLineAndTheCauseOfEachFault) {
  const std::string header = "account,hours,start,end,renew\nfine,1,,,\n";
  for (const auto& [row, cause] : std::vector<std::pair<std::string, std::string>>{
           {"a,,2027-01-01,,", "'a' has no hours"},
           {"a,lots,,,", "hours: 'lots' is not a plain number"},
           {"a,2027-01-01,,,", "is not a plain number"},
           {"a,yes,,,", "is not a plain number"},
           {"a,-5,,,", "hours: -5 is not between 0 and"},
           {",5,,,", "names no account and no user"},
           {"a,5,2027-02-01,2027-01-31,", "it ends on 2027-01-31, before it starts on 2027-02-01"},
           {"a,5,2027-02-30,,", "start: '2027-02-30'"},
           {"a,5,2027,,", "start: '2027' is not a date"},
           {"a,5,46388,,", "a spreadsheet's day number"},
           {"a,5,03/04/2027,,", "day or month first?"},
           {"a,5,,,monthly", "renew needs a start"},
           {"a,5,2027-01-01,,weekly", "'weekly' is not monthly, quarterly or yearly"},
           {"ERROR: the connection was lost", "has no hours"}}) {
    EXPECT_THAT(grants_in(header + row),
                testing::AllOf(testing::StartsWith("g.csv line 3: "), testing::HasSubstr(cause)));
  }
}

TEST(GrantsTable, RefusesAHeaderThatWouldSilentlyLoseAColumn) {
  EXPECT_THAT(grants_in("account,hours,expires\na,1,2027-01-01"),
              testing::HasSubstr("there is no column 'end', but there is 'expires'"));
  EXPECT_THAT(grants_in("account,hours,Username\na,1,ann"), testing::HasSubstr("no column 'user'"));
  EXPECT_THAT(grants_in("account,hours,period\na,1,monthly"),
              testing::HasSubstr("no column 'renew'"));
  EXPECT_THAT(grants_in("account,CPU hours\na,1"), testing::HasSubstr("'cpu_hours'"));
  EXPECT_THAT(grants_in("name,hours\na,1"), testing::HasSubstr("no column 'account' or 'user'"));
  EXPECT_EQ(parse_grants("account,hours\na,1\nb,1\na,1", "")->remark(),
            "line 4 repeats line 2, and both count");
}

}  // namespace
}  // namespace priority
