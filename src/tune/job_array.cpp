// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/job_array.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <thread>

#include "io/file.h"
#include "io/format.h"
#include "io/output_file.h"
#include "io/shell.h"
#include "priority/text.h"

namespace priority::tune {
namespace {

// The journal's fingerprint, then the task's candidates, with spaces between.
constexpr const char* kTrialsVariable = "SPOLICY_TUNE_TRIALS";
constexpr std::size_t kLargestText = std::size_t{1} << 20U;

// All that a shell command prints; that is the error if it fails.
Result<std::string> capture(const std::string& command) {
  return run_shell(command, Errors::kInOutput);
}

std::string link_target(const char* path) {
  std::array<char, PATH_MAX> target{};
  return readlink(path, target.data(), target.size() - 1) > 0 ? target.data() : "";
}

// Shell commands that do what this process was asked to, where it was asked.
Result<std::string> own_command() {
  const auto words = read_file("/proc/self/cmdline", kLargestText, Streams::kAllow);
  if (!words) return failure(words.error());
  std::string command = fmt::format("cd {} && exec {}", shell_word(link_target("/proc/self/cwd")),
                                    shell_word(link_target("/proc/self/exe")));
  for (std::size_t at = words->find('\0') + 1; at < words->size(); at = words->find('\0', at) + 1) {
    command += " " + shell_word(words->c_str() + at);
  }
  return command;
}

}  // namespace

JobArray::JobArray(Journal& journal, std::size_t tasks, std::vector<std::string> options,
                   TuneListener& listener)
    : journal_(journal), tasks_(tasks), options_(std::move(options)), listener_(listener) {}

Result<void> JobArray::submit(std::span<const Candidate> candidates) {
  const std::size_t tasks = std::min(tasks_, candidates.size());
  const auto command = own_command();
  if (!command) return failure(command.error());
  const std::string name = journal_.prefix() + ".sh";
  OutputFile script(journal_.folder() + "/" + name);
  script.write("#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n");
  for (std::size_t task = 0; task < tasks; ++task) {
    script.write(fmt::format("{}) trials='", task));
    for (std::size_t i = task; i < candidates.size(); i += tasks) {
      script.write(" " + format_candidate(candidates[i]));
    }
    script.write("' ;;\n");
  }
  script.write(fmt::format("esac\nexport {}=\"{}$trials\"\n{}\n", kTrialsVariable,
                           journal_.prefix(), *command));
  if (auto written = script.commit(); !written) return written;

  std::string options;
  for (const std::string& option : options_) options += " " + shell_word(option);
  const std::string folder = (journal_.folder().starts_with('/') ? "" : "./") + journal_.folder();
  // The tasks inherit the umask, which keeps their logs private.
  const auto answer = capture(fmt::format(
      "cd {} && umask 077 && sbatch --parsable --job-name=spolicy-tune --output={}-%A_%a.log{} "
      "--array=0-{} {}",
      shell_word(folder), journal_.prefix(), options, tasks - 1, name));
  if (!answer) return failure("sbatch failed: " + answer.error());
  // A site's submit filter may print notices before `ID` or `ID;CLUSTER`.
  for (const std::string_view line : split(*answer, '\n')) {
    const auto parts = split(line, ';');
    if (parts.empty() || !parse_number(parts[0])) continue;
    job_id_ = parts[0];
    cluster_option_ = parts.size() > 1 ? " --clusters=" + shell_word(parts[1]) : "";
  }
  if (job_id_.empty()) return failure("sbatch gave no job id: " + quote(*answer));
  listener_.notice(fmt::format("job array {} has {} for {}", job_id_, count_of(tasks, "task"),
                               count_of(candidates.size(), "trial")));
  return {};
}

bool JobArray::has_ended() const {
  const auto arrays =
      capture("unset SQUEUE_STATES SQUEUE_PARTITION; squeue -h --me -o %F" + cluster_option_);
  // A failure may be a controller that is restarting.
  return arrays && std::ranges::count(split(*arrays, '\n'), job_id_) == 0;
}

std::string JobArray::explain_failure(std::size_t missing) const {
  std::string cause = "it left no message; do the nodes see this folder, the trace and spolicy?";
  for (const std::string& path : journal_.files(".log")) {
    if (path.find("-" + job_id_ + "_") == std::string::npos) continue;
    const std::string log = read_file(path, kLargestText).value_or("");
    if (const auto lines = split(log, '\n'); !lines.empty()) {
      cause = fmt::format("{} says: {}", path, lines.back());
    }
  }
  return fmt::format(
      "job array {} ended with {} not done, which the same command will submit again; {}", job_id_,
      count_of(missing, "trial"), cause);
}

Result<void> JobArray::run(std::span<const Candidate> candidates,
                           const std::function<void()>& tick) {
  using std::chrono::seconds;
  using Clock = std::chrono::steady_clock;
  job_id_.clear();
  if (auto submitted = submit(candidates); !submitted) return submitted;
  // Ask the controller less and less often. After the end, look once more: NFS may be behind.
  seconds pause(1);
  auto next_question = Clock::now() + pause;
  for (bool ended = false;;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    journal_.refresh();
    tick();
    const std::size_t missing = journal_.missing(candidates).size();
    if (missing == 0) return {};
    if (Clock::now() < next_question) continue;
    if (ended) return failure(explain_failure(missing));
    ended = has_ended();
    pause = std::min(2 * pause, seconds(30));
    next_question = Clock::now() + pause;
  }
}

void JobArray::cancel() const {
  if (job_id_.empty()) return;
  const auto done = capture("scancel " + job_id_ + cluster_option_);
  listener_.notice(done ? "cancelled job array " + job_id_ : done.error());
}

bool JobArray::is_task() { return std::getenv(kTrialsVariable) != nullptr; }

Result<std::vector<Candidate>> JobArray::assigned_trials(const Journal& journal) {
  const char* value = std::getenv(kTrialsVariable);
  const auto words = split(value == nullptr ? "" : value, ' ');
  if (words.empty() || words[0] != journal.prefix()) {
    return failure("the trace, the settings or the time zone are not as they were at submission");
  }
  std::vector<Candidate> candidates;
  for (const std::string_view word : std::span(words).subspan(1)) {
    candidates.push_back(parse_candidate(word).value_or(Candidate()));
  }
  return candidates;
}

}  // namespace priority::tune
