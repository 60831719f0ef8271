// SPDX-License-Identifier: GPL-2.0-or-later
// What the main ledger and the named ones mean for each association.
#include <algorithm>
#include <optional>

#include "priority/snapshot.h"

namespace priority {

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
  for (std::size_t i = 0; i < policy().fair_tree_tres().size(); ++i) {
    const auto own = i < usage.tres.size() ? std::span(usage.tres[i]) : std::span<double>();
    ledger_factors_.push_back(fair_tree(tree(), subtree_totals(tree(), own)).factor);
  }
}

void Snapshot::compute_named(const Usage& usage) {
  const auto& rules = policy().parameters().ledgers;
  named_.resize(rules.size());
  for (std::size_t i = 0; i < std::min(rules.size(), usage.named.size()); ++i) {
    const Needs needs = policy().needs_of_ledger(i);
    if (needs == Needs()) continue;
    std::optional<Tree> reshared;
    if (rules[i].shares_column || rules[i].shares != tree().source()) {
      reshared = tree_of_ledger(rules[i], tree(), context_.tables);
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
    }
  }
}

Tree tree_of_ledger(const LedgerRule& rule, const Tree& tree, const Tables& tables) {
  std::vector<double> shares;
  if (rule.shares_column) {
    const Input& column = rule.shares_column->inputs()[0];
    const bool of_users = column.variable == Variable::kUserColumn;
    const Table* table = (of_users ? tables.users : tables.accounts).get();
    shares.assign(tree.size(), kMissing);
    for (std::uint32_t at = 0; table != nullptr && at < tree.size(); ++at) {
      if (tree.node(at).is_user() != of_users) continue;
      shares[at] = table->value(of_users ? tree[at].user : tree[at].account, column.name);
    }
  }
  return tree.reshared(rule.shares, shares);
}

}  // namespace priority
