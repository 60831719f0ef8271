// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/live_books.h"

#include <fmt/format.h>

#include <algorithm>

#include "priority/text.h"

namespace priority {

Result<UsageBooks> books_of(const LiveComparison& cluster, SavedState saved) {
  const Setup& running = cluster.running();
  if (!cluster.wanted().conf.errors.empty()) return failure(cluster.wanted().conf.errors[0].text());
  if (running.no_formulas || running.policy().settings().parameters != saved.header.parameters) {
    return failure("the policy in force cannot be read, or has just changed; see spolicy status");
  }
  if (auto known = check_prices_are_known(running); !known) return failure(known.error());
  const std::vector<UnixUser> users = saved.header.users;
  UsageBooks books(std::move(saved), running.context);
  if (books.kind == Holder::kUser) books.add_users(users);
  return books;
}

std::vector<std::string> budget_hints(const LiveView& view, const Adjustment& adjustment) {
  std::vector<std::string> hints;
  if (!adjustment.ledger.empty()) return hints;
  const auto& all = view.associations;
  auto at = std::ranges::find_if(all, [&](const LiveAssociation& each) {
    return equals_ignoring_case(each.association.account, adjustment.account) &&
           equals_ignoring_case(each.association.user, adjustment.user);
  });
  const std::string moved = adjustment.tres.empty() ? "billing" : adjustment.tres;
  while (at != all.end()) {
    const Association& owner = at->association;
    for (const site::Limit& limit : view.association_rules[at - all.begin()].limits) {
      if (!limit.is_budget() || !limit.counts_tres() || limit.tres >= view.cluster.tres.size())
        continue;
      const std::string& tres = view.cluster.tres[limit.tres];
      if (equals_ignoring_case(tres, moved)) continue;
      hints.push_back(
          fmt::format("the GrpTRESMins budget of {0} counts {1}, which this does not "
                      "move; for that, give --tres {1}",
                      quote(owner.is_user() ? owner.user : owner.account), tres));
    }
    at = std::ranges::find_if(
        all, [&](const LiveAssociation& each) { return each.association.id == owner.parent; });
  }
  return hints;
}

}  // namespace priority
