// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/trace_builder.h"

#include <algorithm>
#include <tuple>

#include "io/format.h"
#include "io/trace/joined_rows.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

constexpr std::size_t kMostNames = 1'000'000;
constexpr std::size_t kMostNameBytes = std::size_t{64} << 20U;
constexpr std::size_t kMostResourceCounts = 32'000'000;

// A slot holds a job's position + 1 in these bits, or 0. The others hold part of its hash, which
// saves looking at most other jobs.
constexpr std::uint32_t kPositionBits = (1U << 25U) - 1;

auto record_key(const TraceJob& job) {
  return std::tie(job.submit, job.number, job.id, job.start, job.run, job.user);
}

bool comes_before(const TraceJob& a, const TraceJob& b) { return record_key(a) < record_key(b); }

}  // namespace

NameList::NameList(const std::vector<std::string>& first, Case letters) : case_(letters) {
  for (const std::string& name : first) add(name);
}

std::string NameList::key_of(std::string_view name) const {
  return case_ == Case::kKept ? std::string(name) : lower(name);
}

std::uint32_t NameList::add(std::string_view name) {
  if (name.empty() && !names_.empty() && names_[0].empty()) return 0;
  const auto [found, added] = positions_.try_emplace(key_of(name), names_.size());
  if (added) bytes_ += names_.emplace_back(name).size();
  return found->second;
}

std::optional<std::uint32_t> NameList::find(std::string_view name) const {
  const auto found = positions_.find(key_of(name));
  if (found == positions_.end()) return std::nullopt;
  return found->second;
}

TraceBuilder::TraceBuilder(std::size_t max_jobs)
    : max_jobs_(std::min<std::size_t>(max_jobs, kPositionBits)) {}

std::uint32_t TraceBuilder::add_resources(std::vector<std::uint64_t> counts) {
  while (!counts.empty() && counts.back() == 0) counts.pop_back();
  const auto [found, added] = resources_.try_emplace(counts, trace.resources.size());
  if (added) trace.resources.push_back(std::move(counts));
  return found->second;
}

void TraceBuilder::refuse_jobs() {
  refusal_ =
      fmt::format("it has over {} jobs, which is the limit; take a shorter period", max_jobs_);
}

bool TraceBuilder::make_room(std::uint64_t count) {
  offered_ += count;
  if (offered_ > max_jobs_) refuse_jobs();
  std::size_t names = 0;
  std::size_t bytes = 0;
  for (const NameList* list : {&users, &accounts, &partitions, &qos, &reservations, &wckeys,
                               &clusters, &constraints, &tres}) {
    names += list->names().size();
    bytes += list->bytes();
  }
  if (names > kMostNames || bytes > kMostNameBytes) {
    refusal_ = fmt::format(
        "its names of users, accounts and the like are over the limit of {} or {} MiB; is each "
        "column what its header says?",
        kMostNames, kMostNameBytes >> 20U);
  }
  if (trace.resources.size() * tres.names().size() > kMostResourceCounts) {
    refusal_ = fmt::format(
        "its {} shapes of job with {} TRES are over the limit of {} counts; take a shorter period",
        trace.resources.size(), tres.names().size(), kMostResourceCounts);
  }
  return !full();
}

void TraceBuilder::expect(std::uint64_t jobs) {
  if (jobs > max_jobs_) return refuse_jobs();
  trace.jobs.reserve(jobs);
}

// False if the same record has a slot already.
bool TraceBuilder::enter(const TraceJob& job, std::size_t position) {
  std::uint64_t hash = std::hash<std::string>()(job.id);
  for (const Time part : {job.submit, job.start, Time{job.run}, Time{job.user}}) {
    hash = (hash ^ static_cast<std::uint64_t>(part)) * 0x9e3779b97f4a7c15U;
  }
  const std::uint32_t tag = static_cast<std::uint32_t>(hash) & ~kPositionBits;
  for (std::size_t at = hash >> 32U;; ++at) {
    std::uint32_t& slot = slots_[at & (slots_.size() - 1)];
    if (slot == 0) {
      slot = tag | static_cast<std::uint32_t>(position + 1);
      return true;
    }
    if ((slot & ~kPositionBits) == tag &&
        record_key(trace.jobs[(slot & kPositionBits) - 1]) == record_key(job)) {
      return false;
    }
  }
}

void TraceBuilder::add(TraceJob job) {
  auto& jobs = trace.jobs;
  if (slots_.size() < 2 * (jobs.size() + 1)) {
    slots_.assign(std::max<std::size_t>(4 * slots_.size(), 1024), 0);
    for (std::uint32_t at = 0; at < jobs.size(); ++at) enter(jobs[at], at);
  }
  // Exports of adjoining periods both list the jobs that span the boundary.
  if (!enter(job, jobs.size())) return skip("repeated record", job.line, "job " + quote(job.id));
  jobs.push_back(std::move(job));
}

