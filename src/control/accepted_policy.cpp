// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/accepted_policy.h"

#include <set>
#include <utility>

#include "priority/policy_file.h"

namespace priority::inline control {
namespace {

// Copies one setting, and returns how it now reads.
std::string fall_back(Settings& settings, const Settings& source, const std::string& setting) {
  if (setting == "PriorityParameters") {
    settings.policy_text = source.policy_text;
    settings.policy_fault.clear();
    return settings.parameters = source.parameters;
  }
  if (setting == "PriorityWeightTRES") return settings.tres_weights = source.tres_weights;
  return std::to_string(settings.dampening = source.dampening);
}

// Gives a policy file that is bad or missing the text last accepted under that name, if there is
// one.
bool keep_policy_text(Settings& settings, const Settings& accepted) {
  if (!accepted.policy_text || settings.policy_text == accepted.policy_text ||
      policy_file_named(settings.parameters) != policy_file_named(accepted.parameters)) {
    return false;
  }
  settings.policy_text = accepted.policy_text;
  settings.policy_fault.clear();
  return true;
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
  std::set<std::string> fallen_back;
  // The accepted value may have gone bad too, if it names a TRES that was removed. Each round
  // mends a setting or moves it to the default, which is always right.
  for (;;) {
    auto policy = Policy::compile(given, tres);
    if (policy) {
      result.policy = std::move(*policy);
      return result;
    }
    for (const Problem& problem : policy.error()) {
      result.rejection += (result.rejection.empty() ? "" : ". ") + join_problems({problem});
      const bool of_file = problem.setting == kPolicyFileSetting;
      if (of_file && keep_policy_text(given, accepted)) {
        result.problems.push_back(problem);
        result.kept_policy_text = true;
        result.rejection += " (the last accepted text stays in force)";
        continue;
      }
      // Otherwise the file goes with the PriorityParameters that name it.
      const std::string setting = of_file ? "PriorityParameters" : problem.setting;
      const bool again = !fallen_back.insert(setting).second;
      result.defaulted |= again;
      if (!again) result.problems.push_back(problem);
      const std::string value = fall_back(given, again ? Settings() : accepted, setting);
      result.rejection +=
          " (" + (value.empty() ? "the default" : "the last accepted value, " + value + ",") +
          " stays in force)";
    }
  }
}

Settings accepted_settings(const StateHeader& saved) {
  Settings settings;
  settings.parameters = saved.parameters;
  settings.tres_weights = saved.tres_weights;
  settings.dampening = saved.dampening;
  settings.policy_text = saved.policy_text;
  return settings;
}

void note_accepted(const Settings& settings, StateHeader& header) {
  header.parameters = settings.parameters;
  header.tres_weights = settings.tres_weights;
  header.dampening = settings.dampening;
  header.policy_text = settings.policy_text;
}

}  // namespace priority::inline control
