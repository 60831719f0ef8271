// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/projection.h"

#include <algorithm>

#include "analysis/ledger_view.h"
#include "priority/calendar.h"

namespace priority::inline analysis {

double steady_seconds(const Policy& policy, Time now) {
  const Settings& settings = policy.settings();
  const Time window = policy.parameters().usage_window;
  // With nothing to end it, what has gathered is taken to be a year's.
  Time span = settings.half_life > 0 ? 64 * settings.half_life : 365 * kDay;
  if (window > 0) span = std::min(span, window);
  if (const auto start = period_start(settings.reset_period, now)) {
    span = std::clamp<Time>(now - *start, 1, span);
  }
  return decayed_seconds(static_cast<double>(-span), 0, 0, static_cast<double>(settings.half_life));
}

void add_window_caveat(const Setup& setup, Caveats& caveats) {
  if (!setup.no_history || setup.no_usage) return;
  caveats.add_unseen(
      "when the usage inside the window was made, which is in the state file on the controller; it "
      "is taken as spread evenly");
}

Projection::Projection(const Setup& setup, Pace others, double load, std::string_view user)
    : setup_(&setup),
      kind_(setup.view.holder_kind()),
      has_days_(setup.has_daily_usage()),
      books_(setup.present_books()),
      steady_runs_(setup.tree().size()),
      steady_seconds_{steady_seconds(setup.policy(), setup.view.now)} {
  const LiveView& view = setup.view;
  const Tree& tree = setup.tree();
  const auto pace_at = [&](std::uint32_t at) {
    return !user.empty() && tree[at].user == user ? Pace::kIdle : others;
  };
  Pricer pricer(setup.context, books_);
  for (const LiveJob& job : view.jobs) {
    const std::uint32_t at = tree.find(job.job.association);
    if (job.state != LiveJob::State::kRunning || at == kNoIndex || pace_at(at) == Pace::kSteady) {
      continue;
    }
    const bool goes_on = pace_at(at) == Pace::kRunning;
    add_job(priced_so_far(setup.view, job, pricer), goes_on ? load : 1);
    if (!goes_on) ends_.emplace_back(job.end + books_.lead(), count_);
  }
  std::ranges::sort(ends_, std::greater<>());
  for (const LedgerRule& rule : setup.policy().parameters().ledgers) {
    steady_seconds_.push_back(steady_seconds(*policy_of_ledger(rule, setup.policy()), view.now));
  }
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    if (pace_at(at) == Pace::kSteady) add_steady(at, load);
  }
}

void Projection::add_job(Receipt real, double load) {
  for (Price& price : real.prices) price.factor = load;
  real.rate.usage_factor *= load;
  add_run(std::move(real.rate), real.details, std::move(real.prices));
}

// Runs for ever, at `load` times the rate that holds the position's usage where it is in each book.
void Projection::add_steady(std::uint32_t at, double load) {
  const Usage& usage = setup_->usage;
  const Policy& policy = setup_->policy();
  const Holder holder{kind_, setup_->tree()[at].id};
  if (usage.raw[at] > 0) {
    Rate rate{holder, 0, 0, load, usage.raw[at] / steady_seconds_[0], {}};
    rate.tres.resize(policy.tres().size());
    for (std::size_t i = 0; i < policy.fair_tree_tres().size(); ++i) {
      rate.tres[policy.fair_tree_tres()[i]] = usage.tres[i][at] / steady_seconds_[0];
    }
    add_run(std::move(rate), {}, {});
    ++steady_runs_[at];
  }
  for (std::size_t i = 0; i < usage.named.size(); ++i) {
    const LedgerRule& rule = policy.parameters().ledgers[i];
    for (const auto& [partition, part] : usage.named[i]) {
      if (part.raw.empty() || partition.empty() == rule.per_partition || part.raw[at] <= 0)
        continue;
      RunDetails details;
      details.partition = partition;
      add_run({holder, 0, 0, 0, 0, {}}, details,
              {{rule.name, part.raw[at] / steady_seconds_[i + 1], load, rule.per_partition}});
      ++steady_runs_[at];
    }
  }
}

void Projection::add_run(Rate rate, const RunDetails& details, std::vector<Price> prices) {
  const Time now = books_.controller_time();
  runs_.see(books_, {++count_, Run::State::kRunning, now, now, 0, 0, 0, now, std::move(rate)},
            details, std::move(prices));
}

Usage Projection::advance(Time time) {
  time += books_.lead();
  for (; !ends_.empty() && ends_.back().first < time; ends_.pop_back()) {
    runs_.end_at(books_, ends_.back().second, ends_.back().first);
  }
  Pricer pricer(setup_->context, books_);
  runs_.settle(books_, pricer, time);
  runs_.take_receipts();
  Usage usage = books_.usage(setup_->policy(), setup_->tree(), kind_);
  // A steady rate is no job.
  for (std::size_t at = 0; at < usage.running_jobs.size(); ++at)
    usage.running_jobs[at] -= steady_runs_[at];
  if (setup_->usage.named.empty()) usage.named.clear();
  for (std::size_t i = 0; i < setup_->usage.grants.size(); ++i) {
    if (const auto& now = setup_->usage.grants[i]) use_balances(i, now, setup_->tree(), usage);
  }
  if (!has_days_ || !setup_->policy().has_grants()) return usage;
  DailyUsage committed;
  for (const auto& [end, id] : ends_) {
    if (const Receipt* run = runs_.receipt_of(id))
      commit_run(*run, static_cast<double>(end - time), committed);
  }
  grants_.add_balances(setup_->context, books_, kind_, day_of(books_.controller_time()), committed,
                       usage);
  return usage;
}

}  // namespace priority::inline analysis
