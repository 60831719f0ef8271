// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/delivery/receipts_past.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "analysis/usage/receipt_list.h"
#include "io/format.h"
#include "io/trace/trace_builder.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

// Numbers the associations from 1, in the order of the tree.
std::vector<Association> renumbered(const Tree& tree) {
  std::vector<Association> all = tree.associations();
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    all[at].id = at + 1;
    if (at > 0) all[at].parent = tree.node(at).parent + 1;
  }
  return all;
}

// A closed project keeps its place under its department, with no shares.
void add_closed_accounts(const DailyUsage::Known& known, SitePast& past) {
  std::vector<Association>& all = past.accounting.associations;
  std::map<std::string, std::uint32_t> ids;
  for (const Association& each : all) {
    if (!each.is_user()) ids[lower(each.account)] = each.id;
  }
  std::map<std::string, std::string> parents;
  for (const auto& [id, each] : known) {
    const auto parent = known.find(each.parent);
    if (!each.is_user() && parent != known.end())
      parents[lower(each.account)] = lower(parent->second.account);
  }
  for (std::string name : past.trace.accounts) {
    std::vector<std::string> closed;
    for (name = lower(name); !ids.contains(name) && parents.contains(name);
         name = parents.extract(name).mapped()) {
      closed.push_back(name);
    }
    std::uint32_t parent = ids.contains(name) ? ids[name] : 1;
    for (auto each = closed.rbegin(); each != closed.rend(); ++each) {
      all.push_back({static_cast<std::uint32_t>(all.size() + 1), parent, *each, "", "", 0});
      parent = ids[*each] = all.back().id;
    }
  }
}

class ReceiptsAsTrace {
 public:
  ReceiptsAsTrace(SitePast& past, const TresNames& tres) : past_(past) { past.trace.tres = tres; }

  // Each stretch of a run is a row, and all rows of a job but the last are marked as interrupted.
  void add(const Receipt& run, double rate, bool refunded, Time charged_from) {
    const RunDetails& details = run.details;
    std::vector<TraceJob>& jobs = past_.trace.jobs;
    TraceJob job;
    job.id = run.job();
    job.tells_tres = true;
    job.submit = details.submit;
    job.eligible = details.eligible;
    job.user = builder_.users.add(details.user);
    job.account = builder_.accounts.add(details.account);
    job.partition = builder_.partitions.add(details.partition);
    job.qos = builder_.qos.add(details.qos);
    std::vector<std::uint64_t> counts(past_.trace.tres.size());
    for (std::size_t i = 0; i < std::min(counts.size(), run.rate.tres.size()); ++i) {
      counts[i] = static_cast<std::uint64_t>(
          std::min<double>(run.rate.tres[i], TraceBuilder::kLargestCount));
    }
    const auto [known, added] = resources_.try_emplace(counts, resources_.size());
    if (added) past_.trace.resources.push_back(std::move(counts));
    job.allocated = job.requested = known->second;

    auto [last, first] = last_row_.try_emplace(run.job_id, 0);
    bool continued = !first && (details.restarts > 0 || run.began() > run.start ||
                                jobs[last->second].ending != TraceJob::Ending::kOther);
    for (const Stretch& each : run.stretches) {
      const Time change = std::clamp(charged_from, each.from, each.to);
      for (const Stretch part : {Stretch{each.from, change}, Stretch{change, each.to}}) {
        if (part.to == part.from) continue;
        if (std::exchange(continued, true)) jobs[last->second].ending = TraceJob::Ending::kResized;
        job.start = part.from - run.lead;
        job.run = static_cast<std::uint32_t>(part.to - part.from);
        job.line = last->second = static_cast<std::uint32_t>(jobs.size());
        jobs.push_back(job);
        if (!past_.ledger.empty())
          past_.payments.push_back({part.to > change ? rate : 0, refunded, run.start});
      }
    }
    if (continued && run.has(Receipt::kInterrupted))
      jobs[last->second].ending = TraceJob::Ending::kRequeued;
  }

  void finish() {
    Trace& trace = past_.trace;
    trace.users = builder_.users.names();
    trace.accounts = builder_.accounts.names();
    trace.partitions = builder_.partitions.names();
    trace.qos = builder_.qos.names();
  }

 private:
  SitePast& past_;
  TraceBuilder builder_{0};
  std::map<std::vector<std::uint64_t>, std::uint32_t> resources_;
  std::unordered_map<std::uint32_t, std::uint32_t> last_row_;  // by job id
};

}  // namespace

