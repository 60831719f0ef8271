// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/formula.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <muParser.h>

#include <cmath>
#include <random>

#include "priority/calendar.h"
#include "priority/cluster.h"
#include "priority/table.h"

namespace priority {
namespace {

// `wait` is missing and `cpus` is 4.
double evaluated(const std::string& text) {
  const auto formula = Formula::parse(text);
  if (!formula) throw std::runtime_error(text + ": " + formula.error());
  std::vector<double> values;
  for (const Input& input : formula->inputs())
    values.push_back(input.text == "wait" ? kMissing : 4);
  return formula->evaluate(values);
}

std::string refusal(const std::string& text) {
  const auto formula = Formula::parse(text);
  return formula ? "accepted" : formula.error();
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

TEST(Formula, OperatorsAndFunctions) {
  const std::vector<std::pair<std::string, double>> cases{
      {"1+2*3", 7},          {"10-4-3", 3},
      {"2^3^2", 512},        {"-2^2", -4},
      {"2^-1", 0.5},         {"2^-1*4", 2},
      {"1||0&&0", 1},        {"1+1==2&&3>=3", 1},
      {"!0+1", 2},           {"0/0", 0},
      {"1/0", kInfinity},    {"-1/0", -kInfinity},
      {"1/-0", kInfinity},   {"90s+30m", 1890},
      {"12H+7d", 648000},    {"1.5e3+.5", 1500.5},
      {"MIN(3,CPUS,2)", 2},  {"max(3,cpus)", 4},
      {"clamp(9,1,5)", 5},   {"clamp(-9,1,5)", 1},
      {"log2(8)", 3},        {"log(exp(2))", 2},
      {"floor(-1.5)", -2},   {"ceil(1.2)", 2},
      {"in(cpus,1,4,9)", 1}, {"in(cpus,1,9)", 0},
      {"1+in(2,2)*3", 4},    {"if(cpus>2,7,8)", 7},
      {" 1 <\tinf ", 1},     {"abs(-3)+sqrt(9)", 6},
      {"default(2,3)", 2},   {"1!=1", 0},
      {"mod(9,7)", 2},       {"mod(-1,7)", 6},
      {"mod(7.5,2)", 1.5},   {"mod(-14,7)", 0}};
  for (const auto& [text, expected] : cases) EXPECT_DOUBLE_EQ(evaluated(text), expected) << text;
}

TEST(Formula, ADateIsThatDaysMidnight) {
  const auto start = static_cast<double>(midnight(2027, 3, 31).value());
  EXPECT_EQ(evaluated("2027-03-31"), start);
  EXPECT_EQ(evaluated("2027-3-31+12h"), start + 43200);
  EXPECT_EQ(evaluated("2027-03-31-1h"), start - 3600);
  EXPECT_EQ(evaluated("(2028-02-01-2028-01-01)/1d"), 31);
  EXPECT_EQ(evaluated("today>=2099-01-01"), 0);
}

TEST(Formula, ArithmeticThatIsNoDateKeepsItsValue) {
  const std::vector<std::pair<std::string, double>> cases{
      {"2027 - 3 - 31", 1993}, {"(2027-3)-31", 1993},  {"1000-10-5", 985}, {"5000-100-1", 4899},
      {"1-0.5", 0.5},          {"2000-1-0.5", 1998.5}, {"3600/60/60", 1},  {"deadline>0", 1},
      {"deadline<inf", 1},     {"now>1800000000", 0},  {"now-1>2", 1}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(evaluated(text), expected) << text;
}

TEST(Formula, ADateInAnotherSpellingIsRefused) {
  for (const char* text :
       {"2027/03/31", "3/31/2027", "31/03/2027", "31-03-2027", "31.03.2027", "2027-02-30",
        "2027-31-03", "today>20270331", "today>3/31/27", "27-03-31<=now", "today>2027-03",
        "deadline<2027 - 03 - 31", "today==2027", "today+1d>=20990101", "(20270331-today)/30d",
        "now>=202001011200"}) {
    EXPECT_THAT(refusal(text), testing::HasSubstr("YYYY-MM-DD")) << text;
  }
  EXPECT_THAT(refusal("2027-03-31T12:00"), testing::HasSubstr("2027-03-31+12h"));
  for (const char* text : {"wait>14-0", "min(wait,7-0)/7d", "deadline-now<1-00"}) {
    EXPECT_THAT(refusal(text), testing::HasSubstr("14d")) << text;
  }
  EXPECT_THAT(refusal("time_limit<=1-12"), testing::HasSubstr("1d+12h"));
  for (const char* text : {"year>=2020-01-01", "weekday==0", "hour>=9h", "month==2027-03"}) {
    EXPECT_THAT(refusal(text), testing::HasSubstr("that it never is")) << text;
  }
  EXPECT_EQ(evaluated("20270331.0-20000000+1-0.5"), 270331.5);
}

TEST(Formula, AMissingValuePassesThroughAllButAnUntakenBranch) {
  for (const char* text :
       {"wait*0",       "wait^0",   "1^wait",      "wait/0",      "0/wait",          "!wait",
        "wait<1",       "wait!=1",  "min(1,wait)", "max(wait,1)", "clamp(1,wait,2)", "if(wait,1,1)",
        "if(1,wait,1)", "wait||1",  "1&&wait",     "in(wait,1)",  "in(1,1,wait)",    "sqrt(-1)",
        "inf-inf",      "mod(1,0)", "mod(wait,2)"}) {
    EXPECT_TRUE(std::isnan(evaluated(text))) << text;
  }
  for (const char* text :
       {"if(1,1,wait)", "if(0,wait,1)", "1||wait", "!(0&&wait)", "default(wait+1,1)"}) {
    EXPECT_EQ(evaluated(text), 1) << text;
  }
}

TEST(Formula, ErrorsPointAtTheSpotAndNameTheCause) {
  EXPECT_EQ(refusal("min(levle_fs,1)"),
            "unknown name 'levle_fs' at character 5; did you mean 'level_fs'?");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "empty"},
      {"1+", "ends at character 3"},
      {"min(1,2", "unclosed '(' at character 4"},
      {"1)", "unexpected ')' at character 2"},
      {"min", "'min' needs parentheses at character 1; note that `scontrol write config`"},
      {"1<2<3", "chained comparison at character 4"},
      {"qos='x'", "'=' at character 4; to compare, write '=='"},
      {"qos==\"x\"", "single quotes"},
      {"qos=='x", "unclosed quote at character 6"},
      {"qos==high", "unknown name 'high'"},
      {"qos+1", "'qos' is text at character 1"},
      {"1=='a'", "'a' is text at character 4"},
      {"in(qos,'a',1)", "is text"},
      {"if(1,'a','b')", "is text"},
      {"user", "is text"},
      {"qos=='é'&&$", "'$' at character 11"},
      {"2cpus", "unknown unit in '2cpus'"},
      {"1.2.3", "bad number"},
      {"abs(1,2)", "write abs(x)"},
      {"if(1,2)", "write if(condition,then,else)"},
      {"min()", "wrong number of arguments"},
      {"wait(1)", "not a function"},
      {"tres(gpu)", "a TRES in single quotes"},
      {"user_count(1)", "takes no argument"},
      {"user_sum(queue_max(cpus))", "do not nest"},
      {"user_sum(user_rank())", "do not nest"},
      {"acount.x", "unknown table"},
      {"5%2", "mod(a,b)"},
      {"under(1)", "'under' takes text at character 7"},
      {"under", "needs parentheses"},
      {"has('a')", "a second text"},
      {"level_fs(gpu)", "unknown ledger 'gpu'"},
      {"fair_tree(gpu)", "a TRES in single quotes"},
      {"user_sum(account_rank())", "do not nest"},
      {"account.", "no column"},
      {"1+\x1b", "'\\x1b' at character 3"}};
  for (const auto& [text, expected] : cases) {
    EXPECT_THAT(refusal(text), testing::HasSubstr(expected)) << text;
  }
}

TEST(Formula, LimitsOfLengthAndDepth) {
  EXPECT_EQ(evaluated("11" + repeated("+1", 2047)), 2058);
  EXPECT_THAT(refusal("111" + repeated("+1", 2047)), testing::HasSubstr("4096"));
  EXPECT_EQ(evaluated(repeated("(", 64) + "1" + repeated(")", 64)), 1);
  for (const char* opening : {"(", "-", "2^", "abs("}) {
    EXPECT_THAT(refusal(repeated(opening, 65) + "1"), testing::HasSubstr("64 levels")) << opening;
  }
  // As many operands left waiting as the language allows.
  EXPECT_EQ(evaluated(repeated("0||1&&0<1+1*if(0,1,", 64) + "1" + repeated(")", 64)), 1);
}

// The same random formula in our spelling and in muparser's.
struct Spellings {
  std::string ours;
  std::string theirs;
};

class RandomFormula {
 public:
  // Operators are strung together without parentheses, so that precedence is tested too.
  Spellings chain(int depth) {
    Spellings result = term(depth);
    bool compared = false;
    for (auto more = random_() % 4; more > 0; --more) {
      std::string op = pick({"+", "-", "*", "+", "-", "*", "/", "<", ">=", "==", "&&", "||"});
      const bool comparison = op == "<" || op == ">=" || op == "==";
      if (comparison && compared) op = "+";
      compared = (compared || comparison) && op != "&&" && op != "||";
      // Division by zero is defined differently on purpose.
      const Spellings right = op == "/" ? both(pick({"3", "0.7", "cpus"})) : term(depth);
      result = {result.ours + op + right.ours, result.theirs + op + right.theirs};
    }
    return result;
  }

