// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/adjust.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/format.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

constexpr double kMostHours = 1e15;

// The ids that an adjustment is about, each with all below it. A debit goes to the first. With no
// slurmdbd, none stands for everyone.
Result<std::vector<std::uint32_t>> whose_usage(const UsageBooks& books, const Adjustment& wanted) {
  const Tree& tree = *books.context.tree;
  const bool database = books.kind == Holder::kAssociation;
  if (database && wanted.account.empty()) return failure("say whose usage, with --account");
  if (!database && wanted.user.empty() &&
      (wanted.hours > 0 || !equals_ignoring_case(wanted.account, "root"))) {
    return failure("with no slurmdbd usage is kept for Unix users; name one with --user");
  }
  std::vector<std::uint32_t> found;
  if (!database && wanted.user.empty()) return found;
  std::vector<std::string> known;
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    const Association& each = tree[at];
    const bool in_account = !database || equals_ignoring_case(each.account, wanted.account);
    if (wanted.user.empty()) {
      if (in_account && !each.is_user()) found.push_back(each.id);
      if (!each.is_user()) known.push_back(each.account);
    } else if (in_account && each.is_user()) {
      known.push_back(each.user);
      if (equals_ignoring_case(each.user, wanted.user))
        found.insert(each.partition.empty() ? found.begin() : found.end(), each.id);
    }
  }
  if (!found.empty()) return found;
  if (wanted.user.empty())
    return failure("there is no account " + quote(wanted.account) +
                   suggestion(wanted.account, known));
  return failure((database ? "the account " + quote(wanted.account) + " has no user "
                           : std::string("no job has been seen of the user ")) +
                 quote(wanted.user) + suggestion(wanted.user, known));
}

// An adjustment moves one ledger, though an admin may expect a job's hours to go from all.
std::vector<std::string> ledgers_left_alone(const UsageBooks& books, const Adjustment& wanted) {
  std::vector<std::string> others;
  if (!wanted.ledger.empty()) others.emplace_back("the main usage");
  for (const LedgerRule& rule : books.context.policy->parameters().ledgers) {
    if (rule.name != wanted.ledger && rule.grants.empty())
      others.push_back("the ledger " + rule.name);
  }
  if (others.empty()) return {};
  return {"this leaves alone " + join(others) + "; --ledger says which one to adjust"};
}

bool follows_debit(const Books& books, const UsageEvent& credit) {
  return std::ranges::any_of(books.history().events(), [&](const UsageEvent& each) {
    return each.kind == UsageEvent::kDebit && each.ledger == credit.ledger &&
           each.ids == credit.ids;
  });
}

}  // namespace

Result<UsageChange> adjust_usage(const UsageBooks& books, const Adjustment& wanted) {
  if (!(std::abs(wanted.hours) <= kMostHours) || wanted.hours == 0) {
    return failure(fmt::format(
        "--hours must be a number other than 0, of at most {:g}; below 0 gives hours back",
        kMostHours));
  }
  if (auto known = books.check_ledger(wanted.ledger); !known) return failure(known.error());
  for (const LedgerRule& rule : books.context.policy->parameters().ledgers) {
    if (rule.name != wanted.ledger || rule.grants.empty()) continue;
    return failure("the ledger " + rule.name +
                   " keeps grants, and its balances follow from runs and "
                   "from its table alone; add or edit a row in " +
                   printable(rule.grants));
  }
  if (!wanted.tres.empty()) {
    if (!wanted.ledger.empty())
      return failure("a named ledger has one counter, so --tres does not go with --ledger");
    if (auto tres = require_tres(books.books().tres(), wanted.tres); !tres)
      return failure(tres.error());
  }
  const auto whose = whose_usage(books, wanted);
  if (!whose) return failure(whose.error());

  UsageChange change{{}, wanted.tres, ledgers_left_alone(books, wanted)};
  UsageEntry& entry = change.request.entry;
  entry.action = "adjust";
  double hours = wanted.hours;
  UsageEvent& event = change.request.correction.adjustment.emplace(
      UsageEvent{hours > 0 ? UsageEvent::kDebit : UsageEvent::kCredit, 0, books.kind, *whose,
                 std::abs(hours) * kSecondsInHour, wanted.ledger, wanted.tres});
  if (hours > 0) {
    event.ids.resize(1);
  } else {
    const double held = usage_to_credit(books.books(), *books.context.tree, event);
    if (held <= 0) return failure("there is no usage there to give back");
    if (follows_debit(books.books(), event)) {
      change.warnings.emplace_back(
          "a credit is taken evenly from jobs and earlier debits, so refunds of those jobs will "
          "give back less; refund them first");
    }
    if (held < event.amount * (1 - 1e-9)) {
      hours = -held / kSecondsInHour;
      change.warnings.push_back("only " + format_number(-hours) +
                                " hours are there to give back, since usage never goes below 0");
    }
  }
  entry.details =
      format_number(hours) + (wanted.tres.empty() ? "" : " " + wanted.tres) + " hours for";
  for (const auto& [what, name] :
       {std::pair(" account ", wanted.account), std::pair(" user ", wanted.user),
        std::pair(" in ledger ", wanted.ledger)}) {
    if (!name.empty()) entry.details += what + name;
  }
  return change;
}

}  // namespace priority::inline analysis
