// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/grants/balance_list.h"

#include <algorithm>
#include <set>

#include "analysis/setup/plugin_data.h"
#include "analysis/usage/receipt_list.h"
#include "io/conf/load_policy.h"
#include "io/format.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

constexpr double kSecondsInMinute = 60;

// Whether the policy keeps grants, as far as can be told here.
bool keeps_grants(const LiveView& view) {
  if (view.conf.settings.parameters.empty() && !view.plugin.status) return false;
  const auto& status = view.plugin.status;
  const auto parameters =
      Parameters::read(status ? status->in_force : with_local_policy_file(view));
  return !parameters || std::ranges::any_of(parameters->ledgers, [](const LedgerRule& each) {
    return !each.grants.empty();
  });
}

class BalanceLister {
 public:
  BalanceLister(const LiveView& view, const BalanceQuestion& question)
      : view_(view),
        account_(lower(question.account)),
        user_(question.account.empty() && question.user.empty() ? question.caller : question.user) {
    if (!account_.empty()) under_ = accounts_under(account_, view.accounting.associations);
  }

  void add_grants(const GrantBalances& ledger, bool whole) {
    std::vector<bool> chosen(ledger.all.size());
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      const GrantBalance& each = ledger.all[at];
      chosen[at] = whole || is_asked_for(each.account, each.user);
    }
    // A user needs room with every holder above them. So does an account, but those are shown only
    // if it has no rows of its own.
    const bool has_own = std::ranges::any_of(ledger.all, [&](const GrantBalance& each) {
      return each.account == account_ && each.user.empty();
    });
    for (const GrantPayer& payer : ledger.payers()) {
      const bool draws = user_.empty()
                             ? !has_own && payer.user.empty() && lower(payer.account) == account_
                             : is_asked_for(lower(payer.account), payer.user);
      for (const std::uint32_t at : payer.balances) chosen[at] = chosen[at] || draws;
    }
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      if (chosen[at]) listed.push_back({ledger.ledger, ledger.all[at], ledger.today});
    }
  }

  // The holder above the account that has less left than the account's own rows, if there is one.
  [[nodiscard]] const GrantBalance* tighter_above(const GrantBalances& ledger) const {
    for (const GrantPayer& payer : ledger.payers()) {
      if (!payer.user.empty() || lower(payer.account) != account_) continue;
      const GrantBalance* least = ledger.tightest(payer.id);
      const auto is_listed = [&](const ListedBalance& each) {
        return each.ledger == ledger.ledger && each.balance.account == least->account;
      };
      if (least != nullptr && std::ranges::none_of(listed, is_listed)) return least;
    }
    return nullptr;
  }

  void add_budgets() {
    std::set<std::uint32_t> chosen;  // positions
    std::set<std::uint32_t> qos_ids;
    for (std::uint32_t at = 0; at < view_.associations.size(); ++at) {
      const LiveAssociation& each = view_.associations[at];
      if (!is_asked_for(lower(each.association.account), each.association.user)) continue;
      qos_ids.insert(each.qos.begin(), each.qos.end());
      // Up to the first that is there already, which has brought those above it.
      for (auto up = at; up < view_.associations.size() && chosen.insert(up).second;) {
        up = view_.position_of(view_.associations[up].association.parent);
      }
    }
    for (const std::uint32_t at : chosen) {
      const LiveAssociation& each = view_.associations[at];
      add_budgets(view_.association_rules[at], each.load,
                  {each.association.account, each.association.user}, "");
    }
    for (std::size_t at = 0; at < view_.qos_loads.size() && !view_.hidden.associations; ++at) {
      const Qos& qos = view_.cluster.qos[at];
      if ((!account_.empty() || !user_.empty()) && !qos_ids.contains(qos.id)) continue;
      add_budgets(view_.qos_rules[at], view_.qos_loads[at].group, {}, qos.name);
    }
  }

  std::vector<ListedBalance> listed;

 private:
  [[nodiscard]] bool is_asked_for(const std::string& account, const std::string& user) const {
    return (account_.empty() || under_.contains("root") || under_.contains(account)) &&
           (user_.empty() || equals_ignoring_case(user, user_));
  }

  void add_budgets(const site::AccountRules& rules, const LimitLoad& load, GrantBalance holder,
                   const std::string& qos) {
    for (site::Limit limit : rules.limits) {
      if (!limit.is_budget() || !limit.counts_tres() || limit.tres >= view_.tres.size()) continue;
      holder.granted = limit.value * kSecondsInMinute;
      holder.used = load.of(limit) * kSecondsInMinute;
      limit.measure = site::Limit::Measure::kRunMinutes;
      holder.reserved = load.of(limit) * kSecondsInMinute;
      holder.start = kFirstDay;
      holder.end = holder.last_day = kLastDay;
      listed.push_back({"", holder, day_of(view_.now), view_.tres[limit.tres], qos});
    }
  }

  const LiveView& view_;
  std::string account_;
  std::string user_;
  std::set<std::string> under_;
};

