// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/view.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "core/suffixes.h"
#include "priority/text.h"

namespace priority::inline live {
namespace {

struct TaskRange {
  double first = kMissing;
  double last = kMissing;
  double step = 1;
};

// `tasks` is like `1,4-20:2%5`. What is not a number is missing.
std::vector<TaskRange> task_ranges(std::string_view tasks) {
  const auto number = [](std::string_view text) {
    const bool digits = text.find_first_not_of("0123456789") == std::string_view::npos;
    return digits ? parse_number(text).value_or(kMissing) : kMissing;
  };
  std::vector<TaskRange> ranges;
  for (const std::string_view item : split(tasks.substr(0, tasks.find('%')), ',')) {
    const std::size_t colon = item.find(':');
    const std::string_view ends = item.substr(0, colon);
    ranges.push_back({number(ends.substr(0, ends.find('-'))),
                      number(ends.substr(ends.find('-') + 1)),
                      colon == std::string_view::npos ? 1 : number(item.substr(colon + 1))});
  }
  return ranges;
}

bool has_task(std::string_view tasks, double task) {
  return std::ranges::any_of(task_ranges(tasks), [&](const TaskRange& range) {
    return task >= range.first && task <= range.last &&
           std::fmod(task - range.first, range.step) == 0;
  });
}

}  // namespace

double count_tasks(std::string_view tasks) {
  double count = 0;
  for (const auto& [first, last, step] : task_ranges(tasks)) {
    if (!(first <= last && step >= 1)) return 0;
    count += std::floor((last - first) / step) + 1;
  }
  return count;
}

std::string LiveJob::label() const {
  if (array_id != 0) {
    return std::to_string(array_id) + "_" +
           (tasks.empty() ? std::to_string(index) : "[" + tasks + "]");
  }
  if (het_id != 0) return std::to_string(het_id) + "+" + std::to_string(index);
  return std::to_string(job.id);
}

bool LiveJob::answers_to(std::string_view name) const {
  const std::string_view number = name.substr(0, name.find_first_of("_+"));
  const double id = parse_number(number).value_or(kMissing);
  if (number == name) return id == job.id;
  if (id != (name[number.size()] == '_' ? array_id : het_id) || id == 0) return false;
  const std::string_view part = name.substr(number.size() + 1);
  if (part.starts_with('[')) return !tasks.empty();
  const double wanted = parse_number(part).value_or(kMissing);
  return tasks.empty() ? wanted == index : has_task(tasks, wanted);
}

Result<const LiveJob*> LiveView::find_job(const std::string& name) const {
  auto found = std::find_if(jobs.begin(), jobs.end(),
                            [&](const LiveJob& job) { return job.answers_to(name); });
  if (found != jobs.end() && found->rows > 0) return &*found;
  return failure("there is no job " + name +
                 (hidden.jobs ? " that you may see: PrivateData hides other people's"
                              : "; if it has ended, sacct may know it"));
}

PastJob run_so_far(const LiveView& view, const LiveJob& live) {
  const Job& job = live.job;
  PastJob past{job.id,
               job.association,
               live.start,
               view.now,
               std::max<Time>(view.now - live.start, 0),
               {},
               {job.tres.begin(), job.tres.end()}};
  past.allocated.resize(view.conf.tres.size());
  const LiveRow* row = live.rows > 0 ? &view.rows[live.first_row] : nullptr;
  past.details = {live.array_id,
                  live.het_id,
                  live.index,
                  job.uid,
                  job.submit,
                  job.submit,
                  live.user,
                  live.account,
                  row != nullptr ? view.cluster.partitions[row->partition].name : "",
                  row != nullptr && row->qos != kNoIndex ? view.cluster.qos[row->qos].name : "",
                  live.reservation,
                  live.wckey,
                  job.time_limit,
                  job.deadline,
                  job.restarts,
                  job.site_factor,
                  job.interactive,
                  job.in_array};
  return past;
}

std::vector<std::uint64_t> parse_tres_counts(std::string_view text, const TresNames& tres) {
  std::vector<std::uint64_t> counts(tres.size());
  for (const std::string_view item : split(text, ',')) {
    const auto equals = item.find('=');
    const auto at = find_tres(tres, item.substr(0, equals));
    if (!at || equals == std::string_view::npos || equals + 1 == item.size()) continue;
    const double count = parse_amount(item.substr(equals + 1), base_unit_of(tres[*at])).value_or(0);
    counts[*at] = static_cast<std::uint64_t>(std::round(std::clamp(count, 0.0, 1e18)));
  }
  return counts;
}

std::string user_name(std::uint32_t uid) {
  std::vector<char> buffer(16384);
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(uid);
}

std::optional<std::uint32_t> user_id(const std::string& name) {
  std::vector<char> buffer(16384);
  passwd entry{};
  passwd* found = nullptr;
  getpwnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? std::optional(found->pw_uid) : std::nullopt;
}

bool is_in_one_of(std::string_view groups) {
  return std::ranges::any_of(split(groups, ','), [](std::string_view name) {
    // A group that this host does not know may have the caller on the controller.
    const group* found = getgrnam(std::string(name).c_str());
    return found == nullptr || found->gr_gid == getegid() || group_member(found->gr_gid) != 0;
  });
}

std::vector<std::string_view> accounts_above(const LiveView& view, const LiveJob& job) {
  std::vector<std::string_view> accounts{job.account};
  for (const auto* at = view.reported(job.job.association); at != nullptr;
       at = view.reported(at->association.parent)) {
    accounts.push_back(at->association.account);
  }
  return accounts;
}

#ifndef PRIORITY_WITH_SLURM
std::optional<ConnectionFault> connect_to_controller(unsigned /*patience*/) {
  return {{"this spolicy was built without libslurm, so it cannot read a running cluster"}};
}
Result<LiveView> read_live(Detail /*detail*/, unsigned patience) {
  return failure(connect_to_controller(patience).value_or(ConnectionFault()).message);
}
Result<std::vector<LiveJob>> read_own_jobs() {
  return failure(connect_to_controller(0).value_or(ConnectionFault()).message);
}

bool basic_is_the_default() { return false; }
bool counts_cpus_per_gpu() { return false; }

std::unique_ptr<JobRecords> open_job_records(const TresNames& /*tres*/) { return nullptr; }
#endif

}  // namespace priority::inline live
