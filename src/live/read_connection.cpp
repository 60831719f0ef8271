// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "io/file.h"
#include "live/libslurm.h"
#include "priority/text.h"

namespace priority::live {
namespace {

constexpr int kNoAnswer = 3;

[[noreturn]] void try_to_connect(int messages, unsigned patience) {
  dup2(messages, STDERR_FILENO);
  dup2(messages, STDOUT_FILENO);
  std::signal(SIGALRM, SIG_DFL);
  alarm(patience);
  slurm_init(nullptr);
  slurm_conf_t* conf = nullptr;
  if (slurm_load_ctl_conf(0, &conf) == SLURM_SUCCESS) _exit(0);
  dprintf(STDERR_FILENO, "%s", slurm_strerror(errno));
  _exit(kNoAnswer);
}

std::string read_until_closed(int descriptor) {
  std::string said;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(descriptor, buffer.data(), buffer.size())) > 0;) {
    said.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return said;
}

}  // namespace

// libslurm ends the process over a slurm.conf that it cannot read, and has no time limit that a
// caller can set. So a child goes first.
Result<void> connect(unsigned patience) {
  if (const char* named = std::getenv("SLURM_CONF")) {
    // libslurm would wait a minute for the file to appear.
    const auto there = read_file(named, kMaxConfBytes);
    if (!there) return failure("cannot read SLURM_CONF: " + there.error());
  }
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) return failure("cannot start a process to ask the controller");
  if (child == 0) try_to_connect(ends[1], patience);
  close(ends[1]);
  const std::string said = read_until_closed(ends[0]);
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);

  const auto lines = split(said, '\n');
  const bool late = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
  if (late || (WIFEXITED(status) && WEXITSTATUS(status) == kNoAnswer && !lines.empty())) {
    return failure(
        "cannot reach the Slurm controller: " +
        (late ? "no answer in " + std::to_string(patience) + " s" : printable(lines.back())) +
        "; try 'scontrol ping'");
  }
  if (status != 0) {
    return failure("libslurm cannot find or read slurm.conf, so the controller was not asked" +
                   (lines.empty() ? "" : " (" + printable(lines.front()) + ")"));
  }
  // Otherwise a long list of array tasks is cut short.
  setenv("SLURM_BITSTR_LEN", "0", 1);
  slurm_init(nullptr);
  return {};
}

}  // namespace priority::live
