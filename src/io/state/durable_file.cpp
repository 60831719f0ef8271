// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/durable_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "io/descriptor.h"

namespace priority::inline io {
namespace {

Descriptor open_private(const std::string& path, int flags) {
  return Descriptor(open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0600));
}

// Makes `bytes` the end of the file, from `offset` on. Returns 0 or an errno.
int write_durably(const std::string& path, int flags, std::size_t offset, std::string_view bytes) {
  const Descriptor file = open_private(path, O_WRONLY | flags);
  if (file.get() < 0 || lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) < 0) return errno;
  const auto end = static_cast<off_t>(offset + bytes.size());
  if (const int cause = write_all(file.get(), bytes); cause != 0) return cause;
  return ftruncate(file.get(), end) == 0 && fdatasync(file.get()) == 0 ? 0 : errno;
}

Result<void> saved_unless(int cause, const std::string& path) {
  if (cause == 0) return {};
  return failure("cannot save " + path + ": " + std::generic_category().message(cause));
}

}  // namespace

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

Result<void> replace_file(const std::string& path, std::string_view bytes, bool keep_previous) {
  const std::string fresh = path + ".new";
  int cause = write_durably(fresh, O_CREAT | O_TRUNC, 0, bytes);
  if (cause == 0 && keep_previous && file_size(path)) {
    const std::string previous = path + ".old";
    unlink(previous.c_str());
    // A link leaves no moment without a current file; not every file system has them.
    if (link(path.c_str(), previous.c_str()) != 0) std::rename(path.c_str(), previous.c_str());
  }
  if (cause == 0 && std::rename(fresh.c_str(), path.c_str()) != 0) cause = errno;
  if (cause != 0) unlink(fresh.c_str());
  return saved_unless(cause, path);
}

Result<void> append_to_file(const std::string& path, std::size_t size, std::string_view bytes) {
  if (file_size(path) != size) {
    return failure("cannot save " + path + ": something else has changed it");
  }
  const int cause = write_durably(path, 0, size, bytes);
  // What is reported as not saved must not be read after a crash.
  if (cause != 0) write_durably(path, 0, size, "");
  return saved_unless(cause, path);
}

Result<void> write_from(const std::string& path, std::size_t offset, std::string_view bytes) {
  return saved_unless(write_durably(path, O_CREAT | O_NOFOLLOW, offset, bytes), path);
}

Result<void> overwrite_file(const std::string& path, std::string_view bytes) {
  return saved_unless(write_durably(path, 0, 0, bytes), path);
}

void sync_folder(const std::string& folder) { fsync(open_private(folder, O_RDONLY).get()); }

std::optional<std::size_t> file_size(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return static_cast<std::size_t>(status.st_size);
}

}  // namespace priority::inline io
