// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "io/file.h"
#include "live/child.h"
#include "live/libslurm.h"
#include "priority/text.h"

namespace priority::inline live {
namespace {

constexpr int kNoAnswer = 3;

int try_to_connect() {
  slurm_init(nullptr);
  slurm_conf_t* conf = nullptr;
  if (slurm_load_ctl_conf(0, &conf) == SLURM_SUCCESS) return 0;
  dprintf(STDERR_FILENO, "%s", slurm_strerror(errno));
  return kNoAnswer;
}

}  // namespace

std::optional<ConnectionFault> connect_to_controller(unsigned patience) {
  static bool connected = false;
  if (connected) return std::nullopt;
  if (const char* named = std::getenv("SLURM_CONF")) {
    // libslurm would wait a minute for the file to appear.
    const auto there = read_file(named, kMaxConfBytes);
    if (!there) return ConnectionFault{"cannot read SLURM_CONF: " + there.error()};
  }
  const auto trial = run_in_child(try_to_connect, patience);
  if (!trial) return ConnectionFault{trial.error()};
  const auto lines = split(trial->said, '\n');
  const bool late = trial->late;
  if (late || (trial->status == kNoAnswer && !lines.empty())) {
    return ConnectionFault{
        "cannot reach the Slurm controller: " +
            (late ? "no answer in " + std::to_string(patience) + " s" : printable(lines.back())) +
            "; try 'scontrol ping'",
        true};
  }
  if (trial->status != 0) {
    return ConnectionFault{
        "libslurm cannot find or read slurm.conf, so the controller was not asked" +
        (lines.empty() ? "" : " (" + printable(lines.front()) + ")")};
  }
  // Otherwise a long list of array tasks is cut short.
  setenv("SLURM_BITSTR_LEN", "0", 1);
  slurm_init(nullptr);
  connected = true;
  return std::nullopt;
}

}  // namespace priority::inline live
