// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/ledger_view.h"

#include <algorithm>
#include <tuple>

#include "io/format.h"
#include "priority/calendar.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

auto recording_of(const LedgerRule& rule, const Policy& policy) {
  std::string charge = rule.charge.text();
  for (const std::uint32_t let : rule.charge.lets()) {
    charge += "\n" + policy.parameters().lets[let].formula.text();
  }
  std::erase(charge, ' ');
  return std::tuple(lower(charge), rule.half_life.value_or(policy.settings().half_life),
                    rule.window, rule.reset, rule.per_partition);
}

}  // namespace

std::shared_ptr<const Policy> policy_of_ledger(const LedgerRule& rule, const Policy& policy) {
  Settings settings;
  settings.flags = policy.settings().flags;
  settings.dampening = policy.settings().dampening;
  settings.half_life = rule.half_life.value_or(policy.settings().half_life);
  settings.reset_period = rule.reset;
  if (rule.window > 0) settings.parameters = "usage_window=" + format_duration(rule.window);
  return Policy::compile(settings, policy.tres()).value();
}

std::optional<std::string> ledger_change(const Policy& running, const Policy& wanted) {
  const auto& rules = wanted.parameters().ledgers;
  const auto& old = running.parameters().ledgers;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const auto same = [&](const LedgerRule& each) {
      return each.name == rules[i].name &&
             recording_of(each, running) == recording_of(rules[i], wanted);
    };
    if (wanted.needs_of_ledger(i).any(Need::kUsage) && std::none_of(old.begin(), old.end(), same)) {
      return "definition of the ledger " + quote(rules[i].name);
    }
  }
  return std::nullopt;
}

Result<LedgerView> LedgerView::of(const Setup& setup, const std::string& name) {
  const auto refusal = [&](const std::string& what) {
    return failure(what + " cannot be shown here, for want of " +
                   join(setup.caveats(false).unseen, "; "));
  };
  if (setup.no_formulas) return refusal("the ledgers");
  const auto& rules = setup.policy().parameters().ledgers;
  std::vector<std::string> names;
  names.reserve(rules.size());
  for (const LedgerRule& rule : rules) names.push_back(rule.name);
  LedgerView view;
  view.name_ = lower(name);
  view.index_ =
      static_cast<std::size_t>(std::find(names.begin(), names.end(), view.name_) - names.begin());
  if (view.index_ == names.size()) {
    const std::string near = suggestion(name, names);
    return failure("the policy has no ledger " + quote(name) +
                   (near.empty() && !names.empty() ? "; it has " + join(names) : near));
  }
  const LedgerRule& rule = rules[view.index_];
  if (rule.needs().any(setup.unseen)) return refusal("the ledger " + quote(view.name_));
  const Books* kept = setup.saved_books();
  if (kept == nullptr || kept->ledger(view.name_) == nullptr) {
    return failure("the ledger " + quote(view.name_) +
                   " has counted nothing yet, since it has not been in force");
  }

  view.context_ = {policy_of_ledger(rule, setup.policy()), setup.context.cluster,
                   std::make_shared<Tree>(tree_of_ledger(rule, setup.tree(), setup.context.tables,
                                                         setup.usage.grants_of(view.index_))),
                   setup.context.tables};
  if (!rule.per_partition) view.partitions_.emplace_back();
  for (const Partition& partition : setup.context.cluster->partitions) {
    if (rule.per_partition) view.partitions_.push_back(partition.name);
  }
  return view;
}

Snapshot LedgerView::snapshot(const Usage& usage, const std::string& partition, Time now) const {
  const LedgerUsage& parts = usage.named.at(index_);
  const auto own = parts.find(partition);
  return {context_, {(own != parts.end() ? own->second : parts.at("")).raw, {}, {}}, now};
}

}  // namespace priority::inline analysis
