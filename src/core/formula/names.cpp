// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/formula/names.h"

#include <algorithm>
#include <array>

namespace priority {
namespace {

using Op = Formula::Op;
template <class T>
using Named = std::pair<std::string_view, T>;

constexpr auto kVariables = std::to_array<Named<Variable>>({
    {"age_factor", Variable::kAgeFactor},
    {"assoc_factor", Variable::kAssocFactor},
    {"fairshare_factor", Variable::kFairshareFactor},
    {"jobsize_factor", Variable::kJobSizeFactor},
    {"partition_factor", Variable::kPartitionFactor},
    {"qos_factor", Variable::kQosFactor},
    {"site_factor", Variable::kSiteFactor},
    {"wait", Variable::kWait},
    {"cpus", Variable::kCpus},
    {"nodes", Variable::kNodes},
    {"mem_gb", Variable::kMemGb},
    {"billing", Variable::kBilling},
    {"time_limit", Variable::kTimeLimit},
    {"deadline", Variable::kDeadline},
    {"restarts", Variable::kRestarts},
    {"fair_tree", Variable::kFairTree},
    {"classic", Variable::kClassic},
    {"depth_oblivious", Variable::kDepthOblivious},
    {"level_fs", Variable::kLevelFs},
    {"user_usage", Variable::kUserUsage},
    {"user_shares", Variable::kUserShares},
    {"account_usage", Variable::kAccountUsage},
    {"account_shares", Variable::kAccountShares},
    {"raw_usage", Variable::kRawUsage},
    {"account_raw_usage", Variable::kAccountRawUsage},
    {"assoc_priority", Variable::kAssocPriority},
    {"user_running", Variable::kUserRunning},
    {"account_running", Variable::kAccountRunning},
    {"now", Variable::kNow},
    {"today", Variable::kToday},
});

constexpr auto kTextVariables = std::to_array<Named<Text::Kind>>({
    {"user", Text::Kind::kUser},
    {"account", Text::Kind::kAccount},
    {"partition", Text::Kind::kPartition},
    {"qos", Text::Kind::kQos},
});

constexpr auto kGroups = std::to_array<Named<Group>>({
    {"user", Group::kUser},
    {"account", Group::kAccount},
    {"partition", Group::kPartition},
    {"queue", Group::kQueue},
});

constexpr auto kTotals = std::to_array<Named<Total>>({
    {"sum", Total::kSum},
    {"max", Total::kMax},
    {"min", Total::kMin},
    {"count", Total::kCount},
});

constexpr std::size_t kAny = Formula::kMaxLength;
constexpr auto kFunctions = std::to_array<Function>({
    {"min", Op::kMin, 2, kAny, "min(a,b,...)"},
    {"max", Op::kMax, 2, kAny, "max(a,b,...)"},
    {"clamp", Op::kMin, 3, 3, "clamp(x,low,high)"},
    {"abs", Op::kAbs, 1, 1, "abs(x)"},
    {"sqrt", Op::kSqrt, 1, 1, "sqrt(x)"},
    {"log", Op::kLog, 1, 1, "log(x)"},
    {"log2", Op::kLog2, 1, 1, "log2(x)"},
    {"exp", Op::kExp, 1, 1, "exp(x)"},
    {"floor", Op::kFloor, 1, 1, "floor(x)"},
    {"ceil", Op::kCeil, 1, 1, "ceil(x)"},
    {"if", Op::kIf, 3, 3, "if(condition,then,else)"},
    {"in", Op::kMatch, 2, kAny, "in(x,a,b,...)"},
    {"default", Op::kDefault, 2, 2, "default(x,fallback)"},
});

template <class T, std::size_t kSize>
std::optional<T> look_up(const std::array<Named<T>, kSize>& words, std::string_view name) {
  for (const auto& [word, meaning] : words) {
    if (word == name) return meaning;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Variable> find_variable(std::string_view name) { return look_up(kVariables, name); }

std::optional<Text::Kind> find_text_variable(std::string_view name) {
  return look_up(kTextVariables, name);
}

std::optional<std::pair<Group, Total>> find_group_total(std::string_view name) {
  const auto underscore = name.find('_');
  if (underscore == std::string_view::npos) return std::nullopt;
  const auto group = look_up(kGroups, name.substr(0, underscore));
  const auto total = look_up(kTotals, name.substr(underscore + 1));
  if (!group || !total) return std::nullopt;
  return std::pair(*group, *total);
}

const Function* find_function(std::string_view name) {
  const auto* found = std::find_if(kFunctions.begin(), kFunctions.end(),
                                   [&](const Function& each) { return each.name == name; });
  return found == kFunctions.end() ? nullptr : found;
}

bool needs_arguments(std::string_view name) {
  return find_function(name) != nullptr || find_group_total(name) || name == "tres" ||
         name == "user_rank";
}

const std::vector<std::string>& formula_words() {
  static const std::vector<std::string> kWords = [] {
    std::vector<std::string> words{"gpus", "tres", "user_rank", "inf"};
    for (const auto& each : kVariables) words.emplace_back(each.first);
    for (const auto& each : kTextVariables) words.emplace_back(each.first);
    for (const Function& each : kFunctions) words.emplace_back(each.name);
    for (const auto& group : kGroups) {
      for (const auto& total : kTotals) {
        words.push_back(std::string(group.first) + "_" + std::string(total.first));
      }
    }
    return words;
  }();
  return kWords;
}

}  // namespace priority
