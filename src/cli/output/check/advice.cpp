// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/check/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/ranked_queue.h"
#include "cli/output/check/name_advice.h"
#include "io/conf/values.h"
#include "io/format.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

void warn(SlurmConf& conf, std::string_view setting, std::string message) {
  conf.warnings.push_back(conf.about(std::string(setting), std::move(message)));
}

bool is_unscaled(std::size_t column, const Flags& flags) {
  return (column == kAssoc && flags.no_normal_assoc) ||
         (column == kPartition && flags.no_normal_part) || (column == kQos && flags.no_normal_qos);
}

void advise_on_overflow(const Policy& policy, SlurmConf& conf) {
  const Settings& settings = policy.settings();
  std::array<double, kWeightedColumns> most{};
  std::copy(settings.weights.begin(), settings.weights.end(), most.begin());
  for (const ConfPartition& partition : conf.partitions) {
    if (!settings.flags.no_normal_part || policy.formula(kPartition) != nullptr) break;
    most[kPartition] =
        std::max(most[kPartition], 1.0 * settings.weights[kPartition] * partition.job_factor);
  }
  double tres = 0;
  const Cluster cluster = settings.flags.no_normal_tres ? conf.cluster() : Cluster();
  for (const Policy::TresWeight& each : policy.tres_weights()) {
    std::uint64_t count = 1;
    for (const Partition& partition : cluster.partitions) {
      count = std::max(count, partition.tres[each.tres]);
    }
    tres += std::max(each.weight, 0.0) * static_cast<double>(count);
  }
  const double sum = std::accumulate(most.begin(), most.end(), tres);
  if (sum <= kMaxPriority) return;
  const auto largest = std::max_element(most.begin(), most.end());
  warn(conf, *largest > tres ? kWeightKeys.at(largest - most.begin()) : "PriorityWeightTRES",
       fmt::format("the weights add up to {:.0f} and can overflow the highest priority, {}, where "
                   "jobs tie; divide them all by {:.0f}",
                   sum, kMaxPriority, std::pow(10, std::ceil(std::log10(sum / kMaxPriority)))));
}

void advise_on_weights(const Policy& policy, SlurmConf& conf) {
  const Settings& settings = policy.settings();
  const auto& weights = settings.weights;
  bool other_points = policy.formula(kSite) != nullptr || !policy.tres_weights().empty();
  // A partition, QOS or association is often meant to outrank all else, and leaves many jobs
  // level for the smaller weights to order. Age, fair share and size leave none level.
  const auto drowning = [&](std::size_t column) {
    const bool stepped = column == kAssoc || column == kPartition || column == kQos;
    return weights[column] / (stepped ? 1e5 : 1e3);
  };
  std::size_t loudest = 0;
  for (std::size_t column = 0; column < kWeightedColumns; ++column) {
    if (drowning(column) > drowning(loudest)) loudest = column;
    other_points |= weights[column] > 0 && is_unscaled(column, settings.flags);
  }
  for (std::size_t column = 0; column < kWeightedColumns; ++column) {
    if (weights[column] > 0 && weights[column] < drowning(loudest) &&
        !is_unscaled(column, settings.flags)) {
      warn(conf, kWeightKeys[column],
           fmt::format("{} is drowned by {}={}: its whole range is worth {:.1g}% of that, so it "
                       "only breaks ties; raise it, or set it to 0",
                       weights[column], kWeightKeys[loudest], weights[loudest],
                       100.0 * weights[column] / weights[loudest]));
    }
  }
  const auto largest = std::max_element(weights.begin(), weights.end());
  if (other_points || *largest >= 1000) return;
  if (*largest > 0) {
    warn(conf, kWeightKeys.at(largest - weights.begin()),
         fmt::format("the largest weight is only {}; priorities are whole numbers, so many jobs "
                     "will tie; multiply all weights by 1000",
                     *largest));
  } else if (conf.site_factor_plugin.empty() || conf.site_factor_plugin.ends_with("none")) {
    warn(conf, "", "every PriorityWeight is 0, so all jobs tie and start in order of submission");
  }
}

bool follows_the_clock(const Input& input) { return input.needs().any(Need::kWait | Need::kClock); }

// Tries the formula with the clock running and all else held, at a few values.
bool falls_with_time(const Formula& formula, Time max_age) {
  std::vector<double> values(formula.inputs().size());
  for (const double held : {1.0, 1e3, 1e6}) {
    double highest = -kInfinity;
    for (int step = 0; step < 32; ++step) {
      const double time = std::ldexp(1, step);
      std::transform(formula.inputs().begin(), formula.inputs().end(), values.begin(),
                     [&](const Input& input) {
                       if (input.variable == Variable::kAgeFactor) {
                         return std::min(time / static_cast<double>(max_age), 1.0);
                       }
                       if (input.variable == Variable::kDeadline) return 1e10;
                       return follows_the_clock(input) ? time : held;
                     });
      const double result = formula.evaluate(values);
      if (result < highest - 1e-9 * std::abs(highest)) return true;
      highest = std::max(highest, result);
    }
  }
  return false;
}

