// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "priority/needs.h"
#include "priority/settings.h"

// What a formula can read. All that is here is made from the rows of variables.inc.
namespace priority {

/// How a variable is written.
enum class Spelling : std::uint8_t {
  kWord,        ///< `wait`
  kOfLedger,    ///< `level_fs`, or for a named ledger `level_fs(gpu)`
  kOfPeriod,    ///< the same, or for the period before `raw_usage(month,-1)`
  kOfNamed,     ///< `grant_left(cpu)`, which must name a ledger
  kCall,        ///< `user_rank()`
  kOfTres,      ///< `tres('gres/gpu')`
  kOfText,      ///< `under('physics')`
  kOfTwoTexts,  ///< `has(account.owns,partition)`
  kColumn,      ///< `account.budget`; the name is the table's
  kSyntax,      ///< it has no one name: the parser makes it of a comparison, say
};

/// Which jobs get the same value.
enum class Scope : std::uint8_t {
  kJob,          ///< none need; nor need the rows of one job
  kQueue,        ///< none need, and other jobs count too
  kOwner,        ///< those of one association; a job that has none is known by its names
  kAssociation,  ///< those of one association; it is missing for a job that has none
  kCluster,      ///< all
};

/// How to show a value.
enum class Unit : std::uint8_t {
  kNumber,
  kSeconds,
  kUsed,    ///< a rate times seconds, which people read in hours
  kMoment,  ///< Unix time
  kCell,    ///< from a table: a number or a date
};

struct VariableRow {
  std::string_view name;
  Spelling spelling;
  Scope scope;
  Unit unit;
  Needs needs;
};

/// A variable that is a number.
enum class Variable : std::uint8_t {
#define NUMBER(enumerator, ...) enumerator,
#define TEXT(...)
#include "priority/variables.inc"
#undef NUMBER
#undef TEXT
};

/// A variable that is text.
enum class TextVariable : std::uint8_t {
#define NUMBER(...)
#define TEXT(enumerator, ...) enumerator,
#include "priority/variables.inc"
#undef NUMBER
#undef TEXT
};

/// By Variable.
inline constexpr auto kVariableRows = [] {
  using enum Need;
  return std::to_array<VariableRow>({
#define NUMBER(enumerator, name, spelling, scope, unit, needs, expression) \
  {name, Spelling::spelling, Scope::scope, Unit::unit, needs},
#define TEXT(...)
#include "priority/variables.inc"
#undef NUMBER
#undef TEXT
  });
}();

/// By TextVariable.
inline constexpr auto kTextRows = [] {
  using enum Need;
  return std::to_array<VariableRow>({
#define NUMBER(...)
#define TEXT(enumerator, name, spelling, scope, needs, expression) \
  {name, Spelling::spelling, Scope::scope, Unit::kNumber, needs},
#include "priority/variables.inc"
#undef NUMBER
#undef TEXT
  });
}();

constexpr const VariableRow& describe(Variable variable) {
  return kVariableRows[static_cast<std::size_t>(variable)];
}
constexpr const VariableRow& describe(TextVariable variable) {
  return kTextRows[static_cast<std::size_t>(variable)];
}

constexpr bool varies_by_job(Scope scope) { return scope == Scope::kJob || scope == Scope::kQueue; }
constexpr bool varies_by_job(Variable variable) { return varies_by_job(describe(variable).scope); }

/// What each Column is when it has no formula.
inline constexpr std::array<Variable, kColumns> kDefaultFactors{
    Variable::kAgeFactor,     Variable::kAssocFactor,     Variable::kFairshareFactor,
    Variable::kJobSizeFactor, Variable::kPartitionFactor, Variable::kQosFactor,
    Variable::kSiteFactor};

}  // namespace priority
