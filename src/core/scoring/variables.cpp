// SPDX-License-Identifier: GPL-2.0-or-later
// Works out the rows of variables.inc.
#include <array>
#include <cmath>

#include "core/formula/stack_limit.h"
#include "core/scoring/dispatch.h"
#include "core/scoring/reader.h"
#include "priority/text.h"

namespace priority {

inline double Snapshot::Reader::number(Variable variable) const {
  switch (variable) {
#define NUMBER(enumerator, name, spelling, scope, unit, needs, expression)      \
  case Variable::enumerator:                                                    \
    if (Scope::scope == Scope::kAssociation && at == kNoIndex) return kMissing; \
    return static_cast<double>(expression);
#define TEXT(...)
#include "priority/variables.inc"
#undef NUMBER
#undef TEXT
  }
  return kMissing;
}

std::string_view Snapshot::Reader::text_of(const Text& text) const {
  switch (text.kind) {
#define NUMBER(...)
#define TEXT(enumerator, name, spelling, scope, needs, expression) \
  case TextVariable::enumerator:                                   \
    return expression;
#include "priority/variables.inc"
#undef NUMBER
#undef TEXT
  }
  return {};
}

double Snapshot::Reader::billing() const {
  if (row.partition == nullptr) return subject.tres(kCpu);
  const Policy& policy = snapshot.policy();
  return priority::billing(job.tres, row.partition->billing_weights, policy.tres(),
                           policy.settings().flags);
}

[[gnu::noinline]] double Snapshot::Reader::sides_are_equal() const {
  return equals_ignoring_case(text_of(input.sides[0]), text_of(input.sides[1])) ? 1 : 0;
}

double Snapshot::Reader::account_cell() const {
  const std::vector<double>& by_position = snapshot.account_columns_[input.slot];
  const auto& table = snapshot.context_.tables.accounts;
  if (job.account.empty() || !table) return at != kNoIndex ? by_position[at] : kMissing;
  const double value = table->value(job.account, input.name);
  return std::isnan(value) ? by_position[0] : value;
}

double Snapshot::Reader::user_cell() const {
  const auto& table = snapshot.context_.tables.users;
  if (!job.user.empty() && table) return table->value(job.user, input.name);
  return at != kNoIndex ? snapshot.user_columns_[input.slot][at] : kMissing;
}

double Snapshot::read(const Input& input, const ScoredRow& subject) const {
  return Reader{*this, input, subject}.number(input.variable);
}

// Kept apart, or the code that a submission runs would be spread over many pages.
[[gnu::noinline]] double Snapshot::evaluate(const Formula& formula,
                                            const ScoredRow& subject) const {
  std::array<double, kMaxInputs> values;  // NOLINT: filling it would cost more than the formula
  const auto& inputs = formula.inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) values[i] = read(inputs[i], subject);
  return formula.evaluate({values.data(), inputs.size()});
}

[[gnu::flatten]] void Snapshot::read(const Input& input, std::span<const ScoredRow> subjects,
                                     std::span<double> values) const {
  const auto read_all = [&](Variable variable) {
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      values[i] = Reader{*this, input, subjects[i]}.number(variable);
    }
  };
  // Each of the commonest gets a loop of its own.
  using enum Variable;
  dispatch<kWait, kCpus, kNodes, kMemGb, kTres, kTimeLimit, kGroupTotal>(input.variable, read_all);
}

double Snapshot::read_total(const Input& input, const ScoredRow& subject) const {
  const bool counted = subject.entry != kNoIndex;
  if (counted && input.group != Group::kPartition)
    return queue_.own_total(subject.entry, input.slot);
  double own = kMissing;
  if (!counted) own = input.argument ? evaluate(*input.argument, subject) : 1;
  return queue_.total(input.slot, group_of(input.group, subject), own);
}

}  // namespace priority
