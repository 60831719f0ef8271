// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "priority/id_index.h"
#include "priority/table.h"

namespace priority {

inline constexpr std::uint32_t kNoParent = 0xfffffffe;

/// An account, or with `user` set a user in `account`.
struct Association {
  std::uint32_t id = 0;
  std::uint32_t parent = kNoParent;  ///< an id; kNoParent for the root
  std::string account;
  std::string user;
  std::string partition;
  double shares = 1;
  bool use_parent = false;     ///< Fairshare=parent
  std::uint32_t priority = 0;  ///< 0 if unset

  [[nodiscard]] bool is_user() const { return !user.empty(); }
};

/// Where shares come from: the `shares` key of PriorityParameters.
enum class ShareSource : std::uint8_t { kAssigned, kUsers };

struct UnixUser {
  std::uint32_t uid = 0;
  std::string name;
};

/// The account tree, immutable. Positions put parents before children; the root is at 0.
class Tree {
 public:
  /// What shares alone say of an association. Accounts at Fairshare=parent are transparent:
  /// their children compete under the nearest ancestor that has shares.
  struct Node {
    std::uint32_t parent = kNoIndex;        ///< position
    std::uint32_t share_parent = kNoIndex;  ///< position of the account that it competes under
    std::uint32_t user = kNoIndex;          ///< numbers the distinct user names; kNoIndex if none
    bool use_parent = false;
    double level_shares = 0;    ///< fraction of the shares under `share_parent`
    double cluster_shares = 1;  ///< fraction of the whole cluster
    double shares = 0;  ///< as counted: those assigned, or under ShareSource::kUsers in heads

    [[nodiscard]] bool is_user() const { return user != kNoIndex; }
  };

  /// Takes associations in any order. One that does not lead to the root is put under it, a
  /// missing root is made up, and a repeated id is dropped.
  explicit Tree(std::vector<Association> associations = {},
                ShareSource source = ShareSource::kAssigned);

  /// The tree of a site with no database: every user under the root, with the uid as the id.
  /// Shares are equal, or the `shares` column of `user_data`.
  static Tree of_users(std::span<const UnixUser> users, const Table* user_data);

  /// A copy, with the same positions, whose shares come from `source`. `shares` is empty, or by
  /// position; each value that is not missing takes the place of those assigned.
  [[nodiscard]] Tree reshared(ShareSource source, std::span<const double> shares) const;

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(nodes_.size()); }
  [[nodiscard]] const Association& operator[](std::uint32_t at) const { return associations_[at]; }
  [[nodiscard]] const Node& node(std::uint32_t at) const { return nodes_[at]; }
  [[nodiscard]] const std::vector<Association>& associations() const { return associations_; }

  /// The position of an id, or kNoIndex.
  [[nodiscard]] std::uint32_t find(std::uint32_t id) const { return index_.find(id); }
  /// What find() reads, to prefetch.
  [[nodiscard]] const void* slot(std::uint32_t id) const { return index_.slot(id); }

  /// The positions whose `share_parent` is `at`.
  [[nodiscard]] std::span<const std::uint32_t> competitors(std::uint32_t at) const {
    return std::span(competitors_)
        .subspan(first_competitor_[at], first_competitor_[at + 1] - first_competitor_[at]);
  }

  /// The position of the account that a job of this association runs in.
  [[nodiscard]] std::uint32_t account_of(std::uint32_t at) const { return accounts_[at]; }

  [[nodiscard]] ShareSource source() const { return source_; }
  [[nodiscard]] std::uint32_t user_associations() const { return user_associations_; }
  [[nodiscard]] std::uint32_t distinct_users() const { return distinct_users_; }
  [[nodiscard]] std::uint32_t max_priority() const { return max_priority_; }

 private:
  void arrange(std::vector<Association> unordered);
  void link();
  void find_competitors();
  void divide_shares();
  void divide_assigned_shares();
  void divide_shares_by_users();

  std::vector<Association> associations_;
  std::vector<Node> nodes_;
  std::vector<std::uint32_t> accounts_;  // apart from the nodes, so that it stays in the cache
  IdIndex index_;
  std::vector<std::uint32_t> competitors_;
  std::vector<std::uint32_t> first_competitor_;
  ShareSource source_;
  bool of_users_ = false;
  std::uint32_t user_associations_ = 0;
  std::uint32_t distinct_users_ = 0;
  std::uint32_t max_priority_ = 0;
};

}  // namespace priority
