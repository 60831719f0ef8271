// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/tree.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace priority {
namespace {

// No association and no Unix user has this id.
constexpr std::uint32_t kMadeUpRoot = 0xffffffff;

Association made_up_root() {
  Association root;
  root.id = kMadeUpRoot;
  root.account = "root";
  return root;
}

double fraction(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace

Tree::Tree(std::vector<Association> associations, ShareSource source) : source_(source) {
  arrange(std::move(associations));
  link();
  find_competitors();
  divide_shares();
}

Tree Tree::reshared(ShareSource source, std::span<const double> shares) const {
  Tree copy = *this;
  // With no database there are no accounts whose users could be counted.
  if (!of_users_) copy.source_ = source;
  for (std::uint32_t at = 0; at < shares.size(); ++at) {
    if (!std::isfinite(shares[at])) continue;
    copy.associations_[at].shares = std::max(shares[at], 0.0);
    copy.associations_[at].use_parent = false;
  }
  copy.find_competitors();
  copy.divide_shares();
  return copy;
}

void Tree::divide_shares() {
  if (source_ == ShareSource::kUsers) {
    divide_shares_by_users();
  } else {
    divide_assigned_shares();
  }
  for (std::uint32_t at = 1; at < size(); ++at) {
    Node& node = nodes_[at];
    const Node& above = nodes_[node.share_parent];
    node.cluster_shares = above.cluster_shares * (node.use_parent ? 1 : node.level_shares);
    if (node.use_parent) node.level_shares = above.level_shares;
  }
}

Tree Tree::of_users(std::span<const UnixUser> users, const Table* user_data) {
  std::vector<Association> associations{made_up_root()};
  for (const UnixUser& user : users) {
    Association& added = associations.emplace_back();
    added.id = user.uid;
    added.parent = kMadeUpRoot;
    added.user = user.name.empty() ? std::to_string(user.uid) : user.name;
    const double shares = user_data != nullptr ? user_data->value(added.user, "shares") : kMissing;
    if (std::isfinite(shares)) added.shares = std::max(shares, 0.0);
  }
  Tree tree(std::move(associations));
  tree.of_users_ = true;
  return tree;
}

// Orders depth first, so that an account's members lie together in memory.
void Tree::arrange(std::vector<Association> unordered) {
  auto root = std::find_if(unordered.begin(), unordered.end(), [](const Association& each) {
    return each.parent == kNoParent && !each.is_user();
  });
  if (root == unordered.end()) {
    unordered.insert(unordered.begin(), made_up_root());
  } else {
    std::rotate(unordered.begin(), root, root + 1);
  }

  const auto count = static_cast<std::uint32_t>(unordered.size());
  IdIndex given;
  given.reserve(count);
  std::vector<bool> placed(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    placed[i] = given.insert(unordered[i].id, i) != i;
  }
  std::vector<std::uint32_t> last_child(count, kNoIndex);
  std::vector<std::uint32_t> earlier_sibling(count, kNoIndex);
  std::vector<bool> orphan(count);
  for (std::uint32_t i = 1; i < count; ++i) {
    const std::uint32_t parent = given.find(unordered[i].parent);
    orphan[i] = parent == kNoIndex || unordered[parent].is_user();
    if (!orphan[i]) earlier_sibling[i] = std::exchange(last_child[parent], i);
  }

  associations_.reserve(count);
  nodes_.reserve(count);
  index_.reserve(count);
  std::vector<std::pair<std::uint32_t, std::uint32_t>> waiting;  // given position, parent's new one
  const auto place_subtree = [&](std::uint32_t top, std::uint32_t under) {
    waiting.emplace_back(top, under);
    while (!waiting.empty()) {
      const auto [i, parent] = waiting.back();
      waiting.pop_back();
      if (placed[i]) continue;
      placed[i] = true;
      const std::uint32_t at = size();
      index_.insert(unordered[i].id, at);
      associations_.push_back(std::move(unordered[i]));
      nodes_.emplace_back().parent = parent;
      for (std::uint32_t child = last_child[i]; child != kNoIndex; child = earlier_sibling[child]) {
        waiting.emplace_back(child, at);
      }
    }
  };
  place_subtree(0, kNoIndex);
  // Orphans first; what is left after them is in a loop.
  for (const bool only_orphans : {true, false}) {
    for (std::uint32_t i = 1; i < count; ++i) {
      if (placed[i] || (only_orphans && !orphan[i])) continue;
      place_subtree(i, 0);
    }
  }
}

void Tree::link() {
  std::unordered_map<std::string_view, std::uint32_t> users;
  max_priority_ = associations_[0].priority;
  accounts_.assign(size(), 0);
  for (std::uint32_t at = 1; at < size(); ++at) {
    const Association& association = associations_[at];
    Node& node = nodes_[at];
    max_priority_ = std::max(max_priority_, association.priority);
    if (association.is_user()) {
      node.user = users.emplace(association.user, users.size()).first->second;
      ++user_associations_;
    }
    accounts_[at] = association.is_user() ? node.parent : at;
  }
  distinct_users_ = static_cast<std::uint32_t>(users.size());
}

void Tree::find_competitors() {
  first_competitor_.assign(size() + 1, 0);
  for (std::uint32_t at = 1; at < size(); ++at) {
    const Association& association = associations_[at];
    Node& node = nodes_[at];
    node.use_parent =
        association.use_parent && (association.is_user() || source_ == ShareSource::kAssigned);
    const Node& parent = nodes_[node.parent];
    node.share_parent = parent.use_parent ? parent.share_parent : node.parent;
    ++first_competitor_[node.share_parent + 1];
  }
  std::partial_sum(first_competitor_.begin(), first_competitor_.end(), first_competitor_.begin());
  competitors_.resize(size() - 1);
  std::vector<std::uint32_t> next = first_competitor_;
  for (std::uint32_t at = 1; at < size(); ++at) competitors_[next[nodes_[at].share_parent]++] = at;
}

void Tree::divide_assigned_shares() {
  for (std::uint32_t at = 0; at < size(); ++at) {
    nodes_[at].shares = associations_[at].shares;
    double all = 0;
    for (const std::uint32_t child : competitors(at)) {
      if (!nodes_[child].use_parent) all += associations_[child].shares;
    }
    for (const std::uint32_t child : competitors(at)) {
      nodes_[child].level_shares = fraction(associations_[child].shares, all);
    }
  }
}

// An account's own users hold one share a head between them, split as their assigned shares are.
// So a sub-account's part of the cluster is its head count, whatever the users beside it were
// given.
void Tree::divide_shares_by_users() {
  std::vector<double> heads(size());
  std::vector<std::uint32_t> counted_in(distinct_users_, kNoIndex);
  for (std::uint32_t at = size(); at-- > 0;) {
    double own_users = 0;
    double assigned = 0;
    for (const std::uint32_t child : competitors(at)) {
      const Node& node = nodes_[child];
      heads[at] += heads[child];
      if (!node.is_user() || at == 0) continue;
      if (std::exchange(counted_in[node.user], at) != at) ++own_users;
      if (!node.use_parent) assigned += associations_[child].shares;
    }
    heads[at] += own_users;
    for (const std::uint32_t child : competitors(at)) {
      const double shares = nodes_[child].is_user()
                                ? own_users * fraction(associations_[child].shares, assigned)
                                : heads[child];
      nodes_[child].shares = shares;
      nodes_[child].level_shares = fraction(shares, heads[at]);
    }
  }
  nodes_[0].shares = heads[0];
}

}  // namespace priority
