// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/named_projection.h"

#include <algorithm>
#include <limits>

#include "analysis/ledger_view.h"
#include "analysis/projection.h"
#include "core/usage/pricer.h"

namespace priority {

NamedProjection::NamedProjection(const LiveComparison& comparison, const Setup& setup)
    : view_(&comparison.view()),
      setup_(&setup),
      kind_(comparison.holder_kind()),
      active_(!setup.usage.named.empty()) {
  if (!active_) return;
  if (const NamedLedgers* saved = comparison.named_ledgers(setup)) ledgers_ = *saved;
  // The runs here are numbered afresh.
  for (NamedLedger& ledger : ledgers_.all()) {
    for (NamedLedger::Books* books : {&ledger.books, &ledger.previous}) {
      for (auto& [partition, book] : *books) {
        LedgerState state = std::move(book).release();
        state.marks.clear();
        book = Ledger(std::move(state));
      }
    }
  }
  ledgers_.advance(setup.context, kind_, {}, view_->now);
}

DetailedRun& NamedProjection::add_run(Holder holder, Time end) {
  DetailedRun& added = runs_.emplace_back();
  added.run.job_id = static_cast<std::uint32_t>(runs_.size());
  added.run.start = view_->now;
  added.run.rate.holder = holder;
  ends_.push_back(end);
  return added;
}

void NamedProjection::add_jobs(const std::vector<Continued>& jobs) {
  if (!active_) return;
  Pricer pricer(setup_->context);
  for (const auto& [live, rate, load, end] : jobs) {
    const Job& job = live->job;
    const LiveRow* row = live->rows > 0 ? &view_->rows[live->first_row] : nullptr;
    RunDetails details{row != nullptr ? view_->cluster.partitions[row->partition].name : "",
                       live->user,
                       live->account,
                       live->reservation,
                       live->wckey,
                       job.time_limit,
                       job.deadline,
                       job.restarts,
                       job.site_factor,
                       job.interactive,
                       job.in_array,
                       {}};
    Run real;
    real.start = live->start;
    real.rate = rate;
    if (row != nullptr && row->qos != kNoIndex) real.rate.qos = view_->cluster.qos[row->qos].id;
    std::vector<double> prices;
    for (const LedgerRule& rule : setup_->policy().parameters().ledgers) {
      prices.push_back(load * pricer.price(rule, real, details));
    }
    details.prices = std::move(prices);
    add_run(rate.holder, end).details = std::move(details);
  }
}

void NamedProjection::add_steady(const std::vector<std::uint32_t>& positions, double load) {
  const auto& rules = setup_->policy().parameters().ledgers;
  for (std::size_t i = 0; active_ && i < rules.size(); ++i) {
    const double seconds =
        steady_seconds(*policy_of_ledger(rules[i], setup_->policy()), view_->now);
    for (const auto& [partition, part] : setup_->usage.named[i]) {
      if (part.raw.empty() || partition.empty() == rules[i].per_partition) continue;
      for (const std::uint32_t at : positions) {
        if (part.raw[at] <= 0) continue;
        RunDetails& details =
            add_run({kind_, setup_->tree()[at].id}, std::numeric_limits<Time>::max()).details;
        details.partition = partition;
        details.prices.assign(rules.size(), kMissing);
        details.prices[i] = load * part.raw[at] / seconds;
      }
    }
  }
}

std::vector<LedgerUsage> NamedProjection::advance(Time time) {
  if (!active_) return {};
  for (std::size_t i = 0; i < runs_.size(); ++i) run_until(runs_[i].run, ends_[i], time);
  ledgers_.advance(setup_->context, kind_, runs_, time);
  return ledgers_.usage(setup_->policy(), setup_->tree(), kind_);
}

}  // namespace priority
