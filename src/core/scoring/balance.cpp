// SPDX-License-Identifier: GPL-2.0-or-later
// What the main ledger and the named ones mean for each association.
#include <algorithm>
#include <optional>

#include "priority/run.h"
#include "priority/snapshot.h"
#include "priority/text.h"

namespace priority {
namespace {

// An account has its hours in force, or with no rows the hours of the accounts below it. A user has
// them only on a site with no accounts.
std::vector<double> shares_of_grants(const Tree& tree, const GrantBalances& grants) {
  std::vector<double> shares(tree.size(), kMissing);
  std::vector<double> below(tree.size());
  for (std::uint32_t at = tree.size(); at-- > 1;) {
    const Tree::Node& node = tree.node(at);
    if (!node.is_user()) shares[at] = below[at];
    for (const std::uint32_t held : grants.balances_of(tree[at].id)) {
      const GrantBalance& balance = grants.all[held];
      const bool own = node.is_user() ? node.parent == 0 && !balance.user.empty()
                                      : equals_ignoring_case(balance.account, tree[at].account);
      if (own) shares[at] = std::min(balance.granted / kSecondsInHour, kDearest);
    }
    if (!node.is_user()) below[node.parent] += shares[at];
  }
  return shares;
}

}  // namespace

Snapshot::Balance::Balance(const Tree& tree, std::span<const double> own, Needs needs,
                           double dampening)
    : totals(subtree_totals(tree, own)) {
  const auto slot = [&](Algorithm algorithm) -> FairShares& {
    return algorithms[static_cast<std::size_t>(algorithm)];
  };
  if (needs.any(Need::kFairTree)) slot(Algorithm::kFairTree) = fair_tree(tree, totals);
  if (needs.any(Need::kClassic)) slot(Algorithm::kClassic) = classic(tree, totals, dampening);
  if (needs.any(Need::kDepthOblivious)) {
    slot(Algorithm::kDepthOblivious) = depth_oblivious(tree, totals, dampening);
  }
}

void Snapshot::compute_shares(const Usage& usage) {
  constexpr std::array kByAlgorithm{Need::kFairTree, Need::kClassic, Need::kDepthOblivious};
  main_ = Balance(tree(), usage.raw,
                  policy().needs() | kByAlgorithm[static_cast<std::size_t>(policy().algorithm())],
                  policy().settings().dampening);
  if (policy().reads(Variable::kUserRawUsage)) main_.by_user = user_totals(tree(), usage.raw);
  for (std::size_t i = 0; i < policy().fair_tree_tres().size(); ++i) {
    const auto own = i < usage.tres.size() ? std::span(usage.tres[i]) : std::span<double>();
    ledger_factors_.push_back(fair_tree(tree(), subtree_totals(tree(), own)).factor);
  }
}

void Snapshot::compute_named(const Usage& usage) {
  const auto& rules = policy().parameters().ledgers;
  named_.resize(rules.size());
  for (std::size_t i = 0; i < std::min(rules.size(), usage.grants.size()); ++i) {
    named_[i].grants = usage.grants[i];
  }
  for (std::size_t i = 0; i < std::min(rules.size(), usage.named.size()); ++i) {
    const Needs needs = policy().needs_of_ledger(i);
    if (!needs.any(Need::kUsage | Need::kShares)) continue;
    std::optional<Tree> reshared;
    if (!rules[i].shares_columns.empty() || rules[i].shares_by_grants ||
        rules[i].shares != tree().source()) {
      reshared = tree_of_ledger(rules[i], tree(), context_.tables, grants(i));
    }
    const Tree& shares = reshared ? *reshared : tree();
    NamedBalances& named = named_[i];
    if (reshared) {
      named.nodes.reserve(shares.size());
      for (std::uint32_t at = 0; at < shares.size(); ++at) named.nodes.push_back(shares.node(at));
    }
    for (const auto& [partition, part] : usage.named[i]) {
      Balance& balance = named.by_partition[partition] =
          Balance(shares, part.raw, needs, policy().settings().dampening);
      // Only sshare shows it, and only for the main ledger.
      for (FairShares& each : balance.algorithms) each.effective_usage = std::vector<double>();
      if (rules[i].reset != ResetPeriod::kNone) {
        balance.previous = subtree_totals(shares, part.previous);
      }
      if (!policy().reads(Variable::kUserRawUsage)) continue;
      balance.by_user = user_totals(shares, part.raw);
      balance.previous_by_user = user_totals(shares, part.previous);
    }
  }
}

Tree tree_of_ledger(const LedgerRule& rule, const Tree& tree, const Tables& tables,
                    const GrantBalances* grants) {
  std::vector<double> shares;
  if (rule.shares_by_grants && grants != nullptr) shares = shares_of_grants(tree, *grants);
  for (const Formula& formula : rule.shares_columns) {
    const Input& column = formula.inputs()[0];
    const bool of_users = column.variable == Variable::kUserColumn;
    const Table* table = (of_users ? tables.users : tables.accounts).get();
    shares.resize(tree.size(), kMissing);
    for (std::uint32_t at = 0; table != nullptr && at < tree.size(); ++at) {
      if (tree.node(at).is_user() != of_users) continue;
      shares[at] = table->value(of_users ? tree[at].user : tree[at].account, column.name);
    }
  }
  return tree.reshared(rule.shares, shares);
}

}  // namespace priority
