// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/state_file.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "io/state/checksum.h"

namespace priority {
namespace {

static_assert(std::endian::native == std::endian::little, "the state file is little-endian");

constexpr std::string_view kMagic = "PRIOCUST";
constexpr std::size_t kPreamble = kMagic.size() + sizeof(kStateVersion);
constexpr std::size_t kChecksum = sizeof(std::uint32_t);

// Keeps arithmetic on times from overflowing: about 35,000 years.
constexpr Time kLatest = Time{1} << 40;
// Far above any real usage or rate. More is cut to this, so that no product of them overflows.
constexpr double kLargestValue = 1e30;

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Writer {
 public:
  explicit Writer(std::string& bytes) : bytes_(bytes) {}

  template <Scalar T>
  void field(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  void field(const std::string& text) {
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

struct Damage {
  const char* what;
};

void require(bool sound, const char* what) {
  if (!sound) throw Damage{what};
}

// Checks each value as it reads: a checksum guards against accidents, not against a faulty writer.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <Scalar T>
  void field(T& value) {
    std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
    check(value);
  }
  void field(bool& value) { value = take(1)[0] != 0; }
  void field(std::string& text) { text = take(count()); }
  template <Scalar T>
  void field(std::vector<T>& values) {
    const std::string_view bytes = take(count() * sizeof(T));
    values.resize(bytes.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    for (T& value : values) {
      require(value >= 0, "a usage is negative or not a number");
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
  static void check(std::uint32_t /*any*/) {}
  static void check(Time time) {
    require(time > -kLatest && time < kLatest, "a time is out of range");
  }
  static void check(double& value) {
    require(!std::isnan(value), "a value is not a number");
    value = std::clamp(value, -kLargestValue, kLargestValue);
  }
  static void check(Holder::Kind kind) { require(kind <= Holder::kQos, "a row's kind is unknown"); }
  static void check(Run::State state) {
    require(state <= Run::State::kFinished, "a run's state is unknown");
  }

  std::string_view rest_;
};

// The layout, written once for both directions.

template <class Io, class... Fields>
void fields(Io& io, Fields&... each) {
  (io.field(each), ...);
}

template <class Io, class Header, class State>
void transfer(Io& io, Header& header, State& ledger) {
  fields(io, header.parameters, header.tres_weights, header.dampening, header.with_database,
         header.period, header.previous_decay, header.last_charge);
  io.list(header.users, [&](auto& user) { fields(io, user.uid, user.name); });
  fields(io, ledger.time, ledger.last_reset, ledger.cleared);
  io.list(ledger.tres, [&](auto& name) { io.field(name); });
  io.list(ledger.rows,
          [&](auto& row) { fields(io, row.holder.kind, row.holder.id, row.parent, row.no_decay); });
  io.field(ledger.counters);
  io.list(ledger.windows, [&](auto& window) {
    fields(io, window.tres, window.length, window.open_since, window.oldest, window.scales,
           window.open, window.closed);
  });
}

template <class Io, class Id, class Mark>
void transfer_mark(Io& io, Id& job_id, Mark& mark) {
  auto& rate = mark.rate;
  fields(io, job_id, mark.state, mark.inherited, mark.start, mark.until, mark.seconds, mark.resized,
         rate.holder.kind, rate.holder.id, rate.qos, rate.partition_qos, rate.usage_factor,
         rate.billing, rate.tres);
}

void check_sizes(const LedgerState& ledger) {
  const std::size_t rows = ledger.rows.size();
  require(ledger.counters.size() == rows * (kFirstTresCounter + ledger.tres.size()),
          "its counters do not match its rows");
  for (const Window& window : ledger.windows) {
    require(window.length > 0 && window.oldest < Window::kBuckets &&
                std::abs(window.open_since) < kLatest && window.open.size() == rows &&
                window.scales.size() == Window::kBuckets &&
                window.closed.size() == rows * Window::kBuckets &&
                (window.tres.empty() || find_tres(ledger.tres, window.tres)),
            "a window does not match its rows");
  }
}

// Otherwise a flipped bit there would pass for a newer format, and stop all saving.
bool has_only_a_wrong_version(std::string_view bytes) {
  std::string mended(kMagic);
  Writer(mended).field(kStateVersion);
  mended += bytes.substr(kPreamble, bytes.size() - kPreamble - kChecksum);
  return Reader(bytes.substr(mended.size())).count() == crc32(mended);
}

}  // namespace

void encode_state(const StateHeader& header, const LedgerState& ledger, std::string& bytes) {
  bytes = kMagic;
  Writer out(bytes);
  out.field(kStateVersion);
  transfer(out, header, ledger);
  out.field(static_cast<std::uint32_t>(ledger.marks.size()));
  for (const auto& [job_id, mark] : ledger.marks) transfer_mark(out, job_id, mark);
  out.field(crc32(bytes));
}

tl::expected<SavedState, StateError> decode_state(std::string_view bytes) {
  try {
    require(!bytes.empty(), "it is empty");
    require(bytes.size() >= kPreamble + kChecksum, "it ends early");
    require(bytes.starts_with(kMagic), "it is not a state file of this plugin");
    // Before the checksum, which a later format may place differently.
    const std::size_t version = Reader(bytes.substr(kMagic.size())).count();
    require(version == kStateVersion || !has_only_a_wrong_version(bytes),
            "its format version is corrupted");
    if (version > kStateVersion) {
      return tl::make_unexpected(
          StateError{true, "it has the newer format " + std::to_string(version) +
                               ", and this release reads up to " + std::to_string(kStateVersion)});
    }
    require(version == kStateVersion, "its format version is 0");
    const std::string_view checked = bytes.substr(0, bytes.size() - kChecksum);
    require(Reader(bytes.substr(checked.size())).count() == crc32(checked),
            "its checksum is wrong");

    SavedState state;
    Reader in(checked.substr(kPreamble));
    transfer(in, state.header, state.ledger);
    check_sizes(state.ledger);
    for (std::size_t left = in.count(); left > 0; --left) {
      std::uint32_t job_id = 0;
      LedgerState::Mark mark;
      transfer_mark(in, job_id, mark);
      state.ledger.marks[job_id] = std::move(mark);
    }
    require(in.done(), "it goes on past its end");
    return state;
  } catch (const Damage& damage) {
    return tl::make_unexpected(StateError{false, damage.what});
  }
}

}  // namespace priority
