// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/files/account_files.h"

#include <gmock/gmock.h>
#include "site/files/sacctmgr_dump.h"

namespace priority::site {
namespace {

Result<Site> accounts_from(const std::vector<std::string>& files, std::string_view cluster = "") {
  AccountRecords records;
  for (const std::string& text : files) {
    if (auto read = read_account_file(bytes_of(text), cluster, records); !read)
      return failure(read.error());
  }
  return records.build();
}

// Each association as `parent>account/user:shares`.
std::vector<std::string> outline(const Site& accounts) {
  const auto& all = accounts.accounting.associations;
  std::vector<std::string> lines;
  for (const Association& each : std::span(all).subspan(1)) {
    lines.push_back(all[each.parent - 1].account + ">" + each.account + "/" + each.user + ":" +
                    (each.use_parent ? "parent" : std::to_string(static_cast<int>(each.shares))));
  }
  return lines;
}

TEST(AccountFiles, EachKindGivesTheSameTree) {
  for (const char* text : {
           "Parent - root\nAccount - sci:Fairshare=3\nParent - sci\nAccount - bio:Fairshare=2\n"
           "Parent - bio\nUser - ann:Fairshare=parent\n",
           "Account|User|Par Name|Share\nbio|ann||parent\nbio||sci|2\nsci||root|3\nroot|||1\n",
           "Account|User|Par Name|Share\nbio|ann||parent\nbio||sci|2\nsci||root|3\nTotal|||5\n",
           "Account|User|RawShares|NormShares|FairShare\nroot|||0.0|\n sci||3|1.0|\n  bio||2|1.0|\n"
           "   bio|ann|parent|1.0|0.5\n",
           "\xef\xbb\xbf"
           "Account;User;ParentName;Fairshare\r\nsci;;root;3\r\n\"bio\";;sci;2\r\nbio;ann;;"
           "parent\r\n;;;\r\n",
       }) {
    EXPECT_THAT(outline(accounts_from({text}).value()),
                testing::ElementsAre("root>sci/:3", "sci>bio/:2", "bio>bio/ann:parent"))
        << text;
  }
}

TEST(AccountFiles, FilesAddUpAndTheLastValueCounts) {
  const Site accounts =
      accounts_from({"Account|User|RawShares|RawUsage\nroot|||9\n sci||1|9\n  bio||1|9\n   "
                     "bio|ann|1|4\n   bio|ann|1|5\n",
                     "Cluster|Account|User|Share|GrpTRES\nother|bio||9|\nlab|bio||7|cpu=8,mem=2G\n",
                     "Name|Priority|UsageFactor|Preempt|GraceTime|MaxTRESPU\nhigh|100|2.000000|a,b|"
                     "00:02:00|gres/gpu=4\n"},
                    "lab")
          .value();
  EXPECT_THAT(outline(accounts),
              testing::ElementsAre("root>sci/:1", "sci>bio/:7", "bio>bio/ann:1"));
  EXPECT_THAT(accounts.sshare_usage, testing::ElementsAre(0, 0, 0, 9));
  EXPECT_EQ(accounts.association_rules[2].limits.at(1),
            (Limit{Limit::Measure::kTres, Limit::Reach::kGroup, kMemory, 2048}));
  EXPECT_EQ(accounts.cluster.qos, (std::vector<Qos>{{1, "high", 100, 2}}));
  const AccountRules& high = accounts.qos_rules[0];
  EXPECT_THAT(high.preempts, testing::ElementsAre("a", "b"));
  EXPECT_EQ(std::tuple(high.grace, high.limits.at(0).reach), std::tuple(120, Limit::Reach::kUser));
}

TEST(AccountFiles, ACircleOfParentsIsCutAtTheRoot) {
  EXPECT_THAT(outline(accounts_from({"Account|ParentName\na|b\nb|a\n"}).value()),
              testing::ElementsAre("root>a/:1", "a>b/:1"));
}

TEST(AccountFiles, AFaultIsNamed) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"Name|GrpTRES\nnormal|8\n", "line 2: GrpTRES '8' is not a list like cpu=4"},
           {"Name|MaxJobsPU\nnormal|few\n", "is not a whole number"},
           {"Name|Priority\nnormal|1|2\n", "more values than the header"},
           {"Account|Share\na|9.000\n", "fairshare '9.000' is ambiguous"},
           {"Name|Priority\nnormal|1,000\n", "priority '1,000' is ambiguous"},
           {"Account|User|RawUsage\na|ann|12.500\n", "'12.500' is ambiguous"},
           {"Name|Priority\n", "a header and nothing else"},
           {"      Name   Priority\n", "again with -P"},
           {"normal|0|1.0\n", "nor the header of"},
           {"Cluster|Account\na|x\nb|x\n", "choose one with --cluster"}}) {
    EXPECT_THAT(accounts_from({text}).error(), testing::HasSubstr(message));
  }
}

TEST(SacctmgrDump, ReadsTheTree) {
  const Accounting read =
      read_sacctmgr_dump(
          bytes_of("# comment\n"
                   "QOS - 'high':Priority=10:UsageFactor=2.000000\n"
                   "Cluster - 'c':Fairshare=1\nParent - 'root'\n"
                   "Account - 'a-1':Description='Ann's: lab':Fairshare=40:Priority=7\n"
                   "parent - a-1\n"
                   "User - 'ann':Fairshare=2147483647\n"
                   "User - 'ann':Partition='gpu':fairshare=5\n"))
          .value();
  const auto& tree = read.associations;
  ASSERT_EQ(tree.size(), 4);
  EXPECT_EQ(tree[1].account, "a-1");
  EXPECT_EQ(tree[1].shares, 40);
  EXPECT_TRUE(tree[2].use_parent);
  EXPECT_EQ(tree[2].parent, tree[1].id);
  EXPECT_EQ(tree[2].priority, 7);
  EXPECT_EQ(tree[3].partition, "gpu");
  EXPECT_EQ(tree[3].shares, 5);
  EXPECT_EQ(accounts_from({"QOS - 'high':Priority=10:UsageFactor=2.000000"}).value().cluster.qos,
            (std::vector<Qos>{{1, "high", 10, 2}}));
}

TEST(SacctmgrDump, NamesTheLineThatIsWrong) {
  const auto error = [](std::string_view text) {
    return read_sacctmgr_dump(bytes_of(text)).error();
  };
  EXPECT_THAT(error("\nParent - 'x'"), testing::HasSubstr("line 2: the parent 'x'"));
  EXPECT_THAT(error("Account - a:Fairshare=many"), testing::HasSubstr("fairshare 'many'"));
  EXPECT_THAT(error("Account - a\nAccount - A"), testing::HasSubstr("comes twice"));
  EXPECT_THAT(error("Account|User\n"), testing::HasSubstr("not a line of `sacctmgr dump`"));
  EXPECT_THAT(error("# nothing"), testing::HasSubstr("names no account"));
}

}  // namespace
}  // namespace priority::site
