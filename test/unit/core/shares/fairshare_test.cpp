// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/fairshare.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/site.h"

namespace priority {
namespace {

TEST(FairTree, MergesTheUsersOfTiedAccounts) {
  Site site;
  site.user("idle", "root");
  for (const std::string account : {"a", "b"}) {
    site.account(account);
    site.user(account + "_light", account, 1, 100);
    site.user(account + "_heavy", account, 1, 900);
  }
  for (const std::string account : {"a", "b"}) {
    EXPECT_DOUBLE_EQ(site.standing(account + "_light").fairshare, 0.8);
    EXPECT_DOUBLE_EQ(site.standing(account + "_heavy").fairshare, 0.4);
  }
}

TEST(FairTree, EqualRatiosTieWhateverTheRounding) {
  for (int shares = 2; shares < 60; ++shares) {
    Site site;
    site.user("small", "root", 1, 0.1);
    site.user("large", "root", shares, 0.1 * shares);
    site.user("heavy", "root", 7, 1000);
    EXPECT_EQ(site.standing("small").fairshare, 1) << shares;
    EXPECT_EQ(site.standing("large").fairshare, 1) << shares;
  }
}

TEST(FairTree, AUserTiedWithAnAccountRanksAsItsBestUser) {
  Site site;
  site.user("alone", "root", 1, 100);
  site.account("a");
  site.account("empty", 1, "a");
  site.user("best", "a", 1, 10);
  site.user("worst", "a", 1, 90);
  EXPECT_EQ(site.standing("alone").fairshare, 1);
  EXPECT_EQ(site.standing("best").fairshare, 1);
  EXPECT_DOUBLE_EQ(site.standing("worst").fairshare, 1.0 / 3);
}

TEST(FairTree, AUserWithoutSharesRanksLastEvenWhenIdle) {
  Site site;
  site.user("none", "root", 0, 0);
  site.user("busy", "root", 1, 500);
  EXPECT_EQ(site.standing("none").level_fs, 0);
  EXPECT_EQ(site.standing("none").fairshare, 0.5);
  EXPECT_EQ(site.standing("busy").fairshare, 1);
}

TEST(FairTree, EachPartitionAssociationHasItsOwnRank) {
  Site site;
  site.account("a");
  site.user("ann", "a", 1, 10);
  site.user("ann@gpu", "a", 1, 90).partition = "gpu";
  EXPECT_EQ(site.standing("ann").fairshare, 1);
  EXPECT_EQ(site.standing("ann@gpu").fairshare, 0.5);
}

TEST(FairShare, UsersAtParentShareOneFactor) {
  for (int algorithm = 0; algorithm < 3; ++algorithm) {
    Site site;
    site.settings.flags.no_fair_tree = algorithm > 0;
    site.settings.flags.depth_oblivious = algorithm > 1;
    site.user("other", "root", 1, 100);
    site.account("a", 3);
    site.user("busy", "a", kParent, 600);
    site.user("idle", "a", kParent, 0);
    EXPECT_EQ(site.standing("busy").fairshare, site.standing("idle").fairshare);
    const double expected = algorithm == 0 ? 2.0 / 3 : std::exp2(-(6.0 / 7) / 0.75);
    EXPECT_DOUBLE_EQ(site.standing("idle").fairshare, expected);
  }
}

TEST(FairShare, DampeningDividesTheExponent) {
  Site site;
  site.settings.flags.no_fair_tree = true;
  site.settings.dampening = 4;
  site.user("all", "root", 1, 100);
  site.user("none", "root");
  EXPECT_DOUBLE_EQ(site.standing("all").fairshare, std::exp2(-0.5));
}

// R = Rparent * (r / rsiblings)^k, with k = 1 / (1 + (5 ln Rparent)^2) where the two lean opposite
// ways: Slurm's manual, "Depth-Oblivious Fair-share Factor".
TEST(DepthOblivious, FollowsTheManualsFormula) {
  Site site;
  site.settings.flags.depth_oblivious = true;
  site.account("over");
  site.user("heavy", "over", 1, 600);
  site.user("light", "over", 1, 200);
  site.user("rest", "root", 1, 200);
  const double parent = 0.8 / 0.5;
  const double k = 1 / (1 + std::pow(5 * std::log(parent), 2));
  EXPECT_NEAR(site.standing("heavy").fairshare, std::exp2(-parent * 1.5), 1e-12);
  EXPECT_NEAR(site.standing("light").fairshare, std::exp2(-parent * std::pow(0.5, k)), 1e-12);
}

TEST(Tree, SharesByUsersCountsHeadsAtEveryDepth) {
  Site site;
  site.settings.parameters = "shares=users";
  site.settings.flags.no_fair_tree = true;
  site.user("admin", "root", 50);
  site.account("big", 1);
  site.user("ann", "big", 100);
  site.user("ann@gpu", "big", 100);
  site.account("sub", kParent, "big");
  site.user("bob", "sub");
  site.user("cy", "sub");
  site.account("small", 900);
  site.user("ann@small", "small");
  EXPECT_EQ(site.standing("admin").norm_shares, 0);
  EXPECT_DOUBLE_EQ(site.standing("big").norm_shares, 0.75);
  EXPECT_DOUBLE_EQ(site.standing("sub").norm_shares, 0.5);
  EXPECT_DOUBLE_EQ(site.standing("small").norm_shares, 0.25);
}

TEST(Tree, PutsOrphansAndLoopsUnderTheRoot) {
  const Tree tree({{7, 99, "a", "ann", ""}, {2, 3, "x", "", ""}, {3, 2, "y", "", ""}});
  ASSERT_EQ(tree.size(), 4);
  EXPECT_EQ(tree.node(tree.find(7)).parent, 0);
  for (std::uint32_t at = 1; at < tree.size(); ++at) EXPECT_LT(tree.node(at).parent, at);
}

TEST(Tree, OfUnixUsersTakesSharesFromTheTable) {
  Table table({"Shares"});
  table.add("ANN", {3});
  const Tree tree = Tree::of_users(std::vector<UnixUser>{{0, "root"}, {1000, "ann"}}, &table);
  EXPECT_DOUBLE_EQ(tree.node(tree.find(1000)).cluster_shares, 0.75);
  EXPECT_DOUBLE_EQ(tree.node(tree.find(0)).cluster_shares, 0.25);
}

TEST(Tree, AVeryDeepOneNeedsNoRecursion) {
  std::vector<Association> chain{{0, kNoParent, "root", "", ""}};
  for (std::uint32_t id = 1; id <= 50'000; ++id) chain.push_back({id, id - 1, "a", "", ""});
  chain.back().user = "ann";
  const Tree tree(chain);
  EXPECT_EQ(fair_tree(tree, subtree_totals(tree, {})).factor.back(), 1);
}

// Zero shares, zero usage, parent shares and extreme usage, in any arrangement and any order.
TEST(FairShare, RandomTreesGiveFactorsWithinBoundsWhateverTheirOrder) {
  std::mt19937 random(1);
  const auto any_of = [&](const std::vector<double>& some) { return some[random() % some.size()]; };
  for (int round = 0; round < 150; ++round) {
    Site site;
    site.settings.flags.no_fair_tree = round % 3 > 0;
    site.settings.flags.depth_oblivious = round % 3 > 1;
    std::vector<std::string> accounts{"root"};
    for (int i = 0; i < 25; ++i) {
      const std::string name = std::to_string(i);
      const std::string parent = accounts[random() % accounts.size()];
      const double shares = any_of({0, 1, 1, 2, 50, kParent});
      if (random() % 3 == 0) {
        site.account(accounts.emplace_back(name), shares, parent);
      } else {
        site.user(name, parent, shares, any_of({0, 0, 1e-190, 10, 20, 1e15}));
      }
    }
    const Snapshot first = site.snapshot();
    std::shuffle(site.associations.begin(), site.associations.end(), random);
    const Snapshot second = site.snapshot();
    for (const Association& each : site.associations) {
      const double factor = first.standing(first.tree().find(each.id)).fairshare;
      ASSERT_TRUE(factor >= 0 && factor <= 1) << round << ": " << factor;
      ASSERT_FALSE(std::isnan(first.standing(first.tree().find(each.id)).effective_usage)) << round;
      ASSERT_NEAR(second.standing(second.tree().find(each.id)).fairshare, factor, 1e-9) << round;
    }
  }
}

}  // namespace
}  // namespace priority
