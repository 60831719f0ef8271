// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/policy_file.h"
#include <fmt/format.h>

#include <gmock/gmock.h>

#include <cmath>

#include "core/formula/vocabulary.h"
#include "core/site.h"

namespace priority {
namespace {

std::string file_fault(const std::string& text, const std::string& parameters = "file=p") {
  Settings settings;
  settings.parameters = parameters;
  settings.policy_text = text;
  const auto policy = Policy::compile(settings, tres_with_gpu());
  return policy ? "accepted" : policy.error()[0].message;
}

std::string numbered(const std::string& before, const std::string& after, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += fmt::format("{}{}{}", before, i, after);
  return text;
}

class PolicyFile : public testing::Test {
 protected:
  PolicyFile() { site.user("ann", "root"); }

  Site site;
};

TEST_F(PolicyFile, TakesCommentsContinuedLinesLetsAndLedgers) {
  const std::string text =
      "# It's a comment (with a parenthesis\n"
      "Account_Data = \"my projects.csv\"\n"
      "let Double = 2 * cpus   # twice\n"
      "age = if(qos == 'a#b',\n"
      "\n"
      "1,   # not indented, but inside\n"
      "  double)\n"
      "  site = double\n"
      "    + later\n"
      "    == 9\n"
      "[ Ledger GPU ]\n"
      "  charge = gpus\n"
      "  half_life = 3d\n"
      "  shares = account.gpu_shares\n"
      "let later = 1\n"
      "[ledger month]\n"
      "half_life = none\nreset = Monthly\nwindow = 14-0\nshares = users\nper = partition";
  for (const std::string line_end : {"\n", "\r\n", "\r", " \t\n"}) {
    std::string saved;
    for (const char c : text) saved += c == '\n' ? line_end : std::string(1, c);
    site.policy_file(saved);
    const Snapshot snapshot = site.snapshot();
    const Parameters& read = snapshot.policy().parameters();
    EXPECT_EQ(read.account_data, "my projects.csv");
    EXPECT_EQ(snapshot.policy().formula(kAge)->text(), "if(qos == 'a#b', 1, double)");
    const Job& job = site.job("ann", 4);
    EXPECT_EQ(snapshot.explain(job, {}, kAge).result, 8);
    EXPECT_EQ(snapshot.explain(job, {}, kSite).result, 1);
    ASSERT_EQ(read.ledgers.size(), 2);
    const LedgerRule& gpu = read.ledgers[0];
    EXPECT_EQ(std::tuple(gpu.name, gpu.charge.text(), gpu.half_life, gpu.per_partition),
              std::tuple("gpu", "gpus", 3 * kDay, false));
    EXPECT_THAT(snapshot.policy().columns(Need::kAccountTable).numbers,
                testing::ElementsAre("gpu_shares"));
    const LedgerRule& month = read.ledgers[1];
    EXPECT_EQ(std::tuple(month.charge.text(), month.half_life, month.reset, month.window,
                         month.shares, month.per_partition),
              std::tuple("billing * usage_factor", 0, ResetPeriod::kMonthly, 14 * kDay,
                         ShareSource::kUsers, true));
  }
}

TEST_F(PolicyFile, ALedgerThatResetsDecaysOnlyIfItSaysSo) {
  site.policy_file(
      "[ledger quota]\nreset = monthly\n[ledger both]\nhalf_life = 3d\nreset = monthly\n"
      "[ledger plain]\nreset = none");
  const auto rules = site.context().policy->parameters().ledgers;
  EXPECT_EQ(rules[0].half_life, 0);
  EXPECT_EQ(rules[1].half_life, 3 * kDay);
  EXPECT_EQ(rules[2].half_life, std::nullopt);
}

TEST_F(PolicyFile, ErrorsGiveLineColumnAndTheNearestName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"let boost = 2\nage = min(1,\n   bost)",
       "p line 3, column 4: age: unknown name 'bost'; did you mean 'boost'?"},
      {"\nfairshar = 1", "line 2, column 1: unknown key 'fairshar'; did you mean 'fairshare'?"},
      {"age = min(1, 2\nqos = 1", "line 1, column 10: age: unclosed '('"},
      {"age = 1\n+ 2", "line 2, column 1: unexpected '+ 2'; write key = value, or indent"},
      {"age = 1 + \\\n 2", "to continue a line of the policy file, indent the next"},
      {"age =  # none", "line 1, column 6: age: the formula is empty"},
      {"age = qos == 'é' + $", "line 1, column 20: "},
      {"age = qos == 'a\n  '", "line 1, column 14: age: unclosed quote"},
      {"age = 1\nAGE = 2", "line 2, column 1: age: repeated"},
      {"calc_period = 5", "line 1, column 15: calc_period: '5' is ambiguous"},
      {"user_data = a.csv\n  b.csv", "a path must be on one line"},
      {"file = other", "cannot name another"},
      {"PriorityWeightAge = 5", "stay in slurm.conf"},
      {"boost = 5", "write 'let boost ='"},
      {"charge = 1", "after a [ledger NAME] header"},
      {"let wait = 1", "line 1, column 5: 'wait' is a built-in name"},
      {"let 2x = 1", "cannot be a let's name"},
      {"let a = 1\nlet A = 2", "line 2, column 5: the let 'a' is given twice"},
      {"let a = b\nlet b = 1", "only the lets above it"},
      {"let a = a", "only the lets above it"},
      {"let a = qos", "is text"},
      {"let a = user_rank()\nlet b = a\nage = user_sum(b)", "line 3, column 16: age: 'b' reads"},
      {"let a = 1 +\n  account.x", "line 2, column 3: a: account.x: no table is named by"},
      {"qos_data = q\nage = qos.x\nqos = qos.x == 'a'",
       "line 3, column 7: qos: qos.x=='a': the "
       "column 'x' is used both as text and as a number"},
      {"[ledger a", "unclosed '['"},
      {"[gpu]", "line 1, column 2: unknown section 'gpu'; write [ledger NAME]"},
      {"[ledger]", "cannot be a ledger's name"},
      {"[ledger a] charge = 1", "line 1, column 12: unexpected 'charge = 1'"},
      {"[ledger a]\n[ledger A]", "line 2, column 9: the ledger 'a' is given twice"},
      {"[ledger a]\nhalflife = 1d", "did you mean 'half_life'?"},
      {"[ledger a]\nage = 1", "move this one above it"},
      {"[ledger a]\nreset = montly", "line 2, column 9: reset: 'montly' is none of"},
      {"[ledger a]\nper = qos", "neither 'partition' nor 'none'"},
      {"[ledger a]\nshares = account.x", "line 2, column 10: shares: account.x: no table"},
      {"[ledger a]\nshares = 2*account.x", "write assigned, users, grants, account.COLUMN"},
      {"age = fair_tree(gpus)\n[ledger gpu]",
       "column 17: age: unknown ledger 'gpus'; did you mean"},
      {"age = gpu\n[ledger gpu]", "fair_tree(gpu)"},
      {"age = raw_usage(a,-1)\n[ledger a]", "give it a reset"},
      {"age = raw_usage(a,-2)\n[ledger a]\nreset = daily", "only one earlier period"},
      {"age = level_fs(a,-1)\n[ledger a]\nreset = daily", "expected ')'"},
      {"let old = wait > 1d\n[ledger a]\ncharge = old",
       "line 1, column 11: charge: wait: the ledger 'a' prices a run once"}};
  for (const auto& [text, expected] : cases) {
    EXPECT_THAT(file_fault(text), testing::HasSubstr(expected)) << text;
  }
}

