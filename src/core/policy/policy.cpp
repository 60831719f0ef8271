// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/policy.h"

#include <algorithm>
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

}  // namespace

tl::expected<std::shared_ptr<const Policy>, std::vector<Problem>> Policy::compile(Settings settings,
                                                                                  TresNames tres) {
  std::shared_ptr<Policy> policy(new Policy);
  policy->settings_ = std::move(settings);
  policy->tres_ = std::move(tres);
  std::vector<Problem> problems;

  if (const auto bound = policy->bind_parameters(); !bound) {
    problems.push_back({"PriorityParameters", bound.error()});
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
  const bool dampened = policy->algorithm() != Algorithm::kFairTree ||
                        policy->needs().any(Need::kClassic | Need::kDepthOblivious);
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

Result<void> Policy::bind_parameters() {
  auto parsed = Parameters::parse(settings_.parameters);
  if (!parsed) return failure(parsed.error());
  parameters_ = std::move(*parsed);
  for (std::size_t column = 0; column < kColumns; ++column) {
    auto& formula = parameters_.formulas[column];
    if (!formula) continue;
    formulas_[column] = &*formula;
    if (const auto bound = bind(*formula); !bound) {
      return failure(std::string(kColumnNames[column]) + ": " + bound.error());
    }
  }
  return {};
}

Result<void> Policy::bind(Formula& formula) {
  needs_ |= formula.needs();
  for (Input& input : formula.inputs()) {
    reads_.set(static_cast<std::size_t>(input.variable));
    const auto fault = [&](const std::string& cause) {
      return failure(printable(input.text) + " at character " + std::to_string(input.position) +
                     ": " + cause);
    };
    if (input.variable == Variable::kTres || input.variable == Variable::kFairTreeOfTres) {
      const auto at = require_tres(tres_, input.name);
      if (!at) return fault(at.error());
      input.slot = input.variable == Variable::kTres ? static_cast<std::uint32_t>(*at)
                                                     : slot_of(ledgers_, *at);
    } else if (input.variable == Variable::kAccountColumn) {
      if (parameters_.account_data.empty()) return fault("no table is named by account_data=");
      input.slot = slot_of(account_columns_, input.name);
    } else if (input.variable == Variable::kUserColumn) {
      if (parameters_.user_data.empty()) return fault("no table is named by user_data=");
      input.slot = slot_of(user_columns_, input.name);
    } else if (input.variable == Variable::kGroupTotal) {
      if (input.argument) {
        if (auto bound = bind(*input.argument); !bound) return bound;
      }
      input.slot =
          slot_of(totals_, input, [&](const Input& each) { return each.text == input.text; });
      if (totals_.size() > kMaxTotals) {
        return fault("a policy may have at most " + std::to_string(kMaxTotals) +
                     " different totals over the queue");
      }
    }
  }
  return {};
}

}  // namespace priority
