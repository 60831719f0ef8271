// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/line_reader.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

namespace priority::inline io {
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

Result<ByteSource> ByteSource::of(int descriptor) {
  if (descriptor < 0) return failure(std::strerror(errno));
  gzFile opened = gzdopen(descriptor, "rb");
  if (opened == nullptr) throw std::bad_alloc();
  gzbuffer(opened, kChunkBytes / 2);
  ByteSource source;
  source.file_.reset(opened, gzclose);
  source.descriptor_ = descriptor;
  return source;
}

Result<std::size_t> ByteSource::read(std::span<char> buffer) {
  const int count = gzread(file_.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
  if (count > 0) return static_cast<std::size_t>(count);
  int status = Z_OK;
  const std::string_view message = gzerror(file_.get(), &status);
  if (status == Z_OK) return 0;
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  // zlib puts its own name for the file in front.
  if (status == Z_ERRNO) return failure(std::string(message.substr(message.find(": ") + 2)));
  return failure(status == Z_BUF_ERROR ? "the gzip data is cut short" : "the gzip data is damaged");
}

std::optional<ByteSource> ByteSource::again() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  auto source = open_bytes(fmt::format("/proc/self/fd/{}", descriptor_));
  return source ? std::optional(std::move(*source)) : std::nullopt;
}

Result<ByteSource> open_bytes(const std::string& path) {
  return ByteSource::of(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

ByteSource bytes_of(std::string_view text) {
  const int file = memfd_create("text", MFD_CLOEXEC);
  if (file < 0 || pwrite(file, text.data(), text.size(), 0) != static_cast<ssize_t>(text.size())) {
    throw std::system_error(errno, std::generic_category(), "cannot keep a text in memory");
  }
  return ByteSource::of(file).value();
}

LineReader::LineReader(ByteSource source) : source_(std::move(source)) {}

bool LineReader::fill() {
  if (ended_) return false;
  text_.erase(0, std::exchange(at_, 0));
  std::string& target = decoder_ ? undecoded_ : text_;
  const std::size_t kept = target.size();
  target.resize(kept + kChunkBytes);
  const auto count = source_.read(std::span(target).subspan(kept));
  target.resize(kept + count.value_or(0));
  if (!count) error_ = count.error();
  if (!std::exchange(started_, true)) {
    if (const auto name = other_compression(text_); !name.empty()) {
      error_ = fmt::format("it is compressed with {}; give it as plain text or gzip", name);
    } else if (has_utf16_mark(text_)) {
      if (auto decoder = Decoder::from("UTF-16")) {
        decoder_.emplace(std::move(*decoder));
        undecoded_.swap(text_);
      } else {
        error_ = "it " + decoder.error();
      }
    }
  }
  if (decoder_) undecoded_.erase(0, decoder_->append(undecoded_, text_));
  ended_ = count.value_or(0) == 0 || !error_.empty();
  return !ended_;
}

std::string_view LineReader::peek() {
  if (at_ == text_.size()) fill();
  return std::string_view(text_).substr(at_);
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
  bytes_ += length;
  if (over_limits()) {
    error_ = number_ > limits.lines
                 ? fmt::format("it is over the limit of {} lines", limits.lines)
                 : fmt::format("its text is over the limit of {} MiB", limits.bytes >> 20U);
    return std::nullopt;
  }
  // On any line, since files get joined.
  if (line.starts_with(kUtf8Mark)) line.remove_prefix(kUtf8Mark.size());
  return line;
}

}  // namespace priority::inline io