TEST_F(PolicyFile, AChargeReadsNothingThatChangesWhileAJobRuns) {
  for (const std::string name : {"age_factor", "fairshare_factor", "level_fs", "raw_usage(a)",
                                 "user_shares", "user_running", "queue_count()", "user_rank()"}) {
    EXPECT_THAT(file_fault("[ledger a]\ncharge = " + name),
                testing::HasSubstr("prices a run once"));
  }
  EXPECT_EQ(file_fault("[ledger a]\ncharge = nodes * hour * under('x') * interactive"), "accepted");
}

TEST_F(PolicyFile, AKeyStandsInOnePlaceOnly) {
  EXPECT_EQ(file_fault("let a = 1", "age=a,file=p"), "accepted");
  EXPECT_EQ(file_fault("\nage = 1", "AGE=1,file=p"),
            "p line 2, column 1: age: this key is given in PriorityParameters too");
  EXPECT_EQ(file_fault("[ledger a]\nshares = users", "shares=users,file=p"), "accepted");
}

TEST_F(PolicyFile, OneThatWasNotReadIsAProblem) {
  site.settings.parameters = "file=p";
  site.settings.policy_fault = "p: no such file";
  const auto policy = Policy::compile(site.settings, default_tres());
  ASSERT_FALSE(policy);
  EXPECT_EQ(policy.error()[0].setting, kPolicyFileSetting);
  EXPECT_EQ(policy.error()[0].message, "p: no such file");
}