Result<void> check_names(const LiveView& view, const BalanceQuestion& question,
                         const FoundBalances& found) {
  std::vector<std::string> ledgers;
  for (const auto& each : found.ledgers) ledgers.push_back(each->ledger);
  if (!question.ledger.empty() && std::ranges::count(ledgers, lower(question.ledger)) == 0 &&
      !(found.own_copy && ledgers.empty())) {
    return failure("no ledger " + quote(question.ledger) + " keeps grants" +
                   (ledgers.empty() ? "" : "; there is " + join(ledgers)));
  }
  if (view.hidden.associations || view.associations.empty()) return {};
  for (const auto& [kind, name, field] :
       {std::tuple("account ", question.account, &Association::account),
        std::tuple("user ", question.user, &Association::user)}) {
    std::vector<std::string> known;
    for (const Association& each : view.accounting.associations)
      known.push_back(lower(each.*field));
    if (name.empty() || std::ranges::count(known, lower(name)) > 0) continue;
    return failure("there is no " + std::string(kind) + quote(name) + suggestion(name, known));
  }
  return {};
}

}  // namespace

Result<std::vector<ListedBalance>> list_balances(const LiveView& view,
                                                 const BalanceQuestion& question,
                                                 Caveats& caveats) {
  auto found = find_balances(view);
  if (!found && keeps_grants(view) && view.conf.priority_type != kCustomType) {
    if (!question.ledger.empty())
      return failure("the balances are unknown, since priority/custom is not running");
    caveats.add_unseen("the grants that the policy names, since priority/custom is not running");
  } else if (!found && keeps_grants(view)) {
    return failure("the balances cannot be read here (" + found.error() +
                   "); users see them through the policy's publish_dir");
  }
  if (!found) found = FoundBalances();
  BalanceLister lister(view, question);
  const bool unfiltered = question.account.empty() && question.user.empty();
  for (const auto& each : found->ledgers) {
    if (!question.ledger.empty() && each->ledger != lower(question.ledger)) continue;
    const std::size_t before = lister.listed.size();
    lister.add_grants(*each, found->own_copy && unfiltered);
    if (const GrantBalance* above = lister.tighter_above(*each)) {
      caveats.add_note("its jobs also need room with " + above->account + ", which has only " +
                       format_hours(std::max(above->left(), 0.0) / kSecondsInHour) + " " +
                       each->ledger + " hours left");
    }
    const auto began_earlier = [&](const ListedBalance& one) {
      return one.balance.start < day_of(each->since);
    };
    if (question.caller.empty() && each->since != 0 &&
        std::any_of(lister.listed.begin() + before, lister.listed.end(), began_earlier)) {
      caveats.add_note("the ledger " + each->ledger + " has counted only since " +
                       format_time(each->since) +
                       "; 'spolicy usage rebuild' brings in the jobs before that");
    }
  }
  if (question.ledger.empty()) lister.add_budgets();
  if (lister.listed.empty()) {
    if (const auto known = check_names(view, question, *found); !known)
      return failure(known.error());
  }
  if (view.hidden.associations &&
      (found->ledgers.empty() || (!unfiltered && lister.listed.empty()))) {
    caveats.add_unseen("other people's grants, and the budgets of accounts and QOS (PrivateData)");
  }
  for (const std::string& each :
       view.plugin.status ? view.plugin.status->table_faults : std::vector<std::string>()) {
    caveats.add_alert("a table as it is written is not in force: " + each);
  }
  return std::move(lister.listed);
}

}  // namespace priority::inline analysis