 private:
  static Spellings both(const std::string& text) { return {text, text}; }
  std::string pick(const std::vector<std::string>& some) { return some[random_() % some.size()]; }

  Spellings term(int depth) {
    if (depth == 0) return both(pick({"cpus", "2", "0", "1.25", "7", "2^3^0.5", "(-2^2)"}));
    const Spellings a = chain(depth - 1);
    const auto around = [&](const std::string& before, const std::string& after) {
      return Spellings{before + a.ours + after, before + a.theirs + after};
    };
    switch (random_() % 8) {
      case 0:
        return around("(-(", "))");
      case 1:
        return around("sqrt(abs(", "))");
      case 2:
        return {"log(1+abs(" + a.ours + "))", "ln(1+abs(" + a.theirs + "))"};
      case 3:
        return around("exp(min(2,", "))");
      case 4:
        return around("(", ")^2");
      case 5:
        return around("max(", ",1,cpus-5)");
      case 6: {
        const Spellings b = chain(depth - 1);
        return {"if(" + a.ours + "," + b.ours + ",3)", "((" + a.theirs + ")?(" + b.theirs + "):3)"};
      }
      default:
        return term(0);
    }
  }

  std::mt19937 random_{1};
};

TEST(Formula, AgreesWithMuparser) {
  double cpus = 4;
  mu::Parser oracle;
  oracle.DefineVar("cpus", &cpus);
  oracle.EnableOptimizer(false);  // it folds && and || of constants as integers
  RandomFormula random;
  for (int round = 0; round < 3000; ++round) {
    const Spellings formula = random.chain(round % 3);
    oracle.SetExpr(formula.theirs);
    const double expected = oracle.Eval();
    ASSERT_NEAR(evaluated(formula.ours), expected, 1e-12 * (1 + std::abs(expected)))
        << formula.ours;
  }
}

}  // namespace
}  // namespace priority
