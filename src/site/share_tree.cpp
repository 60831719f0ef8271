// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/share_tree.h"

#include "priority/text.h"

namespace priority::site {

ShareTreeBuilder::ShareTreeBuilder(const Trace& trace, const Accounting& accounting)
    : trace_(trace),
      has_accounts_(trace.accounts.size() > 1 || !accounting.associations.empty()),
      lacks_shares_(accounting.associations.empty() || accounting.lacks_shares),
      associations_(accounting.associations),
      default_accounts_(accounting.default_accounts) {
  if (associations_.empty()) add(kNoParent, "root", "");
  given_ = associations_.size();
  for (const Association& each : associations_) {
    by_name_.emplace(Key{lower(each.user), lower(each.account), lower(each.partition)}, each.id);
    // Where the file names no default account for a user, the user's first account is taken.
    if (each.is_user()) default_accounts_.emplace(lower(each.user), each.account);
  }
}

std::uint32_t ShareTreeBuilder::add(std::uint32_t parent, const std::string& account,
                                    const std::string& user) {
  const auto id = static_cast<std::uint32_t>(associations_.size() + 1);
  associations_.push_back({id, parent, account, user, ""});
  if (parent != kNoParent) associations_.back().priority = associations_[parent - 1].priority;
  by_name_.emplace(Key{lower(user), lower(account), ""}, id);
  return id;
}

std::uint32_t ShareTreeBuilder::look_up(const std::string& user, const std::string& account,
                                        const std::string& partition) {
  for (const std::string& where : {lower(partition), std::string()}) {
    const auto found = by_name_.find({lower(user), lower(account), where});
    if (found != by_name_.end()) return found->second;
  }
  if (account.empty()) {
    const auto usual = default_accounts_.find(lower(user));
    return look_up(user, usual == default_accounts_.end() ? "root" : usual->second, partition);
  }
  const auto parent = by_name_.find({"", lower(account), ""});
  return add(parent != by_name_.end() ? parent->second : add(1, account, ""), account, user);
}

std::uint32_t ShareTreeBuilder::association_of(const TraceJob& job) {
  const auto [found, added] = by_position_.try_emplace({job.user, job.account, job.partition});
  if (added) {
    found->second = look_up(job.user == 0 ? "unknown" : trace_.users[job.user],
                            trace_.accounts[job.account], trace_.partitions[job.partition]);
  }
  return found->second;
}

Tree ShareTreeBuilder::build(ShareSource source, const Table* user_data) const {
  if (has_accounts_) return Tree(associations_, source);
  std::vector<UnixUser> users;
  for (const Association& each : associations_) {
    if (each.is_user()) users.push_back({each.id, each.user});
  }
  return Tree::of_users(users, user_data);
}

}  // namespace priority::site
