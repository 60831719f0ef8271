// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/explain/terms.h"

#include <algorithm>
#include <cmath>

#include "io/format.h"

namespace priority::cli {
namespace {

Term::Value plain_value(std::string name, double value) {
  return {std::move(name), value, false, format_number(value)};
}
Term::Value span_value(std::string name, double seconds) {
  return {std::move(name), seconds, false, format_span(seconds)};
}

// What goes into a column that has no formula.
void describe_default(const Setup& setup, const RankedQueue& queue, std::uint32_t row,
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
    const Standing standing = setup.standing(snapshot, at);
    inputs = {plain_value("NormShares", standing.norm_shares),
              plain_value("EffectvUsage", standing.effective_usage),
              plain_value("LevelFS", standing.level_fs)};
    std::erase_if(inputs, [](const Term::Value& each) { return std::isnan(each.value); });
  } else if (column == kJobSize) {
    inputs = {plain_value("cpus", job.size_cpus), plain_value("nodes", job.size_nodes)};
    const bool all_cpus_seen = !setup.unseen.any(Need::kClusterSize);
    if (all_cpus_seen) inputs.push_back(plain_value("cluster_cpus", cluster.cpus));
    if (cluster.nodes > 0) inputs.push_back(plain_value("cluster_nodes", cluster.nodes));
  } else if (column == kPartition && !setup.view.hidden.partitions) {
    inputs = {plain_value("PriorityJobFactor", place.partition->job_factor)};
  } else if (column == kQos && place.qos != nullptr && !setup.unseen.any(Need::kQos)) {
    inputs = {plain_value("Priority", place.qos->priority)};
  }
}

void describe_formula(const Setup& setup, const Formula& formula, const Explanation& explanation,
                      Term& term) {
  for (const auto& [name, value] : explanation.lets) {
    const auto& lets = setup.policy().parameters().lets;
    const Let& let = *std::find_if(lets.begin(), lets.end(), [&, &wanted = name](const Let& each) {
      return each.name == wanted;
    });
    term.inputs.push_back(let.formula.needs().any(setup.unseen)
                              ? Term::Value{name, kMissing, true, "hidden"}
                              : plain_value(name, value));
  }
  for (std::size_t i = 0; i < formula.inputs().size(); ++i) {
    const Input& input = formula.inputs()[i];
    const double value = explanation.inputs[i].value;
    const Unit unit = describe(input.variable).unit;
    const bool from_table = unit == Unit::kCell;
    const bool is_time = unit == Unit::kMoment;
    // If the table has a row for the account itself, hidden parent accounts do not matter.
    if (input.needs().any(setup.unseen) && !(from_table && !std::isnan(value))) {
      term.inputs.push_back({input.text, kMissing, true, "hidden"});
    } else if (is_time || from_table) {
      term.inputs.push_back({input.text, value, false, format_date_or_number(value, is_time)});
    } else {
      Term::Value& added = term.inputs.emplace_back(plain_value(input.text, value));
      if (!std::isfinite(value)) continue;
      if (unit == Unit::kUsed) added.for_people = format_hours(value / 3600) + " hours";
      if (unit == Unit::kSeconds) added.for_people = format_span(value);
    }
  }
}

}  // namespace

std::vector<Term> terms_of(const Setup& setup, const RankedQueue& queue, std::uint32_t row) {
  const Snapshot& snapshot = queue.snapshot();
  const Policy& policy = snapshot.policy();
  const RowScore& outcome = queue[row];
  const LiveRow& live = setup.view.rows[row];
  const LiveJob& job = setup.view.jobs[live.job];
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
    if (setup.no_formulas) {
      term.formula = "unknown";
    } else if (formula != nullptr) {
      describe_formula(setup, *formula, explanation, term);
    } else {
      describe_default(setup, queue, row, column, term);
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

}  // namespace priority::cli
