// SPDX-License-Identifier: GPL-2.0-or-later
// Works out the rows of variables.inc.
#include <array>
#include <cmath>

#include "core/formula/stack_limit.h"
#include "core/scoring/cells.h"
#include "core/scoring/dispatch.h"
#include "core/scoring/reader.h"
#include "priority/text.h"

namespace priority {

template <class Cell>
[[gnu::noinline]] Cell Snapshot::Reader::account_cell(const std::string& column,
                                                      std::uint32_t slot) const {
  const std::vector<Cell>& by_position = std::get<Cells<Cell>>(snapshot.cells_).accounts[slot];
  if (job.account.empty()) return at != kNoIndex ? by_position[at] : empty_cell<Cell>();
  const auto cell = cell_of<Cell>(snapshot.context_.tables.accounts.get(), job.account, column);
  return is_empty_cell(cell) ? by_position[0] : cell;
}

template <class Cell>
[[gnu::noinline]] Cell Snapshot::Reader::user_cell(const std::string& column,
                                                   std::uint32_t slot) const {
  if (job.user.empty() && at != kNoIndex) {
    return std::get<Cells<Cell>>(snapshot.cells_).users[slot][at];
  }
  return cell_of<Cell>(snapshot.context_.tables.users.get(), job.user, column);
}

template <class Cell>
[[gnu::noinline]] Cell Snapshot::Reader::partition_cell(const std::string& column) const {
  return cell_of<Cell>(snapshot.context_.tables.partitions.get(), name_of(row.partition), column);
}

template <class Cell>
[[gnu::noinline]] Cell Snapshot::Reader::qos_cell(const std::string& column) const {
  return cell_of<Cell>(snapshot.context_.tables.qos.get(), name_of(row.qos), column);
}

inline double Snapshot::Reader::number(Variable variable) {
  switch (variable) {
#define NUMBER(enumerator, name, spelling, scope, unit, needs, expression)       \
  case Variable::enumerator:                                                     \
    if (Scope::scope == Scope::kAssociation && !find_balance()) return kMissing; \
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
  if (subject.rate != nullptr) return subject.rate->billing;
  if (row.partition == nullptr) return subject.tres(kCpu);
  const Policy& policy = snapshot.policy();
  return priority::billing(job.tres, row.partition->billing_weights, policy.tres(),
                           policy.settings().flags);
}

[[gnu::noinline]] const Snapshot::Balance* Snapshot::Reader::named_balance() const {
  const auto& parts = snapshot.named_[input.ledger.index].by_partition;
  auto found =
      parts.size() > 1 && row.partition != nullptr ? parts.find(row.partition->name) : parts.end();
  if (found == parts.end()) found = parts.size() == 1 ? parts.begin() : parts.find("");
  return found != parts.end() ? &found->second : nullptr;
}

const Tree::Node& Snapshot::Reader::node(std::uint32_t of) const {
  if (input.ledger.index == kNoIndex) return tree().node(of);
  const auto& nodes = snapshot.named_[input.ledger.index].nodes;
  return nodes.empty() ? tree().node(of) : nodes[of];
}

// An account at Fairshare=parent has the standing of the one that its members compete under.
double Snapshot::Reader::account_level_fs() const {
  const std::uint32_t of = node(account()).use_parent ? node(account()).share_parent : account();
  return of == 0 ? 1 : under(Algorithm::kFairTree).level_fs[of];
}

template <class Test>
double Snapshot::Reader::test_sides(const Test& test) const {
  std::array<std::string_view, 2> texts;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    texts[i] = text_of(input.sides[i]);
    const bool is_cell = describe(input.sides[i].kind).spelling == Spelling::kColumn;
    if (is_cell && is_empty_cell(texts[i])) return kMissing;
  }
  return test(texts[0], texts[1]) ? 1 : 0;
}

[[gnu::noinline]] double Snapshot::Reader::sides_are_equal() const {
  return test_sides(equals_ignoring_case);
}

[[gnu::noinline]] double Snapshot::Reader::account_is_under() const {
  return test_sides([&](std::string_view name, std::string_view) {
    if (name.empty()) return false;
    if (equals_ignoring_case(name, account_name())) return true;
    // With no association, all that is known to be above it is the root.
    for (auto above = at != kNoIndex ? account() : 0; above != kNoIndex;
         above = tree().node(above).parent) {
      if (equals_ignoring_case(name, tree()[above].account)) return true;
    }
    return false;
  });
}

[[gnu::noinline]] double Snapshot::Reader::list_has() const {
  return test_sides([](std::string_view list, std::string_view sought) {
    while (!list.empty() && !sought.empty()) {
      const std::size_t end = std::min(list.find_first_of(" ,;\t\r\n"), list.size());
      if (equals_ignoring_case(list.substr(0, end), sought)) return true;
      list.remove_prefix(std::min(end + 1, list.size()));
    }
    return false;
  });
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
  using enum Variable;
  if (input.variable == kFairTree) return read_fair_tree(input, subjects, values);
  // Each of the commonest gets a loop of its own.
  dispatch<kWait, kCpus, kNodes, kMemGb, kTres, kTimeLimit, kGroupTotal>(input.variable, read_all);
}

// A ledger's factors seldom stay in the cache, so all are asked for before any is read.
void Snapshot::read_fair_tree(const Input& input, std::span<const ScoredRow> subjects,
                              std::span<double> values) const {
  std::vector<const double*> places(subjects.size(), &kMissing);
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    Reader reader{*this, input, subjects[i]};
    if (reader.find_balance()) places[i] = &reader.under(Algorithm::kFairTree).factor[reader.at];
    __builtin_prefetch(places[i]);
  }
  std::ranges::transform(places, values.begin(), [](const double* each) { return *each; });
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