// What makes a waiting job's value fall, if anything does.
std::string cause_of_fall(const Formula& formula, Time max_age) {
  for (const Input& input : formula.inputs()) {
    // A rank only improves as the jobs ahead of it start.
    if (input.needs().any(Need::kUsage | Need::kRunning | Need::kLedger | Need::kGrants) ||
        input.variable == Variable::kGroupTotal) {
      return "as " + input.text + " changes";
    }
  }
  return falls_with_time(formula, max_age) ? "as time passes" : "";
}

void advise_on_formula(Column column, const Formula& formula, const Policy& policy,
                       SlurmConf& conf) {
  const Settings& settings = policy.settings();
  const auto say = [&](const std::string& message) {
    warn(conf, "PriorityParameters", std::string(kColumnNames[column]) + ": " + message);
  };
  if (column != kSite && settings.weights[column] == 0) {
    return say(fmt::format("the formula has no effect while {} is 0; give it a weight",
                           kWeightKeys[column]));
  }
  if (column == kSite && !formula.reads(Variable::kSiteFactor)) {
    say("the formula drops site_factor, so a job's SiteFactor counts for nothing; add "
        "+site_factor");
  }
  const std::string cause =
      settings.flags.incr_only ? cause_of_fall(formula, settings.max_age) : "";
  if (!cause.empty()) {
    say("the formula must be able to fall " + cause +
        ", but PriorityFlags=INCR_ONLY never lets a priority fall; drop the flag");
  }
  if (column == kFairshare && settings.flags.no_fair_tree && !formula.varies_by_job()) {
    const bool oblivious = settings.flags.depth_oblivious;
    say(fmt::format(
        "under {} sshare before 25.11 works out FairShare by itself, and will not show "
        "this formula; drop the flag, and write {} where you want that algorithm",
        oblivious ? "DEPTH_OBLIVIOUS" : "NO_FAIR_TREE", oblivious ? "depth_oblivious" : "classic"));
  }
}

void advise_on_queue(const Setup& setup, SlurmConf& conf, Caveats& caveats) {
  const RankedQueue queue(setup, RankedQueue::Source::kComputed);
  const LiveView& view = setup.view;
  const auto waiting = std::count_if(view.jobs.begin(), view.jobs.end(), [](const LiveJob& job) {
    return job.job.eligible && !job.fixed;
  });
  if (view.hidden.jobs) return;
  if (waiting < 2) {
    return caveats.add_note("too few jobs are waiting to tell which weights separate them");
  }
  const auto advise = [&](std::string_view key, const auto& points_of) {
    double least = kInfinity;
    double most = -kInfinity;
    for (std::uint32_t row = 0; row < view.rows.size(); ++row) {
      if (!queue[row].ready || view.jobs[view.rows[row].job].fixed) continue;
      const double points = points_of(queue[row]);
      if (std::isnan(points)) return;
      least = std::min(least, points);
      most = std::max(most, points);
    }
    if (most > least) return;
    warn(conf, key,
         fmt::format("separates no jobs now: all {} that are waiting get {:.0f} points from it",
                     waiting, most));
  };
  for (std::size_t column = 0; column < kWeightedColumns; ++column) {
    if (setup.policy().settings().weights[column] == 0) continue;
    advise(kWeightKeys[column], [&](const RowScore& outcome) { return outcome.columns[column]; });
  }
  if (!setup.policy().tres_weights().empty()) {
    advise("PriorityWeightTRES", [](const RowScore& outcome) { return outcome.tres; });
  }
}

}  // namespace

void advise_on_settings(const Policy& policy, SlurmConf& conf) {
  if (conf.priority_type == "priority/basic") {
    return warn(conf, "PriorityType", "priority/basic ignores every other priority setting");
  }
  if (!policy.settings().parameters.empty() && conf.priority_type != kCustomType &&
      (conf.whole || !conf.priority_type.empty())) {
    warn(conf, "PriorityParameters", "is ignored unless you set PriorityType=priority/custom");
  }
  if (conf.whole && conf.priority_type.empty() && basic_is_the_default() && conf.has_weights()) {
    warn(conf, "PriorityType",
         "is not set, and the default before Slurm 23.11, priority/basic, ignores the weights");
  }
  advise_on_overflow(policy, conf);
  advise_on_weights(policy, conf);
  advise_on_partition_names(policy, conf);
  for (std::size_t i = 0; i < kColumns; ++i) {
    const auto column = static_cast<Column>(i);
    if (const Formula* formula = policy.formula(column)) {
      advise_on_formula(column, *formula, policy, conf);
    }
  }
}

void advise_on_cluster(const Setup& setup, SlurmConf& conf, Caveats& caveats) {
  advise_on_names(setup, conf);
  advise_on_queue(setup, conf, caveats);
  const auto& in_force = setup.running.policy().parameters().ledgers;
  for (const LedgerRule& rule : setup.policy().parameters().ledgers) {
    const auto same = std::ranges::find(in_force, rule.name, &LedgerRule::name);
    if (rule.grants.empty() || setup.running.no_formulas ||
        (same != in_force.end() && !same->grants.empty()))
      continue;
    caveats.add_note("the ledger " + rule.name +
                     " is new to grants, so they count as unspent until 'spolicy usage rebuild'");
  }
}

}  // namespace priority::cli
