// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "io/descriptor.h"
#include "priority/text.h"

namespace priority::inline io {

std::string over_limit(std::size_t limit) {
  constexpr std::size_t kMebibyte = 1U << 20U;
  return "over the limit of " + (limit % kMebibyte == 0 ? std::to_string(limit / kMebibyte) + " MiB"
                                                        : std::to_string(limit) + " bytes");
}

Result<std::string> read_file(const std::string& path, std::size_t limit, Streams streams) {
  const auto refuse = [&](const std::string& why) { return failure(printable(path) + ": " + why); };
  const auto system_error = [&] { return refuse(std::generic_category().message(errno)); };
  const bool wait = streams == Streams::kAllow;
  // Without O_NONBLOCK, opening a FIFO waits for a writer.
  const Descriptor file(wait && path == "-" ? dup(STDIN_FILENO)
                                            : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY |
                                                                     (wait ? 0 : O_NONBLOCK)));
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) return system_error();
  if (S_ISDIR(status.st_mode)) return refuse("is a directory");
  if (!wait && !S_ISREG(status.st_mode)) return refuse("is not a regular file");
  const auto expected = static_cast<std::size_t>(status.st_size);
  if (expected > limit) return refuse("is " + over_limit(limit));

  std::string bytes(expected + 1, '\0');
  std::size_t size = 0;
  while (size <= limit) {
    if (size == bytes.size()) bytes.resize(size + std::min(size + 4096, limit - size) + 1);
    const ssize_t count = read(file.get(), bytes.data() + size, bytes.size() - size);
    if (count < 0 && errno != EINTR) return system_error();
    if (count == 0) {
      bytes.resize(size);
      return bytes;
    }
    if (count > 0) size += static_cast<std::size_t>(count);
  }
  return refuse("is " + over_limit(limit));
}

}  // namespace priority::inline io
