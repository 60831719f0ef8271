// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/state_store.h"

#include <endian.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "io/file.h"

namespace priority::plugin {
namespace {

constexpr std::string_view kCleanName = "priority_custom_clean";
constexpr std::string_view kLastDecayName = "priority_last_decay_ran";
constexpr std::size_t kLargestState = std::size_t{4} << 30U;

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags)
      : fd_(open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0600)) {}
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_;
};

// Returns 0 or an errno.
int write_durably(const std::string& path, std::string_view bytes) {
  const Descriptor file(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (file.get() < 0) return errno;
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return fdatasync(file.get()) == 0 ? 0 : errno;
}

void sync_folder(const std::string& folder) { fsync(Descriptor(folder, O_RDONLY).get()); }

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0 || errno != ENOENT; }

// One of the big-endian times in Slurm's own files; nothing if it is not there or not a time.
std::optional<Time> read_time(const std::string& path, off_t offset) {
  constexpr std::uint64_t kYear9999 = 253402300800;
  std::uint64_t packed = 0;
  const Descriptor file(path, O_RDONLY);
  if (pread(file.get(), &packed, sizeof(packed), offset) != sizeof(packed)) return std::nullopt;
  if (be64toh(packed) > kYear9999) return std::nullopt;
  return static_cast<Time>(be64toh(packed));
}

tl::expected<SavedState, StateError> read_state(const std::string& path) {
  const auto bytes = read_file(path, kLargestState);
  if (!bytes) return tl::make_unexpected(StateError{false, bytes.error()});
  return decode_state(*bytes);
}

}  // namespace

Result<void> replace_file(const std::string& path, std::string_view bytes, bool keep_previous) {
  const std::string fresh = path + ".new";
  int cause = write_durably(fresh, bytes);
  if (cause == 0 && keep_previous && exists(path)) {
    const std::string previous = path + ".old";
    unlink(previous.c_str());
    // A link leaves no moment without a current file; not every file system has them.
    if (link(path.c_str(), previous.c_str()) != 0) std::rename(path.c_str(), previous.c_str());
  }
  if (cause == 0 && std::rename(fresh.c_str(), path.c_str()) != 0) cause = errno;
  if (cause == 0) return {};
  unlink(fresh.c_str());
  return failure("cannot save " + path + ": " + std::generic_category().message(cause));
}

std::optional<StateHeader> StateStore::peek() const {
  for (const char* suffix : {"", ".old"}) {
    if (auto state = read_state(path(kStateFileName) + suffix)) return std::move(state->header);
  }
  return std::nullopt;
}

std::optional<SavedState> StateStore::load_file(const std::string& file) {
  if (!exists(file)) return std::nullopt;
  auto state = read_state(file);
  if (state) return std::move(*state);
  const bool denied = Descriptor(file, O_RDONLY).get() < 0 && (errno == EACCES || errno == EPERM);
  if (state.error().newer || denied) {
    refusal_ =
        "refusing " + (denied ? "" : file + ": ") + state.error().message +
        ". It is left as it is, and the plugin's state is not saved until " +
        (denied ? "SlurmUser can read it" : "the plugin is upgraded, or the file is moved away") +
        " and slurmctld restarted";
    state_complaint_.raise(refusal_);
    return std::nullopt;
  }
  const std::string aside = file + ".damaged";
  const bool kept = std::rename(file.c_str(), aside.c_str()) == 0;
  log_error(file + " is damaged: " + state.error().message + (kept ? "; kept as " + aside : ""));
  return std::nullopt;
}

FoundState StateStore::load() {
  FoundState found;
  const std::string file = path(kStateFileName);
  found.state = load_file(file);
  found.clean = found.state && exists(path(kCleanName));
  if (!found.state && refusal_.empty()) {
    found.state = load_file(file + ".old");
    found.from_previous = found.state.has_value();
    if (found.from_previous) log_info("using the state file before it, " + file + ".old");
  }

  const std::string decay_file = path(kLastDecayName);
  const auto ran = read_time(decay_file, 0);
  const auto reset = read_time(decay_file, sizeof(std::uint64_t));
  if (ran && reset) {
    found.last_decay = {*ran, *reset};
  } else if (exists(decay_file)) {
    log_error(decay_file + " is damaged, and is ignored");
  }
  found.counters_saved = read_time(path("assoc_usage"), sizeof(std::uint16_t)).value_or(0);
  return found;
}

bool StateStore::save(std::string_view state) {
  if (!refusal_.empty()) {
    state_complaint_.raise(refusal_);
    return false;
  }
  const auto saved = replace_file(path(kStateFileName), state, true);
  if (!saved) {
    state_complaint_.raise(saved.error() + "; usage is kept in memory, and saving is tried again");
    return false;
  }
  sync_folder(folder_);
  if (state_complaint_.clear()) log_info("saved " + path(kStateFileName) + " again");
  return true;
}

void StateStore::save_last_decay(LastDecay last_decay) {
  const std::array<std::uint64_t, 2> packed{htobe64(static_cast<std::uint64_t>(last_decay.ran)),
                                            htobe64(static_cast<std::uint64_t>(last_decay.reset))};
  const auto saved = replace_file(path(kLastDecayName),
                                  {reinterpret_cast<const char*>(packed.data()), sizeof(packed)});
  if (saved) {
    decay_complaint_.clear();
  } else {
    decay_complaint_.raise(saved.error());
  }
}

void StateStore::set_clean(bool clean) {
  if (!clean) {
    unlink(path(kCleanName).c_str());
  } else if (const auto saved = replace_file(path(kCleanName), ""); !saved) {
    log_error(saved.error());
  }
}

}  // namespace priority::plugin
