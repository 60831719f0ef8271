// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/state_store.h"

#include <unistd.h>

#include <array>
#include <cstdio>

#include "io/state/durable_file.h"

namespace priority::inline control {
namespace {

constexpr std::string_view kCleanName = "priority_custom_clean";

// The state is kept twice, so that damage to one file loses nothing.
std::array<std::string, 2> copies_in(const std::string& folder) {
  const std::string path = path_in(folder, kStateFileName);
  return {path, path + ".old"};
}

}  // namespace

void StateStore::move_to(const std::string& folder) {
  if (folder == folder_) return;
  folder_ = folder;
  status_.clear();
  start_over();
}

void StateStore::report(const StateReading::Fault& fault) {
  using Kind = StateReading::Fault::Kind;
  if (fault.kind == Kind::kDamaged) {
    const std::string aside = fault.path + ".damaged";
    const bool kept = std::rename(fault.path.c_str(), aside.c_str()) == 0;
    environment_.log_error(fault.path + " is damaged: " + fault.message +
                           (kept ? "; kept as " + aside : ""));
    return;
  }
  const bool denied = fault.kind == Kind::kDenied;
  refusal_ =
      "refusing " + (denied ? "" : fault.path + ": ") + fault.message +
      ". It is left as it is, and the plugin's state is not saved until " +
      (denied ? "SlurmUser can read it" : "the plugin is upgraded, or the file is moved away") +
      " and slurmctld restarted";
  state_complaint_.raise(environment_, refusal_);
}

FoundState StateStore::load() {
  StateReading reading = read_state_folder(folder_);
  for (const StateReading::Fault& fault : reading.faults) report(fault);
  FoundState found;
  found.state = std::move(reading.state);
  found.lost = !found.state && !reading.faults.empty();
  if (found.state) {
    const bool second = reading.path != copies_in(folder_)[0];
    if (second) environment_.log_info("using the other copy of the state, " + reading.path);
    found.from_previous = reading.behind;
    found.clean = !second && !reading.behind && file_size(path_in(folder_, kCleanName));
    encoder_ = StateEncoder(found.state->position.sequence);
  }
  if (const auto last_decay = read_last_decay(folder_)) {
    found.last_decay = *last_decay;
  } else if (file_size(path_in(folder_, LastDecay::kName))) {
    environment_.log_error(last_decay.error() + ", and is ignored");
  }
  found.counters_saved = read_counters_saved(folder_);
  found.alive = read_pulse(folder_).value_or(Pulse()).written;
  return found;
}

void StateStore::check_files() {
  for (const std::string& path : copies_in(folder_)) {
    if (file_size(path) != encoder_.size()) start_over();
  }
  if (!file_size(path_in(folder_, kStatusName))) status_.clear();
  last_decay_.clear();
}

void StateStore::capture(const StateHeader& header, UsageState& usage,
                         const std::vector<state::Section>& sections) {
  if (refusal_.empty()) captured_ = encoder_.encode(header, usage, sections);
}

Result<void> StateStore::commit() {
  using Kind = StateEncoder::Save::Kind;
  const auto save = std::exchange(captured_, std::nullopt);
  vouch_.clear();
  if (!save) return committed_ = failure(refusal_);
  const auto write = [&](const std::string& path) {
    return save->kind == Kind::kIdle    ? Result<void>()
           : save->kind == Kind::kWhole ? replace_file(path, save->bytes)
                                        : append_to_file(path, save->offset, save->bytes);
  };
  const auto [first, second] = copies_in(folder_);
  if (committed_ = write(first); !committed_) return committed_;
  committed_ = write(second);
  if (save->kind == Kind::kWhole) sync_folder(folder_);
  if (committed_) {
    encoder_.confirm();
    vouch_ = save->vouch;
  }
  return {};
}

bool StateStore::beat(Pulse pulse, LastDecay last_decay) {
  Result<void> saved = committed_;
  const auto heartbeat = [&] {
    constexpr std::size_t kLongestFault = 1000;
    pulse.last_save = saved ? pulse.written : last_save_;
    pulse.save_fault = saved ? "" : saved.error().substr(0, kLongestFault);
    return encode_heartbeat(vouch_, pulse);
  };
  pulse.written = environment_.now();
  const std::string path = path_in(folder_, kHeartbeatName);
  if (auto beaten = replace_file(path, heartbeat(), true); !beaten) {
    if (saved) saved = beaten;
    // So that `spolicy status` learns of a full disk.
    static_cast<void>(overwrite_file(path, heartbeat()));
  }
  // If only the next file outlived a power cut, it would look as if another plugin had run.
  sync_folder(folder_);

  if (saved) {
    last_save_ = pulse.written;
    if (state_complaint_.clear())
      environment_.log_info("saved " + copies_in(folder_)[0] + " again");
  } else {
    state_complaint_.raise(
        environment_,
        saved.error() + (refuses() ? "" : "; usage is kept in memory, and saving is tried again"));
  }
  if (std::string bytes = encode_last_decay(last_decay); bytes != last_decay_) {
    const auto written = replace_file(path_in(folder_, LastDecay::kName), bytes);
    if (written) last_decay_ = std::move(bytes);
    note(decay_complaint_, written);
  }
  return saved.has_value();
}

void StateStore::save_status(const PluginStatus& status) {
  std::string bytes = encode_status(status);
  if (bytes == status_) return;
  const auto saved = replace_file(path_in(folder_, kStatusName), bytes);
  if (saved) status_ = std::move(bytes);
  note(status_complaint_, saved);
}

void StateStore::save_balances(const AllBalances& ledgers) {
  const std::string path = path_in(folder_, kBalancesName);
  const std::string bytes = encode_balances(ledgers);
  const std::size_t digest = std::hash<std::string>{}(bytes);
  if (digest == balances_ && (ledgers.empty() || file_size(path))) return;
  const auto saved = ledgers.empty() ? Result<void>() : replace_file(path, bytes);
  // An old file would pass for today's balances.
  if (ledgers.empty() || !saved) unlink(path.c_str());
  balances_ = digest;
  note(balances_complaint_, saved);
}

void StateStore::note(Complaint& complaint, const Result<void>& saved) {
  if (saved) {
    complaint.clear();
  } else {
    complaint.raise(environment_, saved.error());
  }
}

void StateStore::set_clean(bool clean) {
  const std::string path = path_in(folder_, kCleanName);
  if (!clean) {
    unlink(path.c_str());
  } else if (const auto saved = replace_file(path, ""); !saved) {
    environment_.log_error(saved.error());
  }
}

}  // namespace priority::inline control
