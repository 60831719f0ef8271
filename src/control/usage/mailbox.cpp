// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/usage/mailbox.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "io/descriptor.h"
#include "io/file.h"
#include "io/state/durable_file.h"
#include "io/state/state_folder.h"
#include "priority/text.h"

namespace priority::inline control {
namespace {

constexpr std::size_t kLargestRequest = std::size_t{1} << 30U;

tl::unexpected<std::string> mailbox_error(const std::string& path) {
  return failure(printable(path) + ": " + std::generic_category().message(errno));
}

bool others_can_write(const struct stat& status) {
  return (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;
}

bool is_root_or_us(uid_t owner) { return owner == 0 || owner == geteuid(); }

Result<std::string> read_request(const std::string& folder, const std::string& path,
                                 const struct stat& file) {
  if (auto safe = check_folder_is_private(folder); !safe) return failure(safe.error());
  struct stat holder {};
  if (stat(folder.c_str(), &holder) != 0 || !is_root_or_us(holder.st_uid)) {
    return failure(printable(folder) + " belongs to neither root nor SlurmUser");
  }
  if (!S_ISREG(file.st_mode) || file.st_nlink != 1 || !is_root_or_us(file.st_uid) ||
      others_can_write(file)) {
    return failure("it is not a plain file that only root or SlurmUser can have written");
  }
  return read_file(path, kLargestRequest);
}

}  // namespace

Result<void> check_folder_is_private(const std::string& folder) {
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0) return mailbox_error(folder);
  if (!others_can_write(status)) return {};
  return failure(
      "the permissions of StateSaveLocation are too loose: others than root and SlurmUser can "
      "write in " +
      printable(folder) + "; run chmod go-w on it");
}

std::optional<Result<std::string>> take_request(const std::string& folder) {
  const std::string path = path_in(folder, kRequestName);
  const std::string taken = path + ".taken";
  struct stat file {};
  if (lstat(path.c_str(), &file) != 0 || std::rename(path.c_str(), taken.c_str()) != 0 ||
      lstat(taken.c_str(), &file) != 0) {
    return std::nullopt;
  }
  auto bytes = read_request(folder, taken, file);
  std::remove(taken.c_str());
  return bytes;
}

Result<void> give_file(const std::string& folder, std::string_view name, std::string_view bytes) {
  const std::string path = path_in(folder, name);
  // Root must not follow a link that SlurmUser has put there.
  const Descriptor inside(open(folder.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat holder {};
  if (inside.get() < 0 || fstat(inside.get(), &holder) != 0) return mailbox_error(folder);
  const std::string own(name);
  unlinkat(inside.get(), own.c_str(), 0);
  const Descriptor file(
      openat(inside.get(), own.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file.get() >= 0 && (geteuid() != 0 || fchown(file.get(), holder.st_uid, -1) == 0) &&
      write_all(file.get(), bytes) == 0 && fdatasync(file.get()) == 0) {
    return {};
  }
  const auto error = mailbox_error(path);
  unlinkat(inside.get(), own.c_str(), 0);
  return error;
}

Result<void> place_request(const std::string& folder, std::string_view bytes) {
  if (bytes.size() > kLargestRequest)
    return failure("the change is " + over_limit(kLargestRequest));
  const std::string draft = std::string(kRequestName) + ".new";
  // StateSaveLocation itself may be a link, which an admin has made.
  if (auto given = give_file(folder + "/.", draft, bytes); !given) return given;
  const std::string path = path_in(folder, kRequestName);
  if (std::rename(path_in(folder, draft).c_str(), path.c_str()) != 0) return mailbox_error(path);
  return {};
}

bool withdraw_request(const std::string& folder) {
  return unlink(path_in(folder, kRequestName).c_str()) == 0;
}

}  // namespace priority::inline control
