// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "priority/settings.h"
#include "priority/usage_history.h"

// The numbers, texts and lists that the plugin's files are made of. A layout is written once, as a
// template that takes either a Writer or a Reader.
namespace priority::inline io::state {

static_assert(std::endian::native == std::endian::little, "the state file is little-endian");

/// Keeps arithmetic on times from overflowing: about 35,000 years.
inline constexpr Time kLatest = Time{1} << 40;
/// Far above any real usage or rate. More is cut to this, so that no product of them overflows.
inline constexpr double kLargestValue = 1e30;

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// Appends fields to a string.
class Writer {
 public:
  explicit Writer(std::string& bytes) : bytes_(bytes) {}

  template <Scalar T>
  void field(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  void field(std::string_view text) {
    field(static_cast<std::uint32_t>(text.size()));
    bytes_ += text;
  }
  template <Scalar T>
  void field(const std::vector<T>& values) {
    field(static_cast<std::uint32_t>(values.size()));
    if (values.empty()) return;
    bytes_.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  }
  template <class T, class Each>
  void list(const std::vector<T>& items, Each each) {
    field(static_cast<std::uint32_t>(items.size()));
    for (const T& item : items) each(item);
  }

 private:
  std::string& bytes_;
};

/// Thrown by a Reader; the functions that decode a file turn it into an error.
struct Damage {
  const char* what;
};

inline void require(bool sound, const char* what) {
  if (!sound) throw Damage{what};
}

/// Checks each value as it reads: a checksum guards against accidents, not against a faulty writer.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  /// From here on a list of usage is one of differences, which may be below 0.
  void allow_negative() { least_ = -kLargestValue; }

  template <Scalar T>
  void field(T& value) {
    std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
    check(value);
  }
  void field(bool& value) { value = take(1)[0] != 0; }
  void field(std::string& text) { text = take(count()); }
  void field(std::string_view& text) { text = take(count()); }
  template <Scalar T>
  void field(std::vector<T>& values) {
    const std::string_view bytes = take(count() * sizeof(T));
    values.resize(bytes.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    for (T& value : values) {
      require(value >= least_, "a usage is negative or not a number");
      value = std::min(value, static_cast<T>(kLargestValue));
    }
  }
  template <class T, class Each>
  void list(std::vector<T>& items, Each each) {
    for (std::size_t left = count(); left > 0; --left) each(items.emplace_back());
  }

  std::size_t count() {
    std::uint32_t value = 0;
    field(value);
    return value;
  }
  [[nodiscard]] bool done() const { return rest_.empty(); }

 private:
  std::string_view take(std::size_t size) {
    require(size <= rest_.size(), "it ends early");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  static void check(std::uint8_t /*any*/) {}
  static void check(std::uint32_t /*any*/) {}
  static void check(std::uint64_t /*any*/) {}
  static void check(ResetPeriod period) {
    require(period <= ResetPeriod::kYearly, "a reset period is unknown");
  }
  static void check(Time time) {
    require(time > -kLatest && time < kLatest, "a time is out of range");
  }
  static void check(double& value) {
    require(!std::isnan(value), "a value is not a number");
    value = std::clamp(value, -kLargestValue, kLargestValue);
  }
  static void check(Holder::Kind kind) { require(kind <= Holder::kQos, "a row's kind is unknown"); }
  static void check(UsageEvent::Kind kind) {
    require(kind <= UsageEvent::kLoss, "an event's kind is unknown");
  }
  static void check(Run::State state) {
    require(state <= Run::State::kFinished, "a run's state is unknown");
  }

  std::string_view rest_;
  double least_ = 0;
};

template <class Io, class... Fields>
void fields(Io& io, Fields&... each) {
  (io.field(each), ...);
}

/// Reads `bytes` with `layout`, which must use them all.
template <class Layout>
void read_all(std::string_view bytes, Layout layout) {
  Reader in(bytes);
  layout(in);
  require(in.done(), "it goes on past its end");
}

/// The bytes that `layout` writes.
template <class Layout>
std::string written(Layout layout) {
  std::string bytes;
  Writer out(bytes);
  layout(out);
  return bytes;
}

}  // namespace priority::inline io::state
