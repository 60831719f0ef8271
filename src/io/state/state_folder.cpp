// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/state_folder.h"

#include <endian.h>
#include <fcntl.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "io/descriptor.h"
#include "io/file.h"
#include "io/format.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

using Fault = StateReading::Fault;

constexpr std::size_t kLargestState = std::size_t{8} << 30U;
constexpr std::size_t kLargestStatus = std::size_t{64} << 20U;

Descriptor open_to_read(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

// Why a file cannot be opened, or 0.
int open_error(const std::string& path) { return open_to_read(path).get() < 0 ? errno : 0; }

// One of the big-endian times in Slurm's own files; nothing if it is not there or not a time.
std::optional<Time> read_packed_time(const std::string& path, off_t offset) {
  constexpr std::uint64_t kYear9999 = 253402300800;
  std::uint64_t packed = 0;
  if (pread(open_to_read(path).get(), &packed, sizeof(packed), offset) != sizeof(packed) ||
      be64toh(packed) > kYear9999) {
    return std::nullopt;
  }
  return static_cast<Time>(be64toh(packed));
}

template <class Decode>
auto read_small(const std::string& path, Decode decode) {
  return read_file(path, kLargestStatus).and_then([&](const std::string& bytes) {
    return decode(bytes).map_error(
        [&](const std::string& why) { return printable(path) + ": " + why; });
  });
}

class FolderReader {
 public:
  explicit FolderReader(const std::string& folder) : first_(path_in(folder, kStateFileName)) {
    // Before the state, so that a save made meanwhile only puts the state ahead of it.
    const std::string path = path_in(folder, kHeartbeatName);
    if (!read_heartbeat(path)) result_.behind = read_heartbeat(path + ".old");
  }

  StateReading read() && {
    std::optional<SavedState> first = read_copy(first_);
    if (refused_) return std::move(result_);
    if (first && first->unread.empty() && !is_short(*first)) return use(std::move(first), first_);

    std::optional<SavedState> second = read_copy(first_ + ".old");
    if (second && (!first || second->position.sequence > first->position.sequence)) {
      if (first) note(first_, first->unread.empty() ? "it ends early" : first->unread);
      result_.behind |= second->version == 1 || vouched_ != second->position;
      return use(std::move(second), first_ + ".old");
    }
    result_.behind |= first && is_short(*first);
    return use(std::move(first), first_);
  }

 private:
  bool read_heartbeat(const std::string& path) {
    auto bytes = read_file(path, kLargestStatus);
    if (!bytes) return false;
    heartbeat_bytes_ = std::move(*bytes);
    auto heartbeat = decode_heartbeat(heartbeat_bytes_);
    if (!heartbeat) {
      note(path, heartbeat.error());
      return false;
    }
    heartbeat_ = std::move(heartbeat->record);
    vouched_ = vouched_position(heartbeat_);
    return true;
  }

  std::optional<SavedState> read_copy(const std::string& path) {
    const int cause = open_error(path);
    if (cause == ENOENT) return std::nullopt;
    const auto bytes = read_file(path, kLargestState);
    if (!bytes) {
      const bool denied = cause == EACCES || cause == EPERM;
      note(path, bytes.error(), denied ? Fault::Kind::kDenied : Fault::Kind::kDamaged);
      return std::nullopt;
    }
    auto state = decode_state(*bytes, &heartbeat_);
    if (state) return std::move(*state);
    note(path, state.error().message,
         state.error().newer ? Fault::Kind::kNewer : Fault::Kind::kDamaged);
    return std::nullopt;
  }

  [[nodiscard]] bool is_short(const SavedState& state) const {
    return state.version > 1 && vouched_ && vouched_->sequence > state.position.sequence;
  }

  void note(const std::string& path, const std::string& message,
            Fault::Kind kind = Fault::Kind::kDamaged) {
    result_.faults.push_back({kind, path, message});
    refused_ |= kind != Fault::Kind::kDamaged;
  }

  StateReading use(std::optional<SavedState> state, const std::string& path) {
    result_.state = std::move(state);
    result_.path = path;
    return std::move(result_);
  }

  std::string first_;
  std::string heartbeat_bytes_;
  state::Record heartbeat_;
  std::optional<state::Position> vouched_;
  bool refused_ = false;
  StateReading result_;
};

}  // namespace

std::string path_in(const std::string& folder, std::string_view name) {
  return folder + "/" + std::string(name);
}

StateReading read_state_folder(const std::string& folder) { return FolderReader(folder).read(); }

bool is_out_of_date(const SavedState& state, Time now) {
  constexpr Time kSlack = 600;
  return now - state.time() > 2 * state.header.period + kSlack;
}

Result<SavedState> read_current_state(const std::string& folder, Time now) {
  StateReading reading = read_state_folder(folder);
  if (!reading.state && reading.faults.empty()) {
    return failure(printable(path_in(folder, kStateFileName)) + ": No such file or directory");
  }
  if (!reading.state) {
    const Fault& fault = reading.faults.back();
    return failure(fault.kind == Fault::Kind::kDenied
                       ? fault.message
                       : printable(fault.path) + ": " + fault.message);
  }
  if (is_out_of_date(*reading.state, now)) {
    return failure(printable(reading.path) + " is out of date: it is from " +
                   format_time(reading.state->time()));
  }
  return std::move(*reading.state);
}

Result<Pulse> read_pulse(const std::string& folder) {
  return read_small(path_in(folder, kHeartbeatName), [](const std::string& bytes) {
    return decode_heartbeat(bytes).map([](const Heartbeat& each) { return each.pulse; });
  });
}

Result<PluginStatus> read_status(const std::string& folder) {
  return read_small(path_in(folder, kStatusName), decode_status);
}

Result<LastDecay> read_last_decay(const std::string& folder) {
  const std::string path = path_in(folder, LastDecay::kName);
  const auto ran = read_packed_time(path, 0);
  const auto reset = read_packed_time(path, sizeof(std::uint64_t));
  if (ran && reset) return LastDecay{*ran, *reset};
  const int cause = open_error(path);
  return failure(printable(path) +
                 (cause != 0 ? ": " + std::generic_category().message(cause) : " is damaged"));
}

std::string encode_last_decay(LastDecay last_decay) {
  const std::array<std::uint64_t, 2> packed{htobe64(static_cast<std::uint64_t>(last_decay.ran)),
                                            htobe64(static_cast<std::uint64_t>(last_decay.reset))};
  return {reinterpret_cast<const char*>(packed.data()), sizeof(packed)};
}

Time read_counters_saved(const std::string& folder) {
  return read_packed_time(path_in(folder, "assoc_usage"), sizeof(std::uint16_t)).value_or(0);
}

}  // namespace priority::inline io
