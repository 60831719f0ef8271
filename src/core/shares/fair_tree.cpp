// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <cmath>

#include "priority/cluster.h"
#include "priority/fairshare.h"

namespace priority {
namespace {

// Walks the tree from the best served to the worst, giving each user a rank. Sibling accounts that
// tie are merged, and a user who ties with them ranks as their first user does.
class Ranking {
 public:
  Ranking(const Tree& tree, FairShares& result)
      : tree_(tree), result_(result), remaining_(tree.user_associations()) {}

  void run() {
    gather(0);
    descend(0, false);
    while (!levels_.empty()) {
      Level& level = levels_.back();
      if (level.next < level.end) {
        rank_next_tie(level);
      } else {
        if (level.began_tie) tie_open_ = false;
        entries_.resize(level.begin);
        levels_.pop_back();
      }
    }
  }

 private:
  struct Entry {
    double level_fs;
    std::uint32_t at;
    bool is_user;
  };
  // A range of `entries_`: the children of one account, or of several that tie.
  struct Level {
    std::size_t begin;
    std::size_t next;
    std::size_t end;
    bool began_tie;
  };

  void gather(std::uint32_t account) {
    for (const std::uint32_t at : tree_.competitors(account)) {
      const Tree::Node& node = tree_.node(at);
      if (node.is_user() || !node.use_parent) {
        entries_.push_back({result_.level_fs[at], at, node.is_user()});
      }
    }
  }

  void descend(std::size_t begin, bool began_tie) {
    std::sort(entries_.begin() + static_cast<std::ptrdiff_t>(begin), entries_.end(),
              [](const Entry& a, const Entry& b) { return a.level_fs > b.level_fs; });
    levels_.push_back({begin, begin, entries_.size(), began_tie});
    if (began_tie) tie_open_ = true;
  }

  void rank_next_tie(Level& level) {
    const double level_fs = entries_[level.next].level_fs;
    const std::size_t children = entries_.size();
    bool any_user = false;
    do {
      const Entry entry = entries_[level.next];
      if (!entry.is_user) {
        gather(entry.at);
        continue;
      }
      if (!any_user && !tie_open_) rank_ = remaining_;
      any_user = true;
      tie_open_ = false;
      result_.factor[entry.at] = rank_ / static_cast<double>(tree_.user_associations());
      --remaining_;
    } while (++level.next < level.end && tied(level_fs, entries_[level.next].level_fs));
    if (entries_.size() > children) descend(children, any_user);
  }

  const Tree& tree_;
  FairShares& result_;
  std::vector<Entry> entries_;
  std::vector<Level> levels_;
  std::uint32_t remaining_;
  std::uint32_t rank_ = 0;
  bool tie_open_ = false;  // the next user takes the rank of the last
};

}  // namespace

bool tied(double a, double b) {
  constexpr double kRounding = 1e-12;
  return a == b || std::abs(a - b) <= kRounding * std::min(a, b);
}

FairShares fair_tree(const Tree& tree, std::span<const double> totals) {
  FairShares result;
  result.effective_usage.assign(tree.size(), 1);
  result.factor.assign(tree.size(), 0);
  result.level_fs.assign(tree.size(), kMissing);
  for (std::uint32_t at = 1; at < tree.size(); ++at) {
    const Tree::Node& node = tree.node(at);
    const double above = totals[node.share_parent];
    const double usage = above > 0 ? totals[at] / above : 0;
    result.effective_usage[at] = usage;
    if (node.use_parent) {
      if (node.is_user()) result.level_fs[at] = kInfinity;
    } else if (node.level_shares > 0) {
      result.level_fs[at] = usage > 0 ? node.level_shares / usage : kInfinity;
    } else {
      result.level_fs[at] = 0;
    }
  }
  Ranking(tree, result).run();
  return result;
}

}  // namespace priority
