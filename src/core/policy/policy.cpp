// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/policy.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "priority/text.h"

namespace priority {
namespace {

template <class T, class Same>
std::uint32_t slot_of(std::vector<T>& list, const T& item, Same same) {
  const auto at = std::find_if(list.begin(), list.end(), same) - list.begin();
  if (static_cast<std::size_t>(at) == list.size()) list.push_back(item);
  return static_cast<std::uint32_t>(at);
}

template <class T>
std::uint32_t slot_of(std::vector<T>& list, const T& item) {
  return slot_of(list, item, [&](const T& each) { return each == item; });
}

std::size_t table_of(Needs needs) {
  return static_cast<std::size_t>(
      std::find_if(kTableKinds.begin(), kTableKinds.end(),
                   [&](const TableKind& kind) { return needs.any(kind.need); }) -
      kTableKinds.begin());
}

}  // namespace

// Tells each input where its value is to be found, and notes what the policy reads.
class Policy::Binder {
 public:
  explicit Binder(Policy& policy) : policy_(policy), parameters_(policy.parameters_) {}

  std::optional<Problem> bind_all() && {
    policy_.needs_of_ledgers_.resize(parameters_.ledgers.size());
    for (Let& let : parameters_.lets) {
      bind(let.name, let.formula);
      policy_.needs_ |= let.formula.needs();
    }
    for (std::size_t column = 0; column < kColumns; ++column) {
      auto& formula = parameters_.formulas[column];
      if (!formula) continue;
      bind(kColumnNames[column], *formula);
      policy_.formulas_[column] = &*formula;
      policy_.needs_ |= formula->needs();
    }
    for (LedgerRule& rule : parameters_.ledgers) {
      for (Formula& column : rule.shares_columns) bind("shares", column);
      bind("charge", rule.charge);
      check_charge(rule);
      policy_.needs_of_charges_ |= rule.charge.needs();
    }
    for (SiteRule& rule : parameters_.rules) {
      bind("when", rule.when);
      check_stop(rule);
      policy_.needs_ |= rule.when.needs();
    }
    if (policy_.reads(Variable::kCost)) policy_.needs_ |= policy_.needs_of_charges_;
    return std::move(problem_);
  }

 private:
  void refuse(const Input& input, const std::string& cause) {
    if (problem_) return;
    const std::string about = std::string(key_) + ": " + printable(input.text);
    problem_ =
        input.place.line != 0
            ? Problem::in_file(parameters_.file, input.place, about + ": " + cause)
            : Problem{"PriorityParameters",
                      about + " at character " + std::to_string(input.position) + ": " + cause};
  }

  void bind(std::string_view key, Formula& formula) {
    key_ = key;
    for (Input& input : formula.inputs()) bind(input);
  }

  void bind(Input& input) {
    policy_.reads_.set(static_cast<std::size_t>(input.variable));
    const VariableRow& row = describe(input.variable);
    if (input.ledger.index != kNoIndex) policy_.needs_of_ledgers_[input.ledger.index] |= row.needs;
    if (row.spelling == Spelling::kOfTres) bind_tres(input);
    if (row.spelling == Spelling::kColumn) input.slot = column(input, row.needs, input.name, false);
    for (Text& side : input.sides) {
      const VariableRow& text = describe(side.kind);
      if (text.spelling == Spelling::kColumn)
        side.slot = column(input, text.needs, side.literal, true);
    }
    if (input.variable == Variable::kGroupTotal) {
      const std::size_t known = policy_.totals_.size();
      input.slot = slot_of(policy_.totals_, input,
                           [&](const Input& each) { return each.text == input.text; });
      // All uses of one total share its argument.
      if (input.slot == known && input.argument) bind(key_, *input.argument);
    }
  }

  void bind_tres(Input& input) {
    const auto at = require_tres(policy_.tres_, input.name);
    if (!at) return refuse(input, at.error());
    input.slot = input.variable == Variable::kTres ? static_cast<std::uint32_t>(*at)
                                                   : slot_of(policy_.fair_tree_tres_, *at);
  }

