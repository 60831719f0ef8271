// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/line_reader.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

namespace priority {
namespace {

constexpr std::size_t kChunkBytes = 1 << 16;

// The name of a compression that we do not undo.
std::string_view other_compression(std::string_view start) {
  if (start.starts_with("BZh9")) return "bzip2";
  if (start.starts_with("\3757zXZ")) return "xz";
  if (start.starts_with("\x28\xb5\x2f\xfd")) return "zstd";
  if (start.starts_with("PK\3\4")) return "zip (or is a spreadsheet)";
  return {};
}

}  // namespace

Result<ByteSource> open_bytes(const std::string& path) {
  std::FILE* opened = path == "-" ? stdin : std::fopen(path.c_str(), "rbe");
  if (opened == nullptr) return failure(std::strerror(errno));
  const std::shared_ptr<std::FILE> file(opened, [](std::FILE* each) {
    if (each != stdin) std::fclose(each);
  });
  return [file](std::span<char> buffer) -> Result<std::size_t> {
    const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) return failure(std::strerror(errno));
    return count;
  };
}

ByteSource bytes_of(std::string_view text) {
  return [text](std::span<char> buffer) mutable -> Result<std::size_t> {
    const std::size_t count = text.copy(buffer.data(), buffer.size());
    text.remove_prefix(count);
    return count;
  };
}

void LineReader::InflaterDeleter::operator()(z_stream_s* stream) const {
  inflateEnd(stream);
  delete stream;
}

LineReader::LineReader(ByteSource source) : source_(std::move(source)) {}

std::string LineReader::read_raw() {
  std::string bytes(kChunkBytes, '\0');
  const auto count = source_(bytes);
  if (!count) error_ = count.error();
  bytes.resize(count.value_or(0));
  return bytes;
}

std::string LineReader::read_inflated() {
  if (!std::exchange(started_, true)) {
    compressed_ = read_raw();
    if (const auto name = other_compression(compressed_); !name.empty()) {
      error_ = fmt::format("it is compressed with {}; give it as plain text or gzip", name);
      return {};
    }
    if (!compressed_.starts_with("\x1f\x8b")) return std::move(compressed_);
    inflater_.reset(new z_stream{});
    constexpr int kGzipOnly = 16;
    inflateInit2(inflater_.get(), MAX_WBITS + kGzipOnly);
  }
  if (!inflater_) return read_raw();

  std::string bytes(kChunkBytes, '\0');
  z_stream& stream = *inflater_;
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = kChunkBytes;
  while (stream.avail_out > 0 && error_.empty()) {
    if (compressed_.empty()) compressed_ = read_raw();
    if (compressed_.empty() && !inside_member_) break;
    stream.next_in = reinterpret_cast<Bytef*>(compressed_.data());
    stream.avail_in = static_cast<uInt>(compressed_.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    compressed_.erase(0, compressed_.size() - stream.avail_in);
    inside_member_ = status != Z_STREAM_END;
    if (status == Z_STREAM_END) {
      inflateReset(&stream);  // `cat a.gz b.gz` is a gzip file too
    } else if (status != Z_OK && error_.empty()) {
      error_ = status == Z_BUF_ERROR ? "the gzip data is cut short" : "the gzip data is damaged";
    }
  }
  bytes.resize(kChunkBytes - stream.avail_out);
  return bytes;
}

void LineReader::append_utf16() {
  const std::size_t high = encoding_ == Encoding::kUtf16Little ? 1 : 0;
  const auto unit = [&](std::size_t at) -> unsigned {
    return static_cast<unsigned char>(undecoded_[at + high]) * 256U +
           static_cast<unsigned char>(undecoded_[at + 1 - high]);
  };
  std::size_t at = 0;
  for (; at + 2 <= undecoded_.size(); at += 2) {
    unsigned code = unit(at);
    if (code >= 0xd800 && code < 0xdc00) {
      if (at + 4 > undecoded_.size()) break;
      at += 2;
      code = 0x10000 + ((code & 0x3ffU) << 10U) + (unit(at) & 0x3ffU);
    }
    const unsigned more = code < 0x80 ? 0 : (code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3));
    text_ += static_cast<char>((more == 0 ? 0 : 0xff80U >> more) | code >> (6 * more));
    for (unsigned i = more; i-- > 0;) text_ += static_cast<char>(0x80U | (code >> (6 * i) & 0x3fU));
  }
  undecoded_.erase(0, at);
}

bool LineReader::fill() {
  if (ended_) return false;
  const std::string bytes = read_inflated();
  ended_ = bytes.empty() || !error_.empty();
  if (ended_) return false;
  if (encoding_ == Encoding::kUnknown) {
    encoding_ = Encoding::kUtf8;
    if (bytes.starts_with("\xff\xfe")) encoding_ = Encoding::kUtf16Little;
    if (bytes.starts_with("\xfe\xff")) encoding_ = Encoding::kUtf16Big;
  }
  text_.erase(0, std::exchange(at_, 0));
  (encoding_ == Encoding::kUtf8 ? text_ : undecoded_) += bytes;
  if (encoding_ != Encoding::kUtf8) append_utf16();
  return true;
}

std::optional<std::string_view> LineReader::next() {
  if (at_ == text_.size()) fill();
  if (std::exchange(after_return_, false) && at_ < text_.size() && text_[at_] == '\n') ++at_;
  std::size_t length = 0;
  do {
    const auto end = std::find_if(text_.begin() + static_cast<std::ptrdiff_t>(at_ + length),
                                  text_.end(), [](char c) { return c == '\n' || c == '\r'; });
    length = static_cast<std::size_t>(end - text_.begin()) - at_;
    if (length > kLongestLine) {
      error_ = fmt::format("line {} is over {} MiB long", number_ + 1, kLongestLine >> 20U);
    }
  } while (at_ + length == text_.size() && error_.empty() && fill());
  if (!error_.empty() || at_ == text_.size()) return std::nullopt;

  std::string_view line = std::string_view(text_).substr(at_, length);
  at_ += length;
  if (at_ < text_.size()) after_return_ = text_[at_++] == '\r';
  ++number_;
  // On any line, since files get joined.
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  return line;
}

}  // namespace priority
