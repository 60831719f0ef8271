// SPDX-License-Identifier: GPL-2.0-or-later
// The columns of a row: multifactor's factors, weights and bounds.
#include <algorithm>
#include <cmath>
#include <set>

#include "core/scoring/scored_row.h"
#include "priority/batch.h"
#include "priority/rules.h"

namespace priority {
namespace {

// The most that Slurm's site field holds either side of 0.
constexpr double kLargestSite = 0x7ffffffd;

double job_size_factor(const Job& job, const auto& time_limit, const Cluster& cluster,
                       const Settings& settings) {
  if (cluster.nodes == 0 || cluster.cpus == 0) return 0;
  const double nodes = job.size_nodes / static_cast<double>(cluster.nodes);
  const double cpus = job.size_cpus / static_cast<double>(cluster.cpus);
  double size = 0;
  if (settings.flags.small_relative_to_time) [[unlikely]] {
    size = std::max(nodes, cpus) / std::max(time_limit() / 60, 1.0);
    if (settings.favor_small) size = 1 - size;
  } else {
    size = settings.favor_small ? std::max(1 - nodes, 0.0) : nodes;
    if (job.size_cpus != 0) size = (size + (settings.favor_small ? 1 - cpus : cpus)) / 2;
  }
  return std::clamp(size, 0.0, 1.0);
}

bool is_normalized(Column column, const Flags& flags) {
  return !((column == kAssoc && flags.no_normal_assoc) ||
           (column == kPartition && flags.no_normal_part) ||
           (column == kQos && flags.no_normal_qos));
}

// A formula's result as a column.
double weigh(Column column, double result, const Settings& settings) {
  if (column == kSite) return std::trunc(std::clamp(result, -kLargestSite, kLargestSite));
  const double most = is_normalized(column, settings.flags) ? 1 : kMaxPriority;
  return std::clamp(result, 0.0, most) * settings.weights[column] + 0.0;  // + 0.0 turns -0 into 0
}

bool is_on(Column column, const Settings& settings) {
  return column == kSite || settings.weights[column] != 0;
}

void set_column(Score& score, Column column, double factor, bool from_formula,
                const Settings& settings) {
  if (!from_formula) {
    score.columns[column] = column == kSite ? factor : factor * settings.weights[column];
  } else if (std::isnan(factor)) {
    score.missing |= 1U << column;
  } else {
    score.columns[column] = weigh(column, factor, settings);
  }
}

void set_priority(Score& score, double sum) {
  score.capped = is_capped(sum);
  score.priority = priority_of_sum(sum);
}

}  // namespace

double Snapshot::default_factor(Column column, const ScoredRow& subject) const {
  const Settings& settings = policy().settings();
  const Placement& row = subject.row;
  switch (column) {
    case kAge: {
      const double wait = subject.wait();
      const auto max_age = static_cast<double>(settings.max_age);
      if (wait < max_age) return wait / max_age;
      return subject.job.accrue != 0 ? 1 : 0;
    }
    case kAssoc: {
      if (subject.at == kNoIndex) return 0;
      const double priority = tree()[subject.at].priority;
      return settings.flags.no_normal_assoc ? priority
                                            : priority / std::max(tree().max_priority(), 1U);
    }
    case kFairshare:
      return subject.at == kNoIndex ? 0 : in_force().factor[subject.at];
    case kJobSize:
      return job_size_factor(
          subject.job, [&] { return subject.time_limit(); }, *context_.cluster, settings);
    case kPartition:
      if (row.partition == nullptr) return 0;
      return settings.flags.no_normal_part ? row.partition->job_factor : row.partition->normalized;
    case kQos:
      if (row.qos == nullptr) return 0;
      return settings.flags.no_normal_qos ? row.qos->priority : row.qos->normalized;
    case kSite:
      break;
  }
  return subject.job.site_factor;
}

double Snapshot::tres_column(const Job& job, const Placement& row,
                             const Policy::TresWeight& weight) const {
  if (weight.tres >= job.tres.size()) return 0;
  const double count = tres_amount(job.tres[weight.tres]);
  const double scale = weight.weight;
  if (policy().settings().flags.no_normal_tres) [[unlikely]] {
    return count * scale + 0.0;
  }
  if (row.partition == nullptr || weight.tres >= row.partition->tres.size()) return 0;
  const double there = tres_amount(row.partition->tres[weight.tres]);
  return there > 0 ? count / there * scale + 0.0 : 0;
}

[[gnu::noinline, gnu::flatten]] void Snapshot::set_columns(ScoredRow& subject, Score& score) const {
  const Settings& settings = policy().settings();
  if (policy().reads_queue()) subject.entry = queue_.find(subject.job.id);
  const bool shared = shares_factors(subject);
#pragma GCC unroll 7
  for (std::size_t i = 0; i < kColumns; ++i) {
    const auto column = static_cast<Column>(i);
    if (!is_on(column, settings)) continue;
    const Formula* formula = policy().formula(column);
    double factor = 0;
    if (shared && shared_slot_[column] >= 0) {
      factor = shared_factor(column, subject.at);
    } else {
      factor = formula != nullptr ? evaluate(*formula, subject) : default_factor(column, subject);
    }
    set_column(score, column, factor, formula != nullptr, settings);
  }
}

[[gnu::hot, gnu::flatten]] Score Snapshot::score(const Job& job, const Placement& row,
                                                 Time now) const {
  const Settings& settings = policy().settings();
  ScoredRow subject{job, row, tree().find(job.association), now};
  Score result;
  // With no test of each column, since a submission finds every branch untrained.
  if (has_formulas_ || subject.at == kNoIndex) [[unlikely]] {
    set_columns(subject, result);
  } else {
#pragma GCC unroll 7
    for (std::size_t i = 0; i < kColumns; ++i) {
      const auto column = static_cast<Column>(i);
      const bool shared = column == kAssoc || column == kFairshare;
      set_column(result, column,
                 shared ? shared_factor(column, subject.at) : default_factor(column, subject),
                 false, settings);
    }
  }
  double sum = sum_of_columns(result.columns, job.nice);
  for (const Policy::TresWeight& weight : policy().tres_weights()) {
    const double points = tres_column(job, row, weight);
    result.tres += points;
    sum += points;
  }
  set_priority(result, sum);
  return result;
}

[[gnu::flatten]] void Snapshot::Batch::score(std::span<const Job> jobs, std::span<Score> scores) {
  const Policy& policy = snapshot_.policy();
  const Settings& settings = policy.settings();
  const bool shared = list_rows(jobs);
  const std::span<const ScoredRow> subjects = subjects_;
  values_.resize(subjects.size());
  const std::span<double> values = values_;
  const auto for_each = [count = subjects.size()](const auto& step) {
    for (std::size_t at = 0; at < count; ++at) step(at);
  };
  static constexpr Score kBlank;
  for (Score& score : scores) score = kBlank;
#pragma GCC unroll 7
  for (std::size_t i = 0; i < kColumns; ++i) {
    const auto column = static_cast<Column>(i);
    if (!is_on(column, settings)) continue;
    const Formula* formula = policy.formula(column);
    if (shared && snapshot_.shared_slot_[column] >= 0) {
      for_each([&](auto at) { values[at] = snapshot_.shared_factor(column, subjects[at].at); });
    } else if (formula != nullptr) {
      evaluate(*formula, values);
    } else {
      for_each([&](auto at) { values[at] = snapshot_.default_factor(column, subjects[at]); });
    }
    for_each(
        [&](auto at) { set_column(scores[at], column, values[at], formula != nullptr, settings); });
  }
  for_each(
      [&](auto at) { values[at] = sum_of_columns(scores[at].columns, subjects[at].job.nice); });
  for (const Policy::TresWeight weight : policy.tres_weights()) {
    for_each([&](auto at) {
      const double points = snapshot_.tres_column(subjects[at].job, subjects[at].row, weight);
      scores[at].tres += points;
      values[at] += points;
    });
  }
  for_each([&](auto at) { set_priority(scores[at], values[at]); });
}

Explanation Snapshot::explain(const Job& job, const Placement& row, Column column) const {
  const ScoredRow subject{job, row, tree().find(job.association), now_, queue_.find(job.id)};
  Explanation result;
  if (const Formula* formula = policy().formula(column)) {
    result.formula = formula->text();
    result.result = evaluate(*formula, subject);
    std::set<std::uint32_t> lets(formula->lets().begin(), formula->lets().end());
    for (const Input& input : formula->inputs()) {
      result.inputs.push_back({input.text, read(input, subject)});
      if (input.argument) lets.insert(input.argument->lets().begin(), input.argument->lets().end());
    }
    for (const std::uint32_t at : lets) {
      const Let& let = policy().parameters().lets[at];
      result.lets.push_back({let.name, evaluate(let.formula, subject)});
    }
  } else {
    result.formula = describe(kDefaultFactors[column]).name;
    result.result = default_factor(column, subject);
  }
  return result;
}

}  // namespace priority
