// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/submit_line.h"

#include <algorithm>
#include <charconv>

#include "priority/text.h"

namespace priority::inline io {
namespace {

std::string_view command_of(std::string_view submit_line) {
  std::string_view command = submit_line.substr(0, submit_line.find(' '));
  command.remove_prefix(command.rfind('/') + 1);
  return command;
}

// The value of the option at `words[at]`, if it is this one: `-a X`, `-aX`, `--array=X`, `--array
// X`.
std::string_view option_value(const std::vector<std::string_view>& words, std::size_t at,
                              std::string_view letter, std::string_view name) {
  const std::string_view word = words[at];
  if (word == letter || word == name) return at + 1 < words.size() ? words[at + 1] : "";
  if (word.starts_with(letter)) return word.substr(letter.size());
  const bool joined = word.starts_with(name) && word[name.size()] == '=';
  return joined ? word.substr(name.size() + 1) : "";
}

// Whether the next word is this option's value.
bool awaits_value(std::string_view word) {
  constexpr std::string_view kFlags =
      "-H -O -Q -W -s -v --contiguous --exclusive --hold --nice --no-kill --no-requeue "
      "--overcommit "
      "--oversubscribe --parsable --pty --quiet --requeue --verbose --wait";
  const bool bare = word.starts_with("--") ? word.find('=') == word.npos
                                           : word.starts_with('-') && word.size() == 2;
  return bare && std::ranges::count(split(kFlags, ' '), word) == 0;
}

}  // namespace

bool is_submit_line(std::string_view text) {
  const std::string_view command = command_of(text);
  return command == "sbatch" || command == "srun" || command == "salloc";
}

std::uint16_t array_throttle(std::string_view tasks) {
  std::uint16_t most = 0;
  const auto mark = tasks.find('%');
  if (mark != std::string_view::npos) {
    std::from_chars(tasks.data() + mark + 1, tasks.data() + tasks.size(), most);
  }
  return most;
}

void read_submit_line(std::string_view text, TraceJob& job) {
  if (!is_submit_line(text)) return;
  job.interactive = command_of(text) != "sbatch";
  const auto words = split(text, ' ');
  for (std::size_t at = 1; at < words.size() && !words[at].starts_with("--wrap"); ++at) {
    const std::string_view word = words[at];
    const std::string_view before = words[at - 1];
    // What is neither an option nor its value is the script, and the rest is the script's.
    if (!word.starts_with('-') && !awaits_value(before)) break;
    job.exclusive |= word == "--exclusive";
    job.nice |= word == "--nice" || (word.starts_with("--nice=") && word != "--nice=0");
    job.several_partitions |= option_value(words, at, "-p", "--partition").find(',') != word.npos;
    if (const auto most = array_throttle(option_value(words, at, "-a", "--array")))
      job.throttle = most;
  }
}

std::string reduce_submit_line(std::string_view text) {
  if (!is_submit_line(text)) return "";
  TraceJob job;
  read_submit_line(text, job);
  std::string line(command_of(text));
  if (job.exclusive) line += " --exclusive";
  if (job.nice) line += " --nice";
  if (job.several_partitions) line += " --partition=*,*";
  if (job.throttle > 0) line += " --array=*%" + std::to_string(job.throttle);
  return line;
}

}  // namespace priority::inline io
