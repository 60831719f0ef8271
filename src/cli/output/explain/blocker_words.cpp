// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/explain/blocker_words.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/output/explain/limit_words.h"
#include "io/format.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

BlockerWords describe_hold(const LiveJob& job) {
  BlockerWords blocker{.kind = "held", .when = "It will not start until it is released."};
  const std::string detail = job.reason_detail.empty() ? job.reason : job.reason_detail;
  const std::string release = fmt::format("'scontrol release {}'", job.job.id);
  if (job.wait == LiveJob::Wait::kHeldByUser && job.reason_detail.empty()) {
    blocker.owner = job.user;
    blocker.owner_kind = "user";
    blocker.why = "It was put on hold by or for its owner, " + job.user + ".";
    blocker.remedy = job.user + " can release it with " + release + ".";
  } else if (job.wait == LiveJob::Wait::kHeldByAdmin && job.reason_detail.empty()) {
    blocker.owner_kind = "admin";
    blocker.why = "An admin put it on hold.";
    blocker.remedy = "Ask an admin, who can release it with " + release + ".";
  } else {
    blocker.why = "Slurm put it on hold (" + detail + ").";
    blocker.remedy =
        "Once the cause is mended, " + release + " lets it try again; that may take an admin.";
  }
  return blocker;
}

BlockerWords describe_dependency(const LiveJob& job, const Blocker& blocker) {
  const std::string drop =
      fmt::format("drop the dependency with 'scontrol update JobId={} Dependency='.", job.job.id);
  if (job.wait == LiveJob::Wait::kNeverSatisfied) {
    return {"dependency",
            "It depends on a job that did not end as required (" + job.dependency + ").",
            "It will never start.", "Cancel it, or " + drop};
  }
  BlockerWords words{"dependency", "It waits for other jobs (" + job.dependency + ").",
                     blocker.until
                         ? "They are running, and end by " + format_time(*blocker.until) + "."
                         : "It joins the queue once they have got that far.",
                     "Wait for them, or " + drop};
  if (job.dependency.find("singleton") != std::string::npos) {
    words.details = {"'singleton' means the same user's earlier jobs of the same name."};
  }
  words.until = blocker.until;
  return words;
}

BlockerWords describe_begin_time(const LiveView& view, const LiveJob& job) {
  return {.kind = "begin_time",
          .why = "It may not start before its begin time, " + time_ahead(view, job.begin) + ".",
          .when = "It joins the queue then.",
          .remedy =
              job.job.restarts > 0
                  ? "Slurm makes a requeued job wait a little, so there is nothing to do."
                  : fmt::format("'scontrol update JobId={} StartTime=now' lifts that.", job.job.id),
          .until = job.begin};
}

struct RuleWords {
  LiveJob::Wait wait;
  std::string_view limit;
  std::string_view owner_kind;
  std::string_view what;
  std::string_view remedy;
};

constexpr std::array<RuleWords, 10> kRuleWords{{
    {LiveJob::Wait::kPartitionTime, "MaxTime", "partition",
     "It asks for more time than the partition allows",
     "Ask for less with --time, or use another partition."},
    {LiveJob::Wait::kPartitionNodes, "MaxNodes", "partition",
     "It asks for more nodes, or fewer, than the partition allows",
     "Ask for another number of nodes, or use another partition."},
    {LiveJob::Wait::kPartitionMemory, "MaxMemPerNode", "partition",
     "It asks for more memory for each CPU or node than the partition allows",
     "Ask for less memory, or use another partition."},
    {LiveJob::Wait::kAccountNotAllowed, "AllowAccounts", "partition",
     "The partition does not take jobs of its account", "Use another account or partition."},
    {LiveJob::Wait::kQosNotAllowed, "AllowQos", "partition",
     "The partition does not take jobs of its QOS", "Use another QOS or partition."},
    {LiveJob::Wait::kInvalidAccount, "", "account", "Its user may no longer use its account",
     "Move it with 'scontrol update JobId={} Account=NAME', or ask an admin."},
    {LiveJob::Wait::kInvalidQos, "", "qos", "Its user may no longer use its QOS",
     "Move it with 'scontrol update JobId={} QOS=NAME', or ask an admin."},
    {LiveJob::Wait::kUsageThreshold, "UsageThreshold", "qos",
     "Its user's fair share is below the least that its QOS asks for",
     "'spolicy forecast' says when that recovers."},
    {LiveJob::Wait::kArrayThrottle, "ArrayTaskThrottle", "array",
     "As many of the array's tasks are running as its %N allows",
     "The next starts when one ends; 'scontrol update JobId={} ArrayTaskThrottle=N' allows more."},
    {LiveJob::Wait::kLicenses, "Licenses", "", "A licence that it asks for is in use or reserved",
     "'scontrol show licenses' shows how many are free."},
}};

