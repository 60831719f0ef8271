// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/formula/names.h"

#include <algorithm>
#include <array>

namespace priority {
namespace {

using Op = Formula::Op;
template <class T>
using Named = std::pair<std::string_view, T>;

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
    {"mod", Op::kModulo, 2, 2, "mod(a,b)"},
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

template <class Enum, std::size_t kSize>
std::optional<Enum> find_row(const std::array<VariableRow, kSize>& rows, std::string_view name,
                             Spelling spelling) {
  for (std::size_t at = 0; at < kSize; ++at) {
    if (rows[at].name == name && rows[at].spelling == spelling) return static_cast<Enum>(at);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Variable> find_variable(std::string_view name, Spelling spelling) {
  return find_row<Variable>(kVariableRows, name, spelling);
}

std::optional<Variable> find_word(std::string_view name) {
  for (const Spelling spelling : {Spelling::kWord, Spelling::kOfLedger, Spelling::kOfPeriod}) {
    if (const auto found = find_variable(name, spelling)) return found;
  }
  return std::nullopt;
}

std::optional<TextVariable> find_text_variable(std::string_view name, Spelling spelling) {
  return find_row<TextVariable>(kTextRows, name, spelling);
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
  using enum Spelling;
  return find_function(name) != nullptr || find_group_total(name) || find_variable(name, kOfTres) ||
         find_variable(name, kCall) || find_variable(name, kOfText) ||
         find_variable(name, kOfTwoTexts) || find_variable(name, kOfNamed);
}

bool is_reserved(std::string_view name) {
  // The language as it was when policy files came. Never add to this: some site's let may have the
  // name of a newer variable, and must go on working.
  constexpr std::string_view kReserved =
      " abs account account_level_fs account_rank account_raw_usage account_running"
      " account_running_jobs account_shares account_usage age_factor assoc_factor assoc_priority"
      " billing ceil clamp classic cpus day_of_month deadline default depth_oblivious exp fair_tree"
      " fairshare_factor floor gpus has hour if in in_array inf interactive jobsize_factor level_fs"
      " log log2 max mem_gb min mod nodes now partition partition_factor qos qos_factor"
      " qos_priority raw_usage reservation restarts site_factor sqrt time_limit today tres under"
      " usage_factor user user_rank user_running user_running_jobs user_shares user_usage wait"
      " wckey weekday user_sum user_max user_min user_count account_sum account_max account_min"
      " account_count partition_sum partition_max partition_min partition_count queue_sum"
      " queue_max queue_min queue_count ";
  return kReserved.find(" " + std::string(name) + " ") != std::string_view::npos;
}

const std::vector<std::string>& formula_words() {
  static const std::vector<std::string> kWords = [] {
    std::vector<std::string> words{"gpus", "inf"};
    const auto add_names = [&](const auto& rows) {
      for (const VariableRow& row : rows) {
        if (row.spelling != Spelling::kSyntax) words.emplace_back(row.name);
      }
    };
    add_names(kVariableRows);
    add_names(kTextRows);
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
