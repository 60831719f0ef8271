// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/policy_keeper.h"

#include <utility>

#include "priority/calendar.h"

namespace priority::plugin {
namespace {

std::string join_problems(const std::vector<Problem>& problems) {
  std::string joined;
  for (const Problem& problem : problems) {
    joined += (joined.empty() ? "" : ". ") + problem.setting + ": " + problem.message;
  }
  return joined;
}

// Copies one setting, and returns how it now reads.
std::string fall_back(Settings& settings, const Settings& source, const std::string& setting) {
  if (setting == "PriorityParameters") return settings.parameters = source.parameters;
  if (setting == "PriorityWeightTRES") return settings.tres_weights = source.tres_weights;
  return std::to_string(settings.dampening = source.dampening);
}

std::string describe_policy(const Policy& policy) {
  constexpr std::array<const char*, 3> kAlgorithms{"Fair Tree", "classic", "depth-oblivious"};
  const Settings& settings = policy.settings();
  std::string line = "policy in force: ";
  line += kAlgorithms[static_cast<std::size_t>(policy.algorithm())];
  line +=
      settings.half_life > 0 ? ", half-life " + format_duration(settings.half_life) : ", no decay";
  line += ", weights";
  for (std::size_t column = 0; column < kWeightedColumns; ++column) {
    line +=
        " " + std::string(kColumnNames[column]) + "=" + std::to_string(settings.weights[column]);
  }
  if (!settings.tres_weights.empty()) line += " " + settings.tres_weights;
  return line + (settings.parameters.empty() ? ", no PriorityParameters"
                                             : ", PriorityParameters=" + settings.parameters);
}

}  // namespace

std::string PolicyKeeper::faults(const Configuration& configuration) {
  const auto policy = Policy::compile(configuration.settings, configuration.tres);
  return policy ? "" : join_problems(policy.error());
}

void PolicyKeeper::remember(const StateHeader& saved) {
  accepted_.parameters = saved.parameters;
  accepted_.tres_weights = saved.tres_weights;
  accepted_.dampening = saved.dampening;
}

const std::shared_ptr<const Policy>& PolicyKeeper::update(const Configuration& configuration) {
  if (!policy_ || configuration.settings != given_ || configuration.tres != tres_) {
    given_ = configuration.settings;
    tres_ = configuration.tres;
    complaint_.clear();
    compile();
    if (std::string line = describe_policy(*policy_); line != announced_) {
      log_info(announced_ = std::move(line));
    }
  }
  if (!rejection_.empty()) complaint_.raise(rejection_);
  return policy_;
}

void PolicyKeeper::compile() {
  rejection_.clear();
  Settings settings = given_;
  // The accepted value may have gone bad too, if it names a TRES that was removed. Each round
  // mends a setting or moves it to the default, which is always right.
  std::vector<std::string> tried;
  for (;;) {
    auto policy = Policy::compile(settings, tres_);
    if (policy) {
      policy_ = std::move(*policy);
      break;
    }
    for (const Problem& problem : policy.error()) {
      const bool again = std::find(tried.begin(), tried.end(), problem.setting) != tried.end();
      tried.push_back(problem.setting);
      const std::string value =
          fall_back(settings, again ? Settings() : accepted_, problem.setting);
      rejection_ += (rejection_.empty() ? "" : ". ") + join_problems({problem}) + " (" +
                    (value.empty() ? "the default" : "the last accepted value, " + value + ",") +
                    " stays in force)";
    }
  }
  accepted_ = settings;
}

}  // namespace priority::plugin
