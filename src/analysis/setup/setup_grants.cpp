// SPDX-License-Identifier: GPL-2.0-or-later
// The balances of grants: the plugin's own, or those that another policy or table would give.
#include <algorithm>

#include "analysis/setup/setup_parts.h"
#include "priority/grant_keeper.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

// With no slurmdbd the plugin knows only the users who have had a job, and a quote may be a first.
std::shared_ptr<const GrantBalances> with_quoting_user(const LiveView& view,
                                                       std::shared_ptr<const GrantBalances> saved) {
  if (view.conf.has_database() || view.jobs.empty() || !view.jobs.back().quoted) return saved;
  const LiveJob& job = view.jobs.back();
  GrantPayer payer{job.job.association, "", job.user};
  for (std::uint32_t at = 0; at < saved->all.size(); ++at) {
    const GrantBalance& each = saved->all[at];
    const bool of_all = each.account.empty() || each.account == "root";
    if (of_all && (each.user.empty() || equals_ignoring_case(each.user, job.user)))
      payer.balances.push_back(at);
  }
  auto more = std::make_shared<GrantBalances>(*saved);
  more->add(std::move(payer));
  return more;
}

}  // namespace

Receipt priced_so_far(const LiveView& view, const LiveJob& job, Pricer& pricer) {
  const PastJob so_far = run_so_far(view, job);
  Receipt receipt{so_far.job_id, so_far.start};
  receipt.details = so_far.details;
  receipt.rate = {{view.holder_kind(), job.job.association},
                  0,
                  0,
                  1,
                  job.billing,
                  std::vector<double>(job.job.tres.begin(), job.job.tres.end())};
  if (const std::uint32_t qos = job.rows > 0 ? view.rows[job.first_row].qos : kNoIndex;
      qos != kNoIndex) {
    receipt.rate.qos = view.cluster.qos[qos].id;
    receipt.rate.usage_factor = view.cluster.qos[qos].usage_factor;
  }
  for (const LedgerRule& rule : pricer.rules())
    receipt.prices.push_back(pricer.price(rule, receipt));
  return receipt;
}

void find_grants(Setup& setup) {
  const LiveView& view = setup.view;
  const Result<FoundBalances>& balances = setup.cluster.balances;
  setup.usage.grants.clear();
  const auto& rules = setup.policy().parameters().ledgers;
  const auto& in_force = setup.running.policy().parameters().ledgers;
  const bool same_past = !setup.rebuilt && !setup.other_tree;
  Context own = setup.context;  // with the tables whose balances must be worked out here
  for (std::size_t i = 0; i < rules.size() && balances && same_past; ++i) {
    const auto same = std::ranges::find(in_force, rules[i].name, &LedgerRule::name);
    const auto saved = std::ranges::find(balances->ledgers, rules[i].name, &GrantBalances::ledger);
    if (same == in_force.end() || same->grants != rules[i].grants ||
        saved == balances->ledgers.end())
      continue;
    use_balances(i, with_quoting_user(view, *saved), setup.tree(), setup.usage);
    own.tables.grants.erase(rules[i].name);
  }
  if (own.tables.grants.empty() || !setup.has_daily_usage()) return;

  const Books none;
  const Books& books = setup.saved_books() != nullptr ? *setup.saved_books() : none;
  const Time charged_until = books.time() != 0 ? books.controller_time() : view.now;
  Pricer pricer(own, books);
  DailyUsage committed;
  for (const LiveJob& job : view.jobs) {
    if (job.state != LiveJob::State::kRunning) continue;
    commit_run(priced_so_far(view, job, pricer),
               static_cast<double>(job.end - std::max(job.start, charged_until)), committed);
  }
  GrantKeeper().add_balances(own, books, view.holder_kind(), day_of(view.now), committed,
                             setup.usage);
}

}  // namespace priority::inline analysis