Result<SitePast> past_from_receipts(const Setup& setup, UsageState usage,
                                    const DeliveryQuestion& question, const std::string& ledger) {
  const Setup& running = setup.running;
  const Ledger* counted = usage.books.ledger(ledger);
  if (counted == nullptr || (!ledger.empty() && !counted->is_named())) {
    return failure("the plugin keeps no ledger " + quote(ledger));
  }
  SitePast past;
  past.name = "the receipts";
  past.ledger = ledger;
  past.conf = setup.view.conf;
  past.share_source = running.policy().parameters().shares;
  past.user_data = running.context.tables.users;
  const bool database = setup.view.holder_kind() == Holder::kAssociation;
  if (database) past.accounting.associations = renumbered(running.tree());
  const auto& rules = running.policy().parameters().ledgers;
  const auto rule = std::ranges::find(rules, ledger, &LedgerRule::name);
  if (rule != rules.end() && !rule->grants.empty()) {
    if (running.usage.grants_of(rule - rules.begin()) == nullptr) {
      return failure("the balances of the ledger " + quote(ledger) +
                     " cannot be read; see spolicy status");
    }
    past.grants = running.usage.grants[rule - rules.begin()];
  }
  const Time lead = usage.books.lead();
  past.facts.from = std::max(usage.journal.complete_from, usage.journal.dropped_until) - lead;
  past.facts.until = usage.books.controller_time() + 1;

  ReceiptsAsTrace rows(past, usage.books.tres());
  std::size_t unpriced = 0;
  bool paid_otherwise = false;
  const auto damage = for_each_receipt(
      past.conf.state_save_location, usage, {},
      {{}, "", "", question.from, past.grants ? std::nullopt : question.until},
      [&](Receipt run, const UsageEntry* refund, bool) {
        if (!database) run.details.account.clear();  // it is any text that the user typed
        const Price price = run.price_in(ledger).value_or(Price());
        const bool paid = !std::isnan(price.rate) && (!past.grants || price.day != 0);
        if (!ledger.empty() && (!paid || !run.price_in(ledger) || price.from > run.began()))
          ++unpriced;
        paid_otherwise |= refund != nullptr || price.factor != 1 || price.rate != run.rate.billing;
        rows.add(run, paid ? price.rate * price.factor : 0, refund != nullptr,
                 ledger.empty() ? 0 : price.from);
      });
  if (!damage) return failure(damage.error());
  rows.finish();
  if (database) add_closed_accounts(*usage.books.daily().known(), past);
  if (past.trace.jobs.empty()) {
    return failure(
        "there is no receipt from that period; for jobs from before the receipts, give a "
        "trace, or run 'spolicy usage rebuild'");
  }
  past.notes = *damage;
  for (const UsageEvent& gap : usage.books.history().events()) {
    if (gap.kind != UsageEvent::kGap || gap.time - lead < question.from.value_or(0) ||
        (question.until && gap.other - lead >= *question.until)) {
      continue;
    }
    past.notes.push_back(
        "jobs from " + format_time(gap.other - lead) + " to " + format_time(gap.time - lead) +
        " may be missing, since the plugin kept no books; 'spolicy usage rebuild' fetches them");
  }
  if (ledger.empty() && paid_otherwise) {
    past.notes.emplace_back(
        "these are the hours that jobs held, as in sreport, with no UsageFactor, refund or "
        "rebuild; 'spolicy usage receipts' has what they paid");
  }
  if (unpriced > 0) {
    past.notes.push_back("the hours are too low: the ledger " + ledger +
                         " has no price for all or a part of " + count_of(unpriced, "run") +
                         "; 'spolicy usage rebuild' prices them");
  }
  return past;
}

Result<void> keep_account(SitePast& past, const std::string& account) {
  std::vector<Association>& all = past.accounting.associations;
  const std::set<std::string> under = accounts_under(account, all);
  if (under.contains("root")) return {};
  past.account = lower(account);
  Trace& trace = past.trace;
  std::vector<bool> kept;
  for (const std::string& name : trace.accounts) kept.push_back(under.contains(lower(name)));
  for (auto* list : {&trace.jobs, &trace.running}) {
    std::erase_if(*list, [&](const TraceJob& job) { return !kept[job.account]; });
  }
  if (trace.jobs.empty() && trace.running.empty()) {
    return failure("the account " + quote(account) + " has no job there" +
                   suggestion(account, trace.accounts));
  }
  if (all.empty()) return {};
  // The tree puts an association whose parent is gone under the root.
  std::erase_if(all, [&](const Association& each) {
    return each.parent != kNoParent && !under.contains(lower(each.account));
  });
  all = renumbered(Tree(all));
  return {};
}

}  // namespace priority::inline analysis