void TraceBuilder::add_step(std::size_t line) {
  if (trace.steps++ == 0 || line < trace.first_step_line) trace.first_step_line = line;
}

void TraceBuilder::LineTally::add(std::string_view reason, std::size_t line,
                                  std::string_view detail, std::uint64_t count) {
  const auto describe = [&] {
    return fmt::format("line {}{}{}", line, detail.empty() ? "" : ": ", detail);
  };
  tally.add(reason, describe, count);
  lines.resize(tally.entries.size(), line);
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (line >= lines[at] || tally.entries[at].reason != reason) continue;
    lines[at] = line;
    tally.entries[at].first = describe();
  }
}

void TraceBuilder::skip(std::string_view reason, std::size_t line, std::string_view detail,
                        std::uint64_t count) {
  skipped_.add(reason, line, detail, count);
}

void TraceBuilder::remark(std::string_view what, std::size_t line, std::string_view detail) {
  remarks_.add(what, line, detail, 1);
}

void TraceBuilder::finish_running() {
  auto& running = trace.running;
  Time last = 0;
  for (const TraceJob& job : trace.jobs) last = std::max({last, job.submit, job.start + job.run});
  for (TraceJob& job : running) {
    if (job.run != kRunToTheEnd) continue;
    job.run = static_cast<std::uint32_t>(
        std::clamp<Time>(last - std::max(job.start, job.eligible), 0, TraceJob::kLongestRun));
  }
  std::sort(running.begin(), running.end(), comes_before);
  const std::size_t rows = running.size();
  if (!trace.from_swf) join_rows(trace);
  for (Tally::Entry& entry : trace.skipped.entries) {
    if (entry.reason == kStillRunning) entry.count -= rows - running.size();
  }
  std::erase_if(trace.skipped.entries, [](const Tally::Entry& entry) { return entry.count == 0; });
}

void TraceBuilder::remark_on_overruns() {
  const auto remark_on = [&](const std::vector<TraceJob>& jobs, Time allowed,
                             std::string_view what) {
    for (const TraceJob& job : jobs) {
      if (job.limit == TraceJob::kNotRecorded || job.run <= job.limit + allowed) continue;
      remark(what, job.line,
             fmt::format("job {} has run {} under a limit of {}", printable(job.id),
                         format_span(job.run), format_span(job.limit)));
    }
  };
  // Slurm may let a job overrun a little.
  remark_on(trace.running, 3600,
            "still running long after its time limit, and counted so; Slurm may have lost its end, "
            "so see `sacctmgr show runawayjobs`");
  for (const TraceJob& job : trace.running) {
    const bool has_limit = job.limit != TraceJob::kNotRecorded && job.limit != TraceJob::kUnlimited;
    if (has_limit || job.run <= 30 * kDay) continue;
    remark(
        "still running after a month, and counted so; Slurm may have lost its end, so see "
        "`sacctmgr show runawayjobs`",
        job.line, "job " + printable(job.id));
  }
  remark_on(trace.jobs, kDay,
            "ended over a day after its time limit, and counted so; Slurm may have recorded its "
            "end late");
}

Result<Trace> TraceBuilder::finish() && {
  if (full()) return failure(refusal_);
  slots_ = std::vector<std::uint32_t>();
  trace.skipped = std::move(skipped_.tally);
  if (trace.jobs.empty() && (!as_recorded || trace.running.empty())) {
    std::string message = "it has no job that can be replayed";
    for (const Tally::Entry& entry : trace.skipped.entries) {
      message += fmt::format("; {} skipped as {} ({})", entry.count, entry.reason, entry.first);
    }
    if (trace.steps > 0) {
      message += fmt::format("; {} are steps, which have a dot in their JobID (line {})",
                             trace.steps, trace.first_step_line);
    }
    return failure(message);
  }
  for (auto& counts : trace.resources) counts.resize(tres.names().size());
  finish_running();
  if (!std::is_sorted(trace.jobs.begin(), trace.jobs.end(), comes_before)) {
    std::stable_sort(trace.jobs.begin(), trace.jobs.end(), comes_before);
  }
  if (!trace.from_swf) remark_on_overruns();
  for (const Tally::Entry& entry : remarks_.tally.entries) {
    trace.notes.push_back(fmt::format("{} row{}: {} (first: {})", entry.count,
                                      entry.count == 1 ? "" : "s", entry.reason, entry.first));
  }
  trace.users = users.names();
  trace.accounts = accounts.names();
  trace.partitions = partitions.names();
  trace.qos = qos.names();
  trace.constraints = constraints.names();
  trace.tres = tres.names();
  return std::move(trace);
}

}  // namespace priority::inline io
