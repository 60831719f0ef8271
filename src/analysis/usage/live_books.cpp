// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/live_books.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/trace/trace_file.h"
#include "priority/text.h"
#include "site/files/site_folder.h"

namespace priority::inline analysis {

Result<Trace> read_recorded_trace(std::string path, const std::string& cluster) {
  if (site::SiteFolder::is_folder(path)) {
    const auto folder = site::SiteFolder::open(path);
    if (!folder) return failure(folder.error());
    path = folder->trace;
  }
  TraceOptions options;
  options.as_recorded = true;
  options.own_cluster = cluster;
  return open_bytes(path)
      .and_then([&](auto bytes) { return read_trace(std::move(bytes), options); })
      .map_error([&](const std::string& why) { return printable(path) + ": " + why; });
}

Result<UsageBooks> books_of(const Setup& setup, SavedState saved) {
  const Setup& running = setup.running;
  if (!setup.conf.errors.empty()) return failure(setup.conf.errors[0].text());
  if (running.no_formulas || running.policy().settings().parameters != saved.header.parameters) {
    return failure("the policy in force cannot be read, or has just changed; see spolicy status");
  }
  if (auto known = check_prices_are_known(running); !known) return failure(known.error());
  Context context = running.context;
  if (setup.view.holder_kind() == Holder::kUser) {
    context.tree =
        std::make_shared<Tree>(Tree::of_users(saved.header.users, context.tables.users.get()));
  }
  UsageBooks books(std::move(saved.usage), std::move(context), setup.view.holder_kind());
  auto journal = JournalReader::open(setup.view.conf.state_save_location, books.usage);
  if (!journal) return failure(journal.error());
  books.journal = std::move(*journal);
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

}  // namespace priority::inline analysis
