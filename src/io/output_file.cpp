// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <fcntl.h>
#include <cerrno>
#include <cstring>
#include <utility>

namespace priority::inline io {

Result<void> OutputFile::check(const std::string& path, std::span<const std::string> inputs) {
  struct stat ours {};
  const bool exists = stat(path.c_str(), &ours) == 0;
  if (exists && S_ISDIR(ours.st_mode)) return failure(path + ": it is a folder");
  for (const std::string& input : inputs) {
    struct stat theirs {};
    const bool known =
        (input == "-" ? fstat(STDIN_FILENO, &theirs) : stat(input.c_str(), &theirs)) == 0;
    const bool same = exists && known && S_ISREG(ours.st_mode) && ours.st_dev == theirs.st_dev &&
                      ours.st_ino == theirs.st_ino;
    if (same || input == path) return failure(path + ": this command uses that file already");
  }
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  if (access((exists ? path : folder).c_str(), W_OK) == 0) return {};
  return failure(path + ": " + std::strerror(errno));
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  constexpr mode_t kOwnerOnly = S_IRUSR | S_IWUSR;
  struct stat old {};
  const bool exists = lstat(path_.c_str(), &old) == 0;
  if (!exists || S_ISREG(old.st_mode)) draft_ = path_ + ".part" + std::to_string(getpid());
  const int descriptor =
      draft_.empty() ? open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, kOwnerOnly)
                     : open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kOwnerOnly);
  file_ = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
  if (file_ == nullptr) {
    error_ = errno;
    draft_.clear();
  } else if (fstat(descriptor, &old) == 0 && S_ISREG(old.st_mode)) {
    fchmod(descriptor, kOwnerOnly);  // a link may lead to an existing file
  }
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (error_ == 0 && std::fwrite(bytes.data(), 1, bytes.size(), file_) < bytes.size())
    error_ = errno;
}

Result<void> OutputFile::commit() {
  if (error_ == 0 && std::fclose(std::exchange(file_, nullptr)) != 0) error_ = errno;
  if (error_ == 0 && !draft_.empty() && rename(draft_.c_str(), path_.c_str()) != 0) error_ = errno;
  if (error_ != 0) return failure(path_ + ": " + std::strerror(error_));
  draft_.clear();
  return {};
}

}  // namespace priority::inline io
