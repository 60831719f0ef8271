// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/child.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

namespace priority::inline live {

Result<ChildOutcome> run_in_child(const std::function<int()>& work, unsigned patience,
                                  std::string_view hopeless) {
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) return failure("cannot start a process to ask Slurm");
  if (child == 0) {
    dup2(ends[1], STDERR_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    std::signal(SIGALRM, SIG_DFL);
    alarm(patience);
    _exit(work());
  }
  close(ends[1]);
  constexpr std::size_t kMostKept = 1U << 26U;
  ChildOutcome outcome;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    if (outcome.said.size() > kMostKept) continue;
    outcome.said.append(buffer.data(), static_cast<std::size_t>(count));
    if (!hopeless.empty() && outcome.said.find(hopeless) != std::string::npos) kill(child, SIGKILL);
  }
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFEXITED(status)) outcome.status = WEXITSTATUS(status);
  outcome.late = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
  return outcome;
}

}  // namespace priority::inline live
