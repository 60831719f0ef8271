// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/load_policy.h"

#include "priority/policy_file.h"

namespace priority::inline io {
namespace {

Finding finding_of(const Problem& problem, const SlurmConf& conf) {
  if (problem.setting != kPolicyFileSetting) return conf.about(problem.setting, problem.message);
  if (problem.place.line == 0) return conf.about("PriorityParameters", "file: " + problem.message);
  const std::string file = policy_file_named(conf.settings.parameters);
  const std::size_t place = Problem::in_file(file, problem.place, "").message.size();
  return {{file, problem.place.line, problem.place.column}, "", problem.message.substr(place)};
}

}  // namespace

std::shared_ptr<const Policy> compile_policy(SlurmConf& conf) {
  const auto policy = Policy::compile(conf.settings, conf.tres);
  if (policy) return conf.errors.empty() ? *policy : nullptr;
  for (const Problem& problem : policy.error()) {
    conf.errors.push_back(finding_of(problem, conf));
  }
  return nullptr;
}

}  // namespace priority::inline io
