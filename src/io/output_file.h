// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdio>
#include <span>
#include <string>
#include <string_view>

#include "priority/result.h"

namespace priority::inline io {

/// A file that replaces `path` only once it is complete. A pipe, a device or a link is written to
/// in place. Only its owner may read it, since all that spolicy writes has other people's usage.
class OutputFile {
 public:
  /// Whether `path` could be written, and is none of `inputs`: to ask before a long job.
  static Result<void> check(const std::string& path, std::span<const std::string> inputs);

  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Reports any failure since it was opened.
  Result<void> commit();

 private:
  std::string path_;
  std::string draft_;  // empty if written in place
  std::FILE* file_ = nullptr;
  int error_ = 0;
};

}  // namespace priority::inline io
