// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "control/environment.h"
#include "control/timed_task.h"
#include "priority/book.h"
#include "priority/table.h"
#include "priority/tree.h"

namespace priority::inline control {

using UserNames = std::unordered_map<std::uint32_t, std::string>;

/// The users that no association names: their login names, and with no database their share tree.
/// Only the worker uses it, with no lock held, since a lookup can wait for a directory server.
class UnixUsers {
 public:
  explicit UnixUsers(Environment& environment) : environment_(environment) {}

  /// Names from the state file, for users who cannot be looked up any more.
  void remember(std::span<const UnixUser> users);

  /// One who cannot be looked up, or not yet, is named by their uid.
  void look_up(std::span<const std::uint32_t> uids);

  [[nodiscard]] const std::shared_ptr<const UserNames>& names() const { return names_; }

  /// Everyone who has ever had a job: `uids` get a row in the main book, which keeps them.
  const std::shared_ptr<const Tree>& tree(Book& main, std::span<const std::uint32_t> uids,
                                          const std::shared_ptr<const Table>& user_data);

  /// The users of the last tree(), or failing that those remembered.
  [[nodiscard]] const std::vector<UnixUser>& in_tree() const { return users_; }

 private:
  using Answers = std::vector<std::pair<std::uint32_t, std::optional<std::string>>>;

  Environment& environment_;
  std::shared_ptr<const UserNames> names_ = std::make_shared<UserNames>();
  IdIndex confirmed_;  // looked up by this process
  std::set<std::uint32_t> unanswered_;
  TimedTask<Answers> task_;
  Complaint complaint_;
  std::vector<UnixUser> users_;
  std::shared_ptr<const Tree> tree_;
  std::shared_ptr<const UserNames> tree_names_;
  std::shared_ptr<const Table> tree_table_;
};

}  // namespace priority::inline control
