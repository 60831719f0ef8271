// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/accepted_policy.h"

#include <algorithm>
#include <utility>

namespace priority {
namespace {

// Copies one setting, and returns how it now reads.
std::string fall_back(Settings& settings, const Settings& source, const std::string& setting) {
  if (setting == "PriorityParameters") return settings.parameters = source.parameters;
  if (setting == "PriorityWeightTRES") return settings.tres_weights = source.tres_weights;
  return std::to_string(settings.dampening = source.dampening);
}

}  // namespace

std::string join_problems(const std::vector<Problem>& problems) {
  std::string joined;
  for (const Problem& problem : problems) {
    joined += (joined.empty() ? "" : ". ") + problem.setting + ": " + problem.message;
  }
  return joined;
}

AcceptedPolicy accept_policy(Settings given, const TresNames& tres, const Settings& accepted) {
  AcceptedPolicy result;
  // The accepted value may have gone bad too, if it names a TRES that was removed. Each round
  // mends a setting or moves it to the default, which is always right.
  for (;;) {
    auto policy = Policy::compile(given, tres);
    if (policy) {
      result.policy = std::move(*policy);
      return result;
    }
    for (const Problem& problem : policy.error()) {
      const bool again = std::ranges::any_of(
          result.problems, [&](const Problem& each) { return each.setting == problem.setting; });
      result.defaulted |= again;
      if (!again) result.problems.push_back(problem);
      const std::string value = fall_back(given, again ? Settings() : accepted, problem.setting);
      result.rejection +=
          (result.rejection.empty() ? "" : ". ") + join_problems({problem}) + " (" +
          (value.empty() ? "the default" : "the last accepted value, " + value + ",") +
          " stays in force)";
    }
  }
}

Settings accepted_settings(const StateHeader& saved) {
  Settings settings;
  settings.parameters = saved.parameters;
  settings.tres_weights = saved.tres_weights;
  settings.dampening = saved.dampening;
  return settings;
}

void note_accepted(const Settings& settings, StateHeader& header) {
  header.parameters = settings.parameters;
  header.tres_weights = settings.tres_weights;
  header.dampening = settings.dampening;
}

}  // namespace priority
