// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/terms.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/format.h"
#include "priority/rules.h"

namespace priority {
namespace {

Term::Value plain_value(std::string name, double value) {
  return {std::move(name), value, false, format_number(value)};
}
Term::Value span_value(std::string name, double seconds) {
  return {std::move(name), seconds, false, format_span(seconds)};
}

// What goes into a column that has no formula.
void describe_default(const LiveComparison& comparison, const RankedQueue& queue, std::uint32_t row,
                      Column column, Term& term) {
  const Snapshot& snapshot = queue.snapshot();
  const Settings& settings = snapshot.policy().settings();
  const Cluster& cluster = *snapshot.context().cluster;
  const Job& job = queue.job(row);
  const Placement& place = queue.placement(row);
  const std::uint32_t at = snapshot.tree().find(job.association);
  auto& inputs = term.inputs;
  if (column == kAge) {
    const Time wait = job.accrue == 0 ? 0 : std::max<Time>(snapshot.time() - job.accrue, 0);
    inputs = {span_value("wait", static_cast<double>(wait)),
              span_value("PriorityMaxAge", static_cast<double>(settings.max_age))};
  } else if (column == kAssoc && at != kNoIndex) {
    inputs = {plain_value("assoc_priority", snapshot.tree()[at].priority)};
  } else if (column == kFairshare && at != kNoIndex) {
    const Standing standing = comparison.standing(snapshot, at);
    inputs = {plain_value("NormShares", standing.norm_shares),
              plain_value("EffectvUsage", standing.effective_usage),
              plain_value("LevelFS", standing.level_fs)};
    std::erase_if(inputs, [](const Term::Value& each) { return std::isnan(each.value); });
  } else if (column == kJobSize) {
    inputs = {plain_value("cpus", job.size_cpus), plain_value("nodes", job.size_nodes)};
    if (cluster.nodes > 0) inputs.push_back(plain_value("cluster_cpus", cluster.cpus));
    if (cluster.nodes > 0) inputs.push_back(plain_value("cluster_nodes", cluster.nodes));
  } else if (column == kPartition && !comparison.view().hidden.partitions) {
    inputs = {plain_value("PriorityJobFactor", place.partition->job_factor)};
  } else if (column == kQos && place.qos != nullptr) {
    inputs = {plain_value("Priority", place.qos->priority)};
  }
}

void describe_formula(const LiveComparison& comparison, const Formula& formula,
                      const Explanation& explanation, Term& term) {
  const Setup& setup = comparison.wanted();
  for (std::size_t i = 0; i < formula.inputs().size(); ++i) {
    const Input& input = formula.inputs()[i];
    const double value = explanation.inputs[i].value;
    const Variable variable = input.variable;
    const bool from_table =
        variable == Variable::kAccountColumn || variable == Variable::kUserColumn;
    const bool is_time = variable == Variable::kNow || variable == Variable::kToday ||
                         variable == Variable::kDeadline;
    // An account's own row in a table needs no sight of its ancestors.
    if (!comparison.can_see(setup, input) && !(from_table && !std::isnan(value))) {
      term.inputs.push_back({input.text, kMissing, true, "hidden"});
    } else if (is_time || from_table) {
      term.inputs.push_back({input.text, value, false, format_date_or_number(value, is_time)});
    } else {
      term.inputs.push_back(plain_value(input.text, value));
    }
  }
}

bool share_nodes(const ConfPartition& a, const ConfPartition& b) {
  return std::any_of(a.nodes.begin(), a.nodes.end(), [&](std::size_t node) {
    return std::binary_search(b.nodes.begin(), b.nodes.end(), node);
  });
}

std::string state_remark(const LiveJob& job) {
  switch (job.state) {
    case LiveJob::State::kHeld:
      return fmt::format("It is held{}, so its priority is 0 until 'scontrol release {}'.",
                         job.reason.starts_with("Job") ? " (" + job.reason + ")" : "", job.job.id);
    case LiveJob::State::kDependent:
      return fmt::format("It has no rank until its dependency is met: {}.", job.dependency);
    case LiveJob::State::kDeferred:
      return fmt::format("It has no rank until its begin time, {}.", format_time(job.begin));
    case LiveJob::State::kWaiting:
      if (job.reason.empty() || job.reason == "None") return "";
      return fmt::format("Slurm's reason for the wait is {}.", job.reason);
    default:
      return fmt::format("It is {}, not pending, so it has no place in the queue.",
                         job.slurm_state);
  }
}

// What stands ahead of a ready row for another reason than its factors.
void add_outranking(const LiveComparison& comparison, const RankedQueue& queue, std::uint32_t row,
                    std::vector<std::string>& remarks) {
  const LiveView& view = comparison.view();
  const LiveRow& own = view.rows[row];
  const auto& partitions = queue.snapshot().context().cluster->partitions;
  std::size_t reserved = 0;
  std::size_t fixed = 0;
  for (const std::uint32_t other : queue.order()) {
    if (other == row) break;
    if (view.rows[other].partition != own.partition) continue;
    const LiveJob& job = view.jobs[view.rows[other].job];
    const bool by_reservation = !job.reservation.empty() && view.jobs[own.job].reservation.empty();
    reserved += by_reservation ? 1 : 0;
    fixed += job.fixed && !by_reservation ? 1 : 0;
  }
  if (reserved > 0) {
    remarks.push_back("Ahead of it with a reservation, which outranks priority: " +
                      count_of(reserved, "job") + ".");
  }
  if (fixed > 0) {
    remarks.push_back("Ahead of it with a priority set by an admin: " + count_of(fixed, "job") +
                      ".");
  }
  for (std::uint32_t other = 0; other < partitions.size(); ++other) {
    if (partitions[other].tier <= partitions[own.partition].tier ||
        !share_nodes(view.conf.partitions[own.partition], view.conf.partitions[other]) ||
        (!view.hidden.jobs && queue.length(other) == 0)) {
      continue;
    }
    remarks.push_back(fmt::format(
        "Partition {} shares its nodes and has a higher PriorityTier ({} against {}): its {} "
        "first, whatever the priority.",
        partitions[other].name, partitions[other].tier, partitions[own.partition].tier,
        view.hidden.jobs ? "jobs go"
                         : count_of(queue.length(other), "waiting job") +
                               (queue.length(other) == 1 ? " goes" : " go")));
  }
}

}  // namespace

std::vector<Term> terms_of(const LiveComparison& comparison, const RankedQueue& queue,
                           std::uint32_t row) {
  const Snapshot& snapshot = queue.snapshot();
  const Policy& policy = snapshot.policy();
  const RowScore& outcome = queue[row];
  const LiveRow& live = comparison.view().rows[row];
  const LiveJob& job = comparison.view().jobs[live.job];
  std::vector<Term> terms;
  if (job.fixed || (!job.pending() && !live.listed)) return terms;
  for (const Column column : {kSite, kAge, kAssoc, kFairshare, kJobSize, kPartition, kQos}) {
    const Formula* formula = policy.formula(column);
    const double weight = column == kSite ? kMissing : policy.settings().weights[column];
    if (weight == 0 || (column == kSite && formula == nullptr && outcome.columns[kSite] == 0)) {
      continue;
    }
    const Explanation explanation = queue.explain(row, column);
    Term& term = terms.emplace_back(Term{std::string(kColumnNames[column]),
                                         outcome.columns[column],
                                         weight,
                                         explanation.formula,
                                         {}});
    if (comparison.wanted().no_formulas) {
      term.formula = "unknown";
    } else if (formula != nullptr) {
      describe_formula(comparison, *formula, explanation, term);
    } else {
      describe_default(comparison, queue, row, column, term);
    }
  }
  if (!policy.tres_weights().empty()) {
    Term& term = terms.emplace_back(
        Term{"tres", outcome.tres, kMissing, policy.settings().tres_weights, {}});
    for (const Policy::TresWeight& weight : policy.tres_weights()) {
      term.inputs.push_back(
          plain_value(policy.tres()[weight.tres], static_cast<double>(job.job.tres[weight.tres])));
    }
  }
  if (const double nice = job.job.nice; nice != 0) {
    terms.push_back({"nice", -nice, kMissing, "-nice", {plain_value("nice", nice)}});
  }
  return terms;
}

std::vector<std::string> remarks_on(const LiveComparison& comparison, const RankedQueue& queue,
                                    std::uint32_t row) {
  const LiveView& view = comparison.view();
  const LiveJob& job = view.jobs[view.rows[row].job];
  const RowScore& outcome = queue[row];
  std::vector<std::string> remarks;
  if (std::string state = state_remark(job); !state.empty()) remarks.push_back(std::move(state));
  if (!job.pending()) return remarks;
  if (!job.tasks.empty()) {
    remarks.emplace_back("An array's pending tasks share one priority, and count as one job here.");
  }
  if (job.fixed) remarks.emplace_back("An admin set its priority, so no factor counts.");
  if (!job.reservation.empty()) {
    remarks.push_back("It has the reservation " + job.reservation +
                      ", which puts it ahead of every job that has none.");
  }
  const double sum = sum_of_columns(outcome.columns, job.job.nice) + outcome.tres;
  if (!view.rows[row].listed && !job.fixed) {
    remarks.emplace_back("sprio does not list it; the columns are what it would get now.");
  } else if (is_capped(sum)) {
    remarks.emplace_back("Its columns add up past the highest priority, where all jobs tie.");
  } else if (sum < 1) {
    remarks.emplace_back("Its columns add up to less than 1, which is the lowest priority.");
  } else if (view.conf.settings.flags.incr_only && outcome.priority.value_or(0) > sum + 1) {
    remarks.emplace_back("INCR_ONLY keeps its priority above the sum of its columns.");
  }
  if (outcome.ready) add_outranking(comparison, queue, row, remarks);
  return remarks;
}

}  // namespace priority