BlockerWords describe_rule(const LiveView& view, std::uint32_t row, const Blocker& found) {
  const LiveJob& job = view.job_of(row);
  const LiveRow& here = view.rows[row];
  const Partition& partition = view.cluster.partitions[here.partition];
  const auto* rule = std::ranges::find(kRuleWords, found.wait, &RuleWords::wait);
  BlockerWords blocker;
  blocker.limit = rule->limit;
  blocker.owner_kind = rule->owner_kind;
  if (rule->owner_kind == "partition") blocker.owner = partition.name;
  if (rule->owner_kind == "account") blocker.owner = job.account;
  if (rule->owner_kind == "qos" && here.qos != kNoIndex)
    blocker.owner = view.cluster.qos[here.qos].name;
  std::string detail(found.reason.empty() ? job.reason : found.reason);
  if (found.wait == LiveJob::Wait::kPartitionTime) {
    blocker.value = partition.max_time / 60;
    blocker.needed = job.job.time_limit / 60;
    if (!view.hidden.partitions) {
      detail = fmt::format("{} against the {} of {}", format_span(job.job.time_limit),
                           format_span(partition.max_time), partition.name);
    }
  } else if (found.wait == LiveJob::Wait::kUsageThreshold && here.qos < view.qos_rules.size()) {
    blocker.value = view.qos_rules[here.qos].usage_threshold;
  }
  blocker.why = fmt::format("{} ({}).", rule->what, detail);
  if (found.wait < LiveJob::Wait::kUsageThreshold) blocker.when = kWaitingIsNoUse;
  blocker.remedy = rule->remedy;
  if (const auto at = blocker.remedy.find("{}"); at != std::string::npos) {
    blocker.remedy.replace(
        at, 2,
        std::to_string(found.wait == LiveJob::Wait::kArrayThrottle ? job.array_id : job.job.id));
  }
  return blocker;
}

BlockerWords describe_cpus_per_node(const std::string& partition, const LimitUse& use) {
  const std::string rule =
      fmt::format("The jobs of the partition {} may use {} on each node (MaxCPUsPerNode); ",
                  partition, count_of(static_cast<std::size_t>(use.value), "CPU"));
  BlockerWords words{.limit = "MaxCPUsPerNode",
                     .tres = "cpu",
                     .owner = partition,
                     .owner_kind = "partition",
                     .value = use.value,
                     .needed = use.needed};
  if (use.needed > use.value) {
    words.why =
        fmt::format("{}this job needs {:.0f}, so it cannot start as it is.", rule, use.needed);
    words.when = kWaitingIsNoUse;
    words.remedy = "Spread it over more nodes, or use another partition.";
  } else {
    words.used = use.used;
    words.why = fmt::format("{}in use now, on all its nodes: {:.0f}.", rule, use.used);
    words.when = "It can start once enough of the partition's running jobs have ended.";
    words.remedy = "Wait, or use another partition.";
  }
  return words;
}

BlockerWords describe_reservation(const LiveView& view, const Blocker& blocker) {
  const site::Reservation& reservation = *blocker.reservation;
  BlockerWords words{.kind = "reservation",
                     .owner = reservation.name,
                     .owner_kind = "reservation",
                     .from = reservation.start,
                     .until = blocker.until};
  const std::string times =
      fmt::format("from {} to {}", format_time(reservation.start), format_time(reservation.end));
  if (blocker.kind == Blocker::Kind::kOwnReservation) {
    words.why =
        fmt::format("It runs in the reservation {}, which lasts {}.", reservation.name, times);
    words.when = "It can start at " + time_ahead(view, reservation.start) + ".";
    words.remedy = "To start sooner, submit it without --reservation.";
    return words;
  }
  words.why = fmt::format("The nodes that it needs are set aside {} ({}reservation {}).", times,
                          reservation.maintenance ? "maintenance, " : "", reservation.name);
  words.when = "It waits until the reservation is over, " + time_ahead(view, reservation.end) + ".";
  // Half a minute is left for reading this and changing the job.
  if (const Time minutes = (reservation.start - view.now - 30) / 60; minutes > 0) {
    words.longest_time_limit = 60 * minutes;
    words.remedy = fmt::format("Only a job with a time limit under {} can end before it begins.",
                               format_slurm_time(60 * minutes));
  }
  return words;
}

