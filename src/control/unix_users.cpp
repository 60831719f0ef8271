// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/unix_users.h"

#include <pwd.h>

#include <optional>

namespace priority::inline control {
namespace {

std::optional<std::string> login_name(std::uint32_t uid) {
  constexpr std::size_t kEntrySize = 65536;
  std::vector<char> buffer(kEntrySize);
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return std::nullopt;
  return found->pw_name;
}

}  // namespace

void UnixUsers::remember(std::span<const UnixUser> users) {
  users_.assign(users.begin(), users.end());
  auto names = std::make_shared<UserNames>();
  for (const UnixUser& user : users) names->emplace(user.uid, user.name);
  names_ = std::move(names);
}

void UnixUsers::look_up(std::span<const std::uint32_t> uids) {
  for (const std::uint32_t uid : uids) {
    if (confirmed_.find(uid) == kNoIndex) unanswered_.insert(uid);
  }
  if (unanswered_.empty()) return;
  const auto answers = task_.run([asked = unanswered_] {
    Answers found;
    for (const std::uint32_t uid : asked) found.emplace_back(uid, login_name(uid));
    return found;
  });
  if (answers) {
    complaint_.clear();
  } else {
    complaint_.raise(environment_,
                     "the service that gives user names does not answer; new users go by uid");
  }
  std::shared_ptr<UserNames> updated;
  const auto name = [&](std::uint32_t uid, const std::optional<std::string>& login) {
    if (!login && names_->contains(uid)) return;
    if (!updated) updated = std::make_shared<UserNames>(*names_);
    (*updated)[uid] = login.value_or(std::to_string(uid));
  };
  for (const std::uint32_t uid : unanswered_) name(uid, std::nullopt);
  for (const auto& [uid, login] : answers.value_or(Answers())) {
    name(uid, login);
    if (login) confirmed_.insert(uid, 0);
    unanswered_.erase(uid);
  }
  if (updated) names_ = std::move(updated);
}

const std::shared_ptr<const Tree>& UnixUsers::tree(Book& main, std::span<const std::uint32_t> uids,
                                                   const std::shared_ptr<const Table>& user_data) {
  for (const std::uint32_t uid : uids) main.row({Holder::kUser, uid});
  std::vector<std::uint32_t> all;
  std::vector<std::uint32_t> nameless;
  for (const BookState::Row& row : main.state().rows) {
    if (row.holder.kind != Holder::kUser) continue;
    all.push_back(row.holder.id);
    if (!names_->contains(row.holder.id)) nameless.push_back(row.holder.id);
  }
  if (!nameless.empty()) look_up(nameless);
  if (tree_ && all.size() == users_.size() && names_ == tree_names_ && user_data == tree_table_) {
    return tree_;
  }
  users_.clear();
  for (const std::uint32_t uid : all) users_.push_back({uid, names_->at(uid)});
  tree_names_ = names_;
  tree_table_ = user_data;
  return tree_ = std::make_shared<Tree>(Tree::of_users(users_, user_data.get()));
}

}  // namespace priority::inline control
