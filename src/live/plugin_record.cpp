// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/plugin_record.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "io/state/state_folder.h"

namespace priority::inline live {
namespace {

// A controller saves something as it starts, so a folder that is older is a leftover.
bool is_controllers_folder(const std::string& folder, Time booted) {
  struct stat about {};
  if (stat(folder.c_str(), &about) != 0 || about.st_mtime < booted - 1) return false;
  const bool denied = access(path_in(folder, kHeartbeatName).c_str(), R_OK) != 0 && errno != ENOENT;
  return !denied && (geteuid() == 0 || geteuid() == about.st_uid);
}

}  // namespace

std::optional<bool> is_alive(const ControllerRun& run) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  if (run.host != host.data() || run.pid == 0 || run.pid > INT32_MAX) return std::nullopt;
  return kill(static_cast<pid_t>(run.pid), 0) == 0 || errno == EPERM;
}

PluginRecord read_plugin_record(const std::string& folder, Time booted) {
  // This file is read first, since our plugin writes it after its status.
  const Time decayed = read_last_decay(folder).value_or(LastDecay()).ran;
  const auto pulse = read_pulse(folder);
  const auto status = read_status(folder);
  // Two runs can begin in one second, if the first ends in it.
  const auto is_this_run = [&](const ControllerRun& run) {
    if (run.boot_time != booted) return false;
    const bool has_pulse = pulse && pulse->run == run;
    if (has_pulse && pulse->stopped) return false;
    return (has_pulse && pulse->written > booted + 1) || is_alive(run).value_or(true);
  };
  PluginRecord record;
  if (pulse && is_this_run(pulse->run)) record.pulse = *pulse;
  if (status && is_this_run(status->run)) record.status = *status;

  using enum PluginRecord::Plugin;
  if (record.pulse || record.status) {
    record.plugin = kOurs;
    record.recalculated = record.pulse ? record.pulse->last_recalculation : 0;
  } else if (!is_controllers_folder(folder, booted)) {
    record.plugin = kOutOfSight;
  } else if (decayed >= booted && (!pulse || pulse->written < decayed)) {
    record.plugin = kOther;
    record.recalculated = decayed;
  } else {
    record.plugin = kSilent;
  }
  return record;
}

std::string why_unwritable(const std::string& folder) {
  struct stat about {};
  struct statvfs disk {};
  if (access(folder.c_str(), W_OK) != 0 || stat(folder.c_str(), &about) != 0 ||
      statvfs(folder.c_str(), &disk) != 0) {
    return std::generic_category().message(errno);
  }
  if (about.st_uid != 0 && (about.st_mode & (S_IWUSR | S_IWGRP)) == 0) {
    return std::generic_category().message(EACCES);
  }
  const auto room = about.st_uid == 0 ? disk.f_bfree : disk.f_bavail;
  return disk.f_blocks > 0 && room == 0 ? std::generic_category().message(ENOSPC) : "";
}

}  // namespace priority::inline live