// "n1 (bad disk), n2 and 7 more."
std::string nodes_with_reasons(const LiveView& view, std::span<const std::size_t> nodes) {
  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> named;
  for (const std::size_t at : nodes.first(std::min(nodes.size(), kMostNamed))) {
    const ConfNode& node = view.conf.nodes[at];
    named.push_back(node.name + (node.reason.empty() ? "" : " (" + node.reason + ")"));
  }
  return join(named) + (nodes.size() > kMostNamed
                            ? fmt::format(" and {} more.", nodes.size() - kMostNamed)
                            : ".");
}

}  // namespace

BlockerWords describe(const LiveView& view, std::uint32_t row, const Blocker& blocker) {
  using Kind = Blocker::Kind;
  const LiveJob& job = view.job_of(row);
  const std::string& partition = view.cluster.partitions[view.rows[row].partition].name;
  const std::string& given = job.reason_detail.empty() ? job.reason : job.reason_detail;
  const std::string reason = fmt::format(" ({}).", blocker.reason.empty() ? given : blocker.reason);
  const std::string nodes = nodes_with_reasons(view, blocker.nodes);
  const std::string until_back = "It waits until an admin puts them back in service.";
  const auto of_nodes = [&](std::string why, std::string_view when, std::string remedy = "") {
    BlockerWords words{"nodes", std::move(why), std::string(when), std::move(remedy)};
    if (!blocker.nodes.empty() && blocker.kind != Kind::kRequiredNodesOut) {
      words.details = {"Out of service: " + nodes};
    }
    words.owner = partition;
    words.owner_kind = "partition";
    return words;
  };
  switch (blocker.kind) {
    case Kind::kHeld:
      return describe_hold(job);
    case Kind::kDependency:
      return describe_dependency(job, blocker);
    case Kind::kBeginTime:
      return describe_begin_time(view, job);
    case Kind::kLimit:
      return describe_limit(view, blocker);
    case Kind::kUnseenLimit:
      return describe_unseen_limit(view, job);
    case Kind::kRule:
      return describe_rule(view, row, blocker);
    case Kind::kCpusPerNode:
      return describe_cpus_per_node(partition, blocker.use);
    case Kind::kOwnReservation:
    case Kind::kOtherReservation:
      return describe_reservation(view, blocker);
    case Kind::kUnseenMaintenance:
      return {"reservation",
              "The nodes that it needs are reserved for maintenance before it would end.",
              "It waits until the maintenance is over."};
    case Kind::kPartitionClosed:
      return of_nodes("An admin has closed the partition " + partition + reason,
                      "It waits until that is opened again.", "Wait, or use another partition.");
    case Kind::kPartitionEmpty:
      return of_nodes("The partition " + partition + " has no nodes.", kWaitingIsNoUse,
                      "Use another partition, or ask an admin.");
    case Kind::kConstraint:
      return of_nodes(fmt::format("Too few of the nodes in {} meet its constraint {}.", partition,
                                  quote(job.constraint)),
                      kWaitingIsNoUse, "Change its --constraint, or use another partition.");
    case Kind::kNoSuchNodes:
      return of_nodes("No nodes in " + partition + " can give what it asks for" + reason,
                      kWaitingIsNoUse,
                      "Check its CPUs, memory, GPUs and features, or use another partition.");
    case Kind::kRequiredNodesOut:
      return of_nodes("It asks for nodes that are out of service: " + nodes, until_back,
                      "Wait, or submit it without --nodelist.");
    case Kind::kTooFewInService:
      return of_nodes("Too few of the nodes in " + partition + " are in service for it.",
                      "It waits until an admin puts more of them back in service.",
                      "Wait, or use another partition.");
    case Kind::kNodesUnavailable:
      return of_nodes("The nodes that could run it are out of service or reserved" + reason, "");
    case Kind::kPolicy:  // describe_stop() has more
    case Kind::kUnknown:
      break;
  }
  return {"other", "Slurm holds it back for a reason that spolicy cannot look into" + reason, "",
          "'man squeue' explains it, under JOB REASON CODES."};
}

std::string BlockerWords::message() const {
  std::vector<std::string> sentences{why};
  sentences.insert(sentences.end(), details.begin(), details.end());
  sentences.insert(sentences.end(), {when, remedy});
  std::erase(sentences, "");
  return join(sentences, " ");
}

std::string time_ahead(const LiveView& view, Time time) {
  if (time <= view.now) return format_time(time);
  return fmt::format("{} (in {})", format_time(time),
                     format_span(static_cast<double>(time - view.now)));
}

}  // namespace priority::cli
