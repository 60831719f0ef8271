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

#include "io/conf/slurm_conf.h"
#include "io/file.h"
#include "priority/calendar.h"
#include "priority/text.h"

namespace priority {
namespace {

constexpr std::string_view kTrialsSuffix = ".trials";

// Release 1.0.0 had only this model, and put its own number here.
constexpr std::string_view kEasyModel = "1.0.0";

// FNV-1a over the values as text.
class Digest {
 public:
  template <class... Values>
  void add(const Values&... values) {
    text_.clear();
    (fmt::format_to(std::back_inserter(text_), "{}\n", values), ...);
    for (const char c : text_) hash_ = (hash_ ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  template <class Number>
  void add_all(const std::vector<Number>& numbers) {
    add(numbers.size());
    for (const Number number : numbers) add(number);
  }
  void add_table(const Table* table) {
    if (table == nullptr) return;
    for (const std::string& name : table->names()) {
      for (const std::string& column : table->columns())
        add(name, column, table->value(name, column));
    }
  }
  [[nodiscard]] std::string text() const { return fmt::format("{:016x}", hash_); }

 private:
  std::string text_;
  std::uint64_t hash_ = 0xcbf29ce484222325;
};

}  // namespace

std::string fingerprint(const Workload& workload, std::span<const Range> ranges) {
  const Context& context = workload.context;
  Digest digest;
  // Midnight stands for the time zone.
  digest.add(kEasyModel, midnight(workload.jobs[0].submit), context.cluster->cpus,
             context.cluster->nodes);
  Settings settings = context.policy->settings();
  for (const Range& range : ranges) {
    digest.add(range.key());
    range.set(settings, 0);
  }
  for (const auto& [key, value] : describe_settings(settings)) digest.add(key, value);
  for (const std::string& name : context.cluster->tres) digest.add(name);
  digest.add_table(context.tables.accounts.get());
  digest.add_table(context.tables.users.get());
  for (const Association& each : context.tree->associations()) {
    digest.add(each.id, each.parent, each.account, each.user, each.shares, each.use_parent,
               each.priority);
  }
  for (const auto& [partition, qos] : workload.placements) {
    digest.add(partition->name, partition->job_factor, partition->normalized, partition->tier,
               partition->max_time, qos->name, qos->priority, qos->normalized, qos->usage_factor);
    digest.add_all(partition->tres);
    digest.add_all(partition->billing_weights);
  }
  for (const Pool& pool : workload.machine.pools) {
    digest.add(pool.capacity.cpus, pool.capacity.gpus, pool.capacity.memory);
    digest.add_all(pool.draws_on);
  }
  for (const Workload::Shape& shape : workload.shapes) {
    digest.add(shape.amount.gpus, shape.size_nodes);
    digest.add_all(shape.tres);
  }
  for (const Workload::Entry& job : workload.jobs) {
    digest.add(job.submit, job.eligible, job.run, job.limit, job.plan, job.user, job.association,
               job.placement, job.pool, job.requested, job.allocated);
  }
  return digest.text();
}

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

Journal::Journal(std::string folder, std::string fingerprint)
    : folder_(std::move(folder)), fingerprint_(std::move(fingerprint)) {}

Journal::~Journal() {
  if (file_ >= 0) close(file_);
}

Result<void> Journal::open() {
  if (mkdir(folder_.c_str(), ACCESSPERMS) == 0 || errno == EEXIST) {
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
      Figures figures{};
      if (!candidate || words.size() != 1 + figures.size()) continue;
      std::transform(words.begin() + 1, words.end(), figures.begin(),
                     [](std::string_view word) { return parse_number(word).value_or(-1); });
      const std::lock_guard lock(mutex_);
      if (*std::min_element(figures.begin(), figures.end()) >= 0)
        trials_.emplace(*candidate, figures);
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

}  // namespace priority
