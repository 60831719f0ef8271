// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/journal.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <utility>

#include "io/file.h"
#include "priority/text.h"

namespace priority::tune {
namespace {

constexpr std::string_view kTrialsSuffix = ".trials";

}  // namespace

std::string format_candidate(const Candidate& candidate) {
  return fmt::format("{}", fmt::join(candidate, ","));
}

std::optional<Candidate> parse_candidate(std::string_view text) {
  Candidate candidate;
  for (const std::string_view piece : split(text, ',')) {
    const double value = parse_number(piece).value_or(-1);
    if (value < 0 || value > 1e15) return std::nullopt;
    candidate.push_back(std::llround(value));
  }
  return candidate;
}

Journal::Journal(std::string folder, std::string fingerprint, bool needs_fairness)
    : folder_(std::move(folder)),
      fingerprint_(std::move(fingerprint)),
      needs_fairness_(needs_fairness) {}

Journal::~Journal() {
  if (file_ >= 0) close(file_);
}

Result<void> Journal::open() {
  if (mkdir(folder_.c_str(), S_IRWXU) == 0 || errno == EEXIST) {
    std::string path = fmt::format("{}/{}-XXXXXX{}", folder_, fingerprint_, kTrialsSuffix);
    file_ = mkostemps(path.data(), static_cast<int>(kTrialsSuffix.size()), O_CLOEXEC);
  }
  if (file_ < 0) return failure(folder_ + ": " + std::strerror(errno));
  return {};
}

std::vector<std::string> Journal::files(std::string_view suffix) const {
  std::vector<std::string> paths;
  DIR* folder = opendir(folder_.c_str());
  if (folder == nullptr) return paths;
  while (const dirent* entry = readdir(folder)) {
    const std::string name = entry->d_name;
    if (name.starts_with(fingerprint_) && name.ends_with(suffix))
      paths.push_back(folder_ + "/" + name);
  }
  closedir(folder);
  std::sort(paths.begin(), paths.end());
  return paths;
}

void Journal::refresh() {
  constexpr std::size_t kLargestFile = std::size_t{256} << 20U;
  for (const std::string& path : files(kTrialsSuffix)) {
    std::string text = read_file(path, kLargestFile).value_or("");
    text.erase(text.rfind('\n') + 1);
    for (const std::string_view line : split(text, '\n')) {
      const auto words = split(line, ' ');
      const auto candidate = parse_candidate(words[0]);
      // A line that release 1.0 stored lacks the last figure, fairness.
      Figures figures{};
      figures.back() = kMissing;
      const bool is_old = words.size() == figures.size() && !needs_fairness_;
      if (!candidate || (words.size() != 1 + figures.size() && !is_old)) continue;
      std::transform(words.begin() + 1, words.end(), figures.begin(),
                     [](std::string_view word) { return parse_number(word).value_or(-1); });
      const std::lock_guard lock(mutex_);
      if (std::none_of(figures.begin(), figures.end(), [](double each) { return each < 0; })) {
        trials_.emplace(*candidate, figures);
      }
    }
  }
}

Result<void> Journal::add(const Trial& trial) {
  const std::string line =
      fmt::format("{} {}\n", format_candidate(trial.candidate), fmt::join(trial.figures, " "));
  const std::lock_guard lock(mutex_);
  trials_[trial.candidate] = trial.figures;
  if (file_ < 0) return {};
  errno = ENOSPC;  // what a short write means
  if (write(file_, line.data(), line.size()) == static_cast<ssize_t>(line.size()) &&
      fdatasync(file_) == 0) {
    return {};
  }
  const std::string cause = std::strerror(errno);
  close(std::exchange(file_, -1));  // so that nothing is joined to half a line
  return failure(folder_ + ": " + cause);
}

std::optional<Figures> Journal::find(const Candidate& candidate) const {
  const std::lock_guard lock(mutex_);
  const auto found = trials_.find(candidate);
  return found == trials_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Candidate> Journal::missing(std::span<const Candidate> candidates) const {
  std::vector<Candidate> result;
  std::copy_if(candidates.begin(), candidates.end(), std::back_inserter(result),
               [&](const Candidate& each) { return !find(each); });
  return result;
}

void Journal::remove() {
  if (file_ >= 0) close(std::exchange(file_, -1));
  for (const std::string& path : files()) unlink(path.c_str());
  rmdir(folder_.c_str());
}

}  // namespace priority::tune
