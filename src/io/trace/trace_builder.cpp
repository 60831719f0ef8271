// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/trace_builder.h"

#include <algorithm>
#include <tuple>

#include "priority/text.h"

namespace priority {

NameList::NameList(const std::vector<std::string>& first) {
  for (const std::string& name : first) add(name);
}

std::uint32_t NameList::add(std::string_view name) {
  const auto [found, added] = positions_.try_emplace(lower(name), names_.size());
  if (added) names_.emplace_back(name);
  return found->second;
}

std::uint32_t TraceBuilder::add_resources(std::vector<std::uint64_t> counts) {
  while (!counts.empty() && counts.back() == 0) counts.pop_back();
  const auto [found, added] = resources_.try_emplace(counts, trace.resources.size());
  if (added) trace.resources.push_back(std::move(counts));
  return found->second;
}

bool TraceBuilder::make_room(std::uint64_t count) {
  full_ = full_ || trace.jobs.size() + count > max_jobs_;
  return !full_;
}

Result<Trace> TraceBuilder::finish() && {
  if (full_) return failure(fmt::format("it has over {} jobs; take a shorter period", max_jobs_));
  const auto key = [](const TraceJob& job) {
    return std::tie(job.submit, job.number, job.id, job.start, job.run, job.user);
  };
  const auto before = [&](const TraceJob& a, const TraceJob& b) { return key(a) < key(b); };
  auto& jobs = trace.jobs;
  if (!std::is_sorted(jobs.begin(), jobs.end(), before)) {
    std::stable_sort(jobs.begin(), jobs.end(), before);
  }
  // Exports of adjoining periods both list the jobs that span the boundary.
  const auto repeats = [&](const TraceJob& a, const TraceJob& b) {
    if (key(a) != key(b)) return false;
    trace.skipped.add("repeated record", [&] { return "job " + quote(a.id); });
    return true;
  };
  if (!jobs.empty()) {
    std::size_t last = 0;
    for (std::size_t i = 1; i < jobs.size(); ++i) {
      if (!repeats(jobs[last], jobs[i]) && ++last != i) jobs[last] = std::move(jobs[i]);
    }
    jobs.resize(last + 1);
  } else {
    std::string message = "it has no job that can be replayed";
    for (const Tally::Entry& entry : trace.skipped.entries) {
      message += fmt::format("; {} skipped as {} ({})", entry.count, entry.reason, entry.first);
    }
    if (trace.steps > 0) {
      message += fmt::format("; {} are steps, which have a dot in their JobID", trace.steps);
    }
    return failure(message);
  }
  trace.users = users.names();
  trace.accounts = accounts.names();
  trace.partitions = partitions.names();
  trace.qos = qos.names();
  trace.tres = tres.names();
  for (auto& counts : trace.resources) counts.resize(trace.tres.size());
  return std::move(trace);
}

}  // namespace priority