TEST_F(PolicyFile, HasLimitsOfSizeLetsAndLedgers) {
  using testing::HasSubstr;
  EXPECT_EQ(file_fault(std::string(65536, '#')), "accepted");
  EXPECT_THAT(file_fault(std::string(65537, '#')), HasSubstr("64 KiB"));
  EXPECT_EQ(file_fault(numbered("let a", " = 1\n", 128)), "accepted");
  EXPECT_THAT(file_fault(numbered("let a", " = 1\n", 129)), HasSubstr("at most 128 lets"));
  EXPECT_EQ(file_fault(numbered("[ledger a", "]\n", 16)), "accepted");
  EXPECT_THAT(file_fault(numbered("[ledger a", "]\n", 17)), HasSubstr("at most 16 ledgers"));
  const std::string long_sum = " = 0" + numbered("+", "", 1000) + "\n";
  EXPECT_THAT(file_fault(numbered("let a", long_sum, 5) + "age = a0+a1+a2+a3+a4"),
              HasSubstr("8192 operations"));
}

TEST_F(PolicyFile, ALetIsWorkedOutOnceAndShowsByName) {
  // Written out in full, the last would have some 2^60 terms.
  std::string text = "let unused = 5\nlet a0 = cpus\n";
  for (int i = 1; i <= 60; ++i) {
    const std::string before = "a" + std::to_string(i - 1);
    text += fmt::format("let a{0} = {1} + {1}\n", i, before);
  }
  site.policy_file(text + "site = a60\nage = user_sum(a1)");
  const Job& job = site.job("ann", 3);
  const Snapshot snapshot = site.snapshot();
  EXPECT_EQ(snapshot.explain(job, {}, kSite).result, std::ldexp(3, 60));
  const Explanation age = snapshot.explain(job, {}, kAge);
  ASSERT_EQ(age.lets.size(), 2);
  EXPECT_EQ(std::pair(age.lets[1].name, age.lets[1].value), std::pair(std::string("a1"), 6.0));
}

TEST_F(PolicyFile, ALetHidesAVariableOfALaterRelease) {
  // As if `wait` had been added after the file was written.
  Vocabulary vocabulary;
  vocabulary.lets.push_back({"wait", parse_body("7", vocabulary, nullptr)});
  EXPECT_EQ(parse_formula("wait + 1", vocabulary, nullptr).evaluate({}), 8);
}

TEST_F(PolicyFile, OneKeyCanBeChangedAddedOrRemoved) {
  const std::string text =
      "age = min(1,\n  2) # c\nlet a = 1\n[ledger x]\nreset = daily\n[ledger y]";
  const auto with = [&](const char* key, const char* value) {
    return with_policy_key(text, key, value).value_or("refused");
  };
  using testing::EndsWith;
  using testing::HasSubstr;
  using testing::StartsWith;
  EXPECT_THAT(with("AGE", "3"), StartsWith("AGE = 3\n # c\nlet a = 1\n"));
  EXPECT_THAT(with("age", ""), StartsWith("\n # c\nlet a = 1\n"));
  EXPECT_THAT(with("qos", "3"), HasSubstr("let a = 1\nqos = 3\n[ledger x]"));
  EXPECT_THAT(with("let.a", "2"), HasSubstr("\nlet a = 2\n[ledger x]"));
  EXPECT_THAT(with("let.b", "2"), EndsWith("[ledger y]\nlet b = 2\n"));
  EXPECT_THAT(with("ledger.x.reset", "none"), EndsWith("[ledger x]\nreset = none\n[ledger y]"));
  EXPECT_THAT(with("ledger.x.window", "1d"), EndsWith("daily\nwindow = 1d\n[ledger y]"));
  EXPECT_THAT(with("ledger.y.reset", "none"), EndsWith("daily\n[ledger y]\nreset = none\n"));
  EXPECT_THAT(with("ledger.z.charge", "1"), EndsWith("[ledger y]\n[ledger z]\ncharge = 1\n"));
  EXPECT_EQ(with("ledger.x", "1"), "refused");
  EXPECT_EQ(with("age", "1\nqos = 2"), "refused");
}

TEST_F(PolicyFile, ItsNameCanBeFoundAndReplaced) {
  EXPECT_EQ(policy_file_named("age=min(1,file=2), FILE = 'a,b'"), "a,b");
  EXPECT_EQ(policy_file_named("age=1"), "");
  EXPECT_EQ(with_policy_file("file=a,age=1", "/b c"), "age=1,file='/b c'");
}

}  // namespace
}  // namespace priority
