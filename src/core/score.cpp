// SPDX-License-Identifier: GPL-2.0-or-later
// The columns of a row: multifactor's factors, weights and bounds.
#include <algorithm>
#include <cmath>

#include "core/subject.h"
#include "priority/snapshot.h"

namespace priority {
namespace {

// The most that Slurm's site field holds either side of 0.
constexpr double kLargestSite = 0x7ffffffd;

double job_size_factor(const Job& job, double time_limit, const Cluster& cluster,
                       const Settings& settings) {
  if (cluster.nodes == 0 || cluster.cpus == 0) return 0;
  const double nodes = job.size_nodes / static_cast<double>(cluster.nodes);
  const double cpus = job.size_cpus / static_cast<double>(cluster.cpus);
  double size = 0;
  if (settings.flags.small_relative_to_time) {
    size = std::max(nodes, cpus) / std::max(time_limit / 60, 1.0);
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

}  // namespace

double Snapshot::default_factor(Column column, const Subject& subject) const {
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
      return job_size_factor(subject.job, subject.time_limit(), *context_.cluster, settings);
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
  const auto count = static_cast<double>(job.tres[weight.tres]);
  const double scale = weight.weight;
  if (policy().settings().flags.no_normal_tres) return count * scale + 0.0;
  if (row.partition == nullptr || weight.tres >= row.partition->tres.size()) return 0;
  const auto there = static_cast<double>(row.partition->tres[weight.tres]);
  return there > 0 ? count / there * scale + 0.0 : 0;
}

[[gnu::hot, gnu::flatten]] Score Snapshot::score(const Job& job, const Placement& row,
                                                 Time now) const {
  const Settings& settings = policy().settings();
  const Subject subject{job, row, tree().find(job.association), now, queue_.find(job.id)};
  const bool shares_factors = subject.at != kNoIndex && job.account.empty() && job.user.empty() &&
                              (now == now_ || !policy().reads(Variable::kNow));
  Score result;
  auto& columns = result.columns;
#pragma GCC unroll 7
  for (std::size_t i = 0; i < kColumns; ++i) {
    const auto column = static_cast<Column>(i);
    if (column != kSite && settings.weights[i] == 0) continue;
    const Formula* formula = policy().formula(column);
    double factor = 0;
    if (shares_factors && shared_slot_[i] >= 0) {
      factor = shared_[subject.at * shared_count_ + static_cast<std::size_t>(shared_slot_[i])];
    } else {
      factor = formula != nullptr ? evaluate(*formula, subject) : default_factor(column, subject);
    }
    if (std::isnan(factor)) {
      result.missing |= 1U << i;
    } else if (formula != nullptr) {
      columns[i] = weigh(column, factor, settings);
    } else {
      columns[i] = column == kSite ? factor : factor * settings.weights[i];
    }
  }

  // Added in sprio's order, so that both sums round alike.
  double sum = columns[kAge] + columns[kAssoc] + columns[kFairshare] + columns[kJobSize] +
               columns[kPartition] + columns[kQos] + columns[kSite] - job.nice;
  for (const Policy::TresWeight& weight : policy().tres_weights()) {
    const double points = tres_column(job, row, weight);
    result.tres += points;
    sum += points;
  }
  result.capped = sum >= kMaxPriority + 1.0;
  result.priority = static_cast<std::uint32_t>(std::clamp<double>(sum, 1, kMaxPriority));
  return result;
}

Explanation Snapshot::explain(const Job& job, const Placement& row, Column column) const {
  const Subject subject{job, row, tree().find(job.association), now_, queue_.find(job.id)};
  Explanation result;
  if (const Formula* formula = policy().formula(column)) {
    result.formula = formula->text();
    result.result = evaluate(*formula, subject);
    for (const Input& input : formula->inputs()) {
      result.inputs.push_back({input.text, read(input, subject)});
    }
  } else {
    result.formula = std::string(kColumnNames[column]) + "_factor";
    result.result = default_factor(column, subject);
  }
  return result;
}

}  // namespace priority
