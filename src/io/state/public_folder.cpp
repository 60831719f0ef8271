// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/public_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "io/descriptor.h"
#include "io/state/durable_file.h"
#include "io/state/state_folder.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

int open_folder(const std::string& folder, int access) {
  // A slash at the end would make open() follow a link after all.
  const std::string bare =
      folder.substr(0, std::max<std::size_t>(folder.find_last_not_of('/') + 1, 1));
  return open(bare.c_str(), access | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

auto cannot_write(const std::string& path, int cause) {
  return failure("cannot write " + printable(path) + ": " + std::generic_category().message(cause));
}

// In the kernel's own form, so that slurmctld need not load libacl. It replaces any inherited ACL.
bool let_only_read(int file, std::uint32_t uid) {
  constexpr auto kNobody = static_cast<std::uint32_t>(ACL_UNDEFINED_ID);
  const struct {
    posix_acl_xattr_header header;
    std::array<posix_acl_xattr_entry, 5> entries;
  } acl{{POSIX_ACL_XATTR_VERSION},
        {{{ACL_USER_OBJ, ACL_READ | ACL_WRITE, kNobody},
          {ACL_USER, ACL_READ, uid},
          {ACL_GROUP_OBJ, 0, kNobody},
          {ACL_MASK, ACL_READ, kNobody},
          {ACL_OTHER, 0, kNobody}}}};
  return fsetxattr(file, "system.posix_acl_access", &acl, sizeof(acl), 0) == 0;
}

}  // namespace

Result<void> publish_file(const std::string& folder, std::string_view name, std::string_view bytes,
                          std::optional<std::uint32_t> reader) {
  const Descriptor inside(open_folder(folder, O_PATH));
  if (inside.get() < 0) {
    if (errno != ENOTDIR) return cannot_write(path_in(folder, name), errno);
    return failure(printable(folder) + " must be a folder, and not a link to one");
  }
  const std::string target(name);
  const std::string fresh = target + ".new";
  unlinkat(inside.get(), fresh.c_str(), 0);
  // With O_EXCL it opens nothing that is there already, link or not.
  const Descriptor file(
      openat(inside.get(), fresh.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file.get() < 0) return cannot_write(path_in(folder, name), errno);
  const bool guarded = reader ? let_only_read(file.get(), *reader) : fchmod(file.get(), 0644) == 0;
  int cause = guarded ? write_all(file.get(), bytes) : errno;
  // There can be thousands of readers, and a start writes all their files again.
  if (cause == 0 && ((!reader && fdatasync(file.get()) != 0) ||
                     renameat(inside.get(), fresh.c_str(), inside.get(), target.c_str()) != 0)) {
    cause = errno;
  }
  if (cause == 0) return {};
  unlinkat(inside.get(), fresh.c_str(), 0);
  if (guarded || !reader) return cannot_write(path_in(folder, name), cause);
  return failure(printable(folder) + " cannot keep a file for one user, since it takes no POSIX " +
                 "ACL (" + std::generic_category().message(cause) + ")");
}

Result<void> make_unlisted_folder(const std::string& folder) {
  if (mkdir(folder.c_str(), 0711) != 0 && errno != EEXIST) return cannot_write(folder, errno);
  const Descriptor made(open_folder(folder, O_RDONLY));
  if (made.get() < 0 || fchmod(made.get(), 0711) != 0) return cannot_write(folder, errno);
  return {};
}

void keep_only(const std::string& folder, const std::function<bool(std::string_view)>& wanted) {
  const int descriptor = open_folder(folder, O_RDONLY);
  if (descriptor < 0) return;
  const auto close_listing = [](DIR* each) { closedir(each); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(fdopendir(descriptor), close_listing);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (!wanted(entry->d_name)) unlinkat(descriptor, entry->d_name, 0);
  }
}

}  // namespace priority::inline io
