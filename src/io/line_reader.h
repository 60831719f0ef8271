// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "priority/result.h"

struct z_stream_s;

namespace priority {

/// Fills the start of a buffer and says how much; 0 at the end.
using ByteSource = std::function<Result<std::size_t>(std::span<char>)>;

/// The bytes of a file, or of standard input for `-`.
Result<ByteSource> open_bytes(const std::string& path);

/// The bytes of `text`, which must outlive the source.
ByteSource bytes_of(std::string_view text);

/// Streams the lines of a text of any length: plain or gzipped, UTF-8 or UTF-16, with any line end.
class LineReader {
 public:
  static constexpr std::size_t kLongestLine = 4 << 20;

  explicit LineReader(ByteSource source);

  /// The next line, valid until the next call. Nothing at the end, or after an error().
  std::optional<std::string_view> next();

  /// Of the last line, from 1.
  [[nodiscard]] std::size_t number() const { return number_; }
  /// Empty unless the input ended badly.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  struct InflaterDeleter {
    void operator()(z_stream_s* stream) const;
  };
  enum class Encoding : unsigned char { kUnknown, kUtf8, kUtf16Little, kUtf16Big };

  std::string read_raw();
  std::string read_inflated();
  bool fill();
  void append_utf16();

  ByteSource source_;
  std::unique_ptr<z_stream_s, InflaterDeleter> inflater_;
  std::string compressed_;
  std::string undecoded_;
  std::string text_;
  std::string error_;
  std::size_t at_ = 0;
  std::size_t number_ = 0;
  Encoding encoding_ = Encoding::kUnknown;
  bool started_ = false;
  bool ended_ = false;
  bool inside_member_ = false;
  bool after_return_ = false;
};

}  // namespace priority
