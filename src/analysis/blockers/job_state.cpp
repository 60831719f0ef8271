// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/job_state.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/format.h"
#include "priority/text.h"

namespace priority {
namespace {

Blocker describe_hold(const LiveJob& job) {
  Blocker blocker{Blocker::Kind::kHeld};
  const std::string detail = job.reason_detail.empty() ? job.reason : job.reason_detail;
  const std::string release = fmt::format("'scontrol release {}'", job.job.id);
  if (job.reason == "JobHeldUser" && job.reason_detail.empty()) {
    blocker.owner = job.user;
    blocker.owner_kind = "user";
    blocker.sentences = {"It was put on hold by or for its owner, " + job.user + ".",
                         "It waits until " + job.user + " runs " + release + "."};
  } else if (job.reason == "JobHeldAdmin" && job.reason_detail.empty()) {
    blocker.owner_kind = "admin";
    blocker.sentences = {"An admin put it on hold.",
                         "It waits until an admin runs " + release + "."};
  } else {
    blocker.sentences = {
        "Slurm put it on hold (" + detail + ").",
        "Once the cause is mended, " + release + " lets it try again; that may take an admin."};
  }
  return blocker;
}

// The text is like `afterok:12(unfulfilled),afterany:13_*(unfulfilled)`; `?` stands for "or".
Blocker describe_dependency(const LiveView& view, const LiveJob& job, const IdIndex& jobs) {
  Blocker blocker{Blocker::Kind::kDependency};
  if (job.reason == "DependencyNeverSatisfied") {
    blocker.sentences = {
        "It depends on a job that did not end as required (" + job.dependency + ").",
        fmt::format("It will never start: cancel it, or drop the dependency with "
                    "'scontrol update JobId={} Dependency='.",
                    job.job.id)};
  } else {
    blocker.sentences = {"It waits for other jobs (" + job.dependency + ")."};
  }
  std::string list = job.dependency;
  bool ends_with_them = list.find('?') == list.npos;
  std::replace(list.begin(), list.end(), '?', ',');
  Time last_end = 0;
  for (const std::string_view item : split(list, ',')) {
    const std::string_view rest = item.substr(item.find(':') + 1);
    const std::size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const auto id = static_cast<std::uint32_t>(parse_number(rest.substr(0, digits)).value_or(0));
    // An array's id is only one of its tasks'.
    const std::uint32_t at = rest.substr(digits).starts_with('_') ? kNoIndex : jobs.find(id);
    const bool runs = at != kNoIndex && view.jobs[at].state == LiveJob::State::kRunning;
    ends_with_them &= runs && !item.starts_with("after:");
    if (id != 0) blocker.jobs.push_back({id, runs ? view.jobs[at].end : 0});
    if (runs) last_end = std::max(last_end, view.jobs[at].end);
  }
  if (job.reason == "DependencyNeverSatisfied") return blocker;
  if (job.dependency.find("singleton") != std::string::npos) {
    blocker.sentences.emplace_back(
        "'singleton' means the same user's earlier jobs of the same name.");
  }
  if (ends_with_them && last_end - view.now < 360 * kDay) {
    blocker.until = last_end;
    blocker.sentences.push_back("They are running, and end by " + format_time(last_end) + ".");
  }
  return blocker;
}

struct RuleWords {
  std::string_view reason;
  std::string_view limit;
  std::string_view owner_kind;
  std::string_view what;
  std::string_view remedy;
};

constexpr std::array<RuleWords, 10> kRuleWords{{
    {"PartitionTimeLimit", "MaxTime", "partition",
     "It asks for more time than the partition allows",
     "Ask for less with --time, or use another partition."},
    {"PartitionNodeLimit", "MaxNodes", "partition",
     "It asks for more nodes, or fewer, than the partition allows",
     "Ask for another number of nodes, or use another partition."},
    {"MaxMemPerLimit", "MaxMemPerNode", "partition",
     "It asks for more memory for each CPU or node than the partition allows",
     "Ask for less memory, or use another partition."},
    {"AccountNotAllowed", "AllowAccounts", "partition",
     "The partition does not take jobs of its account", "Use another account or partition."},
    {"QOSNotAllowed", "AllowQos", "partition", "The partition does not take jobs of its QOS",
     "Use another QOS or partition."},
    {"InvalidAccount", "", "account", "Its user may no longer use its account",
     "Move it with 'scontrol update JobId=ID Account=NAME', or ask an admin."},
    {"InvalidQOS", "", "qos", "Its user may no longer use its QOS",
     "Move it with 'scontrol update JobId=ID QOS=NAME', or ask an admin."},
    {"QOSUsageThreshold", "UsageThreshold", "qos",
     "Its user's fair share is below the least that its QOS asks for",
     "'spolicy forecast' says when that recovers."},
    {"JobArrayTaskLimit", "ArrayTaskThrottle", "array",
     "As many of the array's tasks are running as its %N allows",
     "The next starts when one ends; 'scontrol update JobId=ID ArrayTaskThrottle=N' allows more."},
    {"Licenses", "Licenses", "", "A licence that it asks for is in use or reserved",
     "'scontrol show licenses' shows how many are free."},
}};

}  // namespace

std::optional<Blocker> blocked_by_state(const LiveView& view, const LiveJob& job,
                                        const IdIndex& jobs) {
  if (job.state == LiveJob::State::kHeld) return describe_hold(job);
  if (job.state == LiveJob::State::kDependent) return describe_dependency(view, job, jobs);
  if (job.state != LiveJob::State::kDeferred) return std::nullopt;
  Blocker blocker{Blocker::Kind::kBeginTime};
  blocker.until = job.begin;
  blocker.sentences = {
      fmt::format("It may not start before its begin time, {} (in {}).", format_time(job.begin),
                  format_span(static_cast<double>(job.begin - view.now))),
      job.job.restarts > 0
          ? "Slurm makes a requeued job wait a little."
          : fmt::format("'scontrol update JobId={} StartTime=now' lifts that.", job.job.id)};
  return blocker;
}

std::optional<Blocker> blocked_by_rule(const LiveView& view, std::uint32_t row) {
  const LiveJob& job = view.job_of(row);
  const LiveRow& here = view.rows[row];
  const Partition& partition = view.cluster.partitions[here.partition];
  const auto* rule = std::find_if(kRuleWords.begin(), kRuleWords.end(),
                                  [&](const RuleWords& each) { return each.reason == job.reason; });
  if (rule == kRuleWords.end()) return std::nullopt;
  Blocker blocker;
  blocker.limit = rule->limit;
  blocker.owner_kind = rule->owner_kind;
  if (rule->owner_kind == "partition") blocker.owner = partition.name;
  if (rule->owner_kind == "account") blocker.owner = job.account;
  if (rule->owner_kind == "qos" && here.qos != kNoIndex)
    blocker.owner = view.cluster.qos[here.qos].name;
  std::string detail = job.reason;
  if (rule->limit == "MaxTime") {
    // Slurm gives one reason for all of a job's partitions.
    if (!view.hidden.partitions && job.job.time_limit <= partition.max_time) return std::nullopt;
    blocker.value = partition.max_time / 60;
    blocker.needed = job.job.time_limit / 60;
    if (!view.hidden.partitions) {
      detail = fmt::format("{} against the {} of {}", format_span(job.job.time_limit),
                           format_span(partition.max_time), partition.name);
    }
  } else if (rule->limit == "UsageThreshold" && here.qos < view.qos_limits.size()) {
    blocker.value = view.qos_limits[here.qos].usage_threshold;
  }
  blocker.sentences = {fmt::format("{} ({}).", rule->what, detail), std::string(rule->remedy)};
  return blocker;
}

}  // namespace priority
