// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/encoding.h"
#include "priority/result.h"

struct gzFile_s;

namespace priority::inline io {

/// The bytes of a file, unpacked if it is gzipped. Copies share their position.
class ByteSource {
 public:
  /// Takes over `descriptor`; if that is negative, the error is errno's.
  static Result<ByteSource> of(int descriptor);

  /// Fills the start of `buffer` and says how much; 0 at the end.
  Result<std::size_t> read(std::span<char> buffer);

  /// The same bytes from their start. Nothing for a pipe, which can be read only once.
  [[nodiscard]] std::optional<ByteSource> again() const;

 private:
  std::shared_ptr<gzFile_s> file_;
  int descriptor_ = -1;
};

/// The bytes of a file, or of standard input for `-`.
Result<ByteSource> open_bytes(const std::string& path);

/// The bytes of `text`.
ByteSource bytes_of(std::string_view text);

/// Streams the lines of a text: plain or gzipped, UTF-8 or UTF-16, with any line end.
class LineReader {
 public:
  static constexpr std::size_t kLongestLine = 4 << 20;

  /// How far a text may go, so that a small gzip file cannot keep a reader busy for ever.
  struct Limits {
    std::uint64_t lines = 2'000'000;
    std::uint64_t bytes = std::uint64_t{256} << 20U;
  };
  Limits limits;  ///< a reader may raise them as it finds what it reads for

  explicit LineReader(ByteSource source);

  /// The next line, valid until the next call. Nothing at the end, or after an error().
  std::optional<std::string_view> next();

  /// Some of the text that next() has not given yet.
  std::string_view peek();

  /// Of the last line, from 1.
  [[nodiscard]] std::size_t number() const { return number_; }
  /// Empty unless the input ended badly.
  [[nodiscard]] const std::string& error() const { return error_; }
  /// Whether the error is about `limits`.
  [[nodiscard]] bool over_limits() const { return number_ > limits.lines || bytes_ > limits.bytes; }

 private:
  bool fill();

  ByteSource source_;
  std::optional<Decoder> decoder_;  // for UTF-16
  std::string undecoded_;
  std::string text_;
  std::string error_;
  std::size_t at_ = 0;
  std::size_t number_ = 0;
  std::uint64_t bytes_ = 0;
  bool started_ = false;
  bool ended_ = false;
  bool after_return_ = false;
};

}  // namespace priority::inline io