  std::uint32_t column(const Input& input, Needs needs, const std::string& name, bool as_text) {
    const TableKind& table = kTableKinds[table_of(needs)];
    Columns& columns = policy_.columns_[table_of(needs)];
    const auto& others = as_text ? columns.numbers : columns.texts;
    if ((parameters_.*table.path).empty()) {
      refuse(input, "no table is named by " + std::string(table.key) + "=");
    } else if (std::find(others.begin(), others.end(), name) != others.end()) {
      refuse(input, "the column " + quote(name) + " is used both as text and as a number");
    }
    return slot_of(as_text ? columns.texts : columns.numbers, name);
  }

  void check_charge(const LedgerRule& rule) {
    using enum Need;
    for (const Input& input : rule.charge.inputs()) {
      if (!input.needs().any(kWait | kQueue | kRunning | kShares | kUsage | kLedger | kGrants |
                             kGrowth))
        continue;
      refuse(input, "the ledger " + quote(rule.name) +
                        " prices a run once, so it cannot read waits, usage, shares or other jobs");
    }
  }

  // The totals are as old as the last recalculation, so a burst of jobs would get past them.
  void check_stop(const SiteRule& rule) {
    for (const Input& input : rule.when.inputs()) {
      if (!rule.stops || !input.needs().any(Need::kQueue)) continue;
      refuse(input, "the rule " + quote(rule.name) + " stops jobs, so it cannot read waiting jobs");
    }
  }

  Policy& policy_;
  Parameters& parameters_;
  std::string_view key_;
  std::optional<Problem> problem_;
};

tl::expected<std::shared_ptr<const Policy>, std::vector<Problem>> Policy::compile(Settings settings,
                                                                                  TresNames tres) {
  std::shared_ptr<Policy> policy(new Policy);
  policy->settings_ = std::move(settings);
  policy->tres_ = std::move(tres);
  std::vector<Problem> problems;

  if (auto parsed = Parameters::read(policy->settings_); !parsed) {
    problems.push_back(std::move(parsed.error()));
  } else {
    policy->parameters_ = std::move(*parsed);
    if (auto problem = Binder(*policy).bind_all()) problems.push_back(std::move(*problem));
  }
  if (const auto weights = parse_tres_weights(policy->settings_.tres_weights, policy->tres_)) {
    for (std::size_t i = 0; i < weights->size(); ++i) {
      // Bounded, so that columns of opposite sign cannot add up to NaN.
      constexpr double kLargest = 1e30;
      const double weight = std::clamp((*weights)[i], -kLargest, kLargest);
      if (weight != 0) policy->tres_weights_.push_back({i, weight});
    }
  } else {
    problems.push_back({"PriorityWeightTRES", weights.error()});
  }
  Needs of_any_ledger = policy->needs();
  for (const Needs needs : policy->needs_of_ledgers_) of_any_ledger |= needs;
  const bool dampened = policy->algorithm() != Algorithm::kFairTree ||
                        of_any_ledger.any(Need::kClassic | Need::kDepthOblivious);
  if (dampened && policy->settings_.dampening == 0) {
    problems.push_back({"FairShareDampeningFactor", "must be at least 1: usage is divided by it"});
  }
  if (!problems.empty()) return tl::make_unexpected(std::move(problems));
  return policy;
}

Algorithm Policy::algorithm() const {
  if (settings_.flags.depth_oblivious) return Algorithm::kDepthOblivious;
  return settings_.flags.no_fair_tree ? Algorithm::kClassic : Algorithm::kFairTree;
}

Time Policy::calc_period() const {
  return std::max<Time>(
      1, parameters_.calc_period != 0 ? parameters_.calc_period : settings_.calc_period);
}

const Policy::Columns& Policy::columns(Need table) const { return columns_.at(table_of(table)); }

}  // namespace priority
