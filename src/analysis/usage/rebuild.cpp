// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/rebuild.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/usage/importer.h"
#include "io/format.h"

namespace priority::inline analysis {
namespace {

std::vector<std::string> ledgers_to_rebuild(const Policy& policy, const RebuildOptions& options) {
  if (!options.ledger.empty()) return {options.ledger};
  std::vector<std::string> names{std::string(kMainLedger)};
  if (options.qos) names.emplace_back(kQosLedger);
  for (const LedgerRule& rule : policy.parameters().ledgers) names.push_back(rule.name);
  return names;
}

Books backdated(Books books, const std::vector<std::string>& ledgers) {
  for (const std::string& ledger : ledgers) books.backdate_rules(ledger);
  return books;
}

class Rebuild {
 public:
  Rebuild(UsageBooks& books, const RebuildOptions& options)
      : books_(books),
        options_(options),
        now_(books.books().controller_time()),
        ledgers_(ledgers_to_rebuild(*books.context.policy, options)),
        rebuilt_(backdated(books.books(), ledgers_)),
        refunds_(books.usage.log),
        pricer_(books.context, books.books()),
        importer_(books),
        held_(books.books()),
        imported_(books.books()),
        owed_(rebuilt_) {
    for (const std::string& ledger : ledgers_) {
      if (rebuilt_.ledger(ledger)->is_named()) correction().unpriced.push_back({ledger});
    }
  }

  Result<UsageChange> run() && {
    if (auto done = reprice_journal(); !done) return failure(done.error());
    books_.usage.runs.revise(books_.usage.books, [&](Receipt run, bool ended) {
      const Time from = run.stretches.empty() ? run.start + run.lead : run.stretches[0].from;
      if (!ended) run.stretches = {{from, books_.books().time() + kDay}};
      known_.add(run);
    });
    known_.seal();
    if (auto done = books_.trace != nullptr ? import_trace() : import_records(); !done) {
      return failure(done.error());
    }
    for (const PastJob& job : options_.running) import(job);
    if (importer_.unfit().contains(options_.ledger)) return failure(unfit_trace(options_.ledger));
    add_up();
    describe();
    return std::move(change_);
  }

 private:
  Correction& correction() { return change_.request.correction; }

  void reprice(Receipt& receipt) {
    pricer_.reprice(receipt, ledgers_);
    owed_.add(receipt);
    for (Correction::Unpriced& count : correction().unpriced) {
      const auto price = receipt.price_in(count.ledger);
      if (price && std::isnan(price->rate) && count.runs++ == 0) count.job_id = receipt.job_id;
    }
  }

  Result<void> reprice_journal() {
    std::vector<Price> before;
    for (const JournalFile& file : books_.journal.files()) {
      JournalDrafts::Contents contents;
      bool changed = false;
      auto read = books_.journal.read(file, [&](Receipt& receipt) {
        ++receipts_;
        known_.add(receipt);
        if (refunds_.of(receipt) == nullptr) {
          held_.add(receipt);
          before = receipt.prices;
          reprice(receipt);
          changed |= receipt.prices != before;
        }
        if (books_.drafts != nullptr) contents.add(receipt);
      });
      if (!read) return read;
      if (changed && books_.drafts != nullptr)
        books_.drafts->replace(file.name, std::move(contents));
    }
    return {};
  }

  // Runs that ended before this are left as they are: they would get no receipt, and a second
  // rebuild would take them for paid at their recorded billing once more.
  [[nodiscard]] Time oldest_receipt() const {
    const Time kept = books_.context.policy->parameters().keep_receipts;
    return std::max(now_ - kept, books_.usage.journal.dropped_until - rebuilt_.lead());
  }

  // Runs that ended before this count for nothing, or under a millionth, before or after.
  [[nodiscard]] Time oldest_that_counts() const {
    constexpr Time kHalfLives = 20;
    Time oldest = now_;
    for (const Books* books : {&books_.books(), &rebuilt_}) {
      for (const std::string& name : ledgers_) {
        const Ledger& ledger = *books->ledger(name);
        Time from = ledger.previous_since != 0 ? ledger.previous_since : ledger.since;
        Time memory = 0;
        for (const Ledger::Era& era : ledger.eras) {
          const bool fades = era.rules.half_life != 0 && era.rules.lasting.empty();
          memory = std::max(memory, fades ? kHalfLives * era.rules.half_life : now_);
        }
        if (ledger.previous_since == 0) from = std::max(from, books->time() - memory);
        oldest = std::min(oldest, from - books->lead());
      }
    }
    return oldest;
  }

  void import(PastJob job) {
    if (job.seconds <= 0 || !known_.is_missing(job)) return;
    auto receipt = importer_.receipt_of(job);
    if (!receipt) return;
    ++imports_;
    if (refunds_.of(*receipt) == nullptr) {
      imported_.add(*receipt);
      reprice(*receipt);
    }
    if (books_.drafts != nullptr) books_.drafts->add(*receipt);
  }

  Result<void> import_records() {
    const Time from = std::max(oldest_receipt(), oldest_that_counts());
    const JournalState& journal = books_.usage.journal;
    const bool all =
        options_.force || !books_.journal.damage().empty() || journal.complete_from == 0;
    Stretch wanted{from, all ? now_ : journal.complete_from - rebuilt_.lead()};
    if (wanted.to <= from) wanted = {now_, 0};
    for (const UsageEvent& event : books_.books().history().events()) {
      if (event.kind != UsageEvent::kGap) continue;
      wanted = {std::max(std::min(wanted.from, event.other - rebuilt_.lead()), oldest_receipt()),
                std::max(wanted.to, event.time - rebuilt_.lead())};
    }
    correction().closes_gaps = options_.ledger.empty();
    if (books_.records == nullptr) return {};
    if (journal.complete_from > from + rebuilt_.lead()) {
      change_.request.complete_from = from + rebuilt_.lead();
    }
    return books_.records->ended_between(wanted.from, wanted.to,
                                         [&](const PastJob& job) { import(job); });
  }

  // Where slurmdbd has a row's time, its own record stands for the row, and a row that it lacks is
  // of no job of this cluster.
  Result<void> import_trace() {
    const Trace& trace = *books_.trace;
    std::ranges::copy(trace_warnings(trace), std::back_inserter(change_.warnings));
    if (books_.kind == Holder::kAssociation && books_.records == nullptr &&
        trace.accounts.size() < 2) {
      return failure("the trace has no Account column, so it does not say who pays");
    }
    const auto kept_since = books_.records != nullptr ? books_.records->kept_since(now_)
                                                      : std::numeric_limits<Time>::max();
    if (!kept_since) return failure(kept_since.error() + ", so the trace cannot be confirmed");
    KnownRuns to_confirm;
    std::size_t unconfirmed = 0;
    std::size_t too_old = 0;
    Stretch starts{now_, 0};
    for (const TraceJob& row : trace.jobs) {
      if (row.start == 0 || trace.from_swf) {
        return failure("the trace must give each job's real start, as sacct does");
      }
      PastJob job = past_job_of(trace, row, false, rebuilt_.tres());
      if (job.seconds == 0 || !known_.is_missing(job)) continue;
      if (job.end >= *kept_since) {
        Receipt run{job.job_id, job.start};
        run.flags = Receipt::kImported;
        run.details = std::move(job.details);
        to_confirm.add(run);
        ++unconfirmed;
        starts = {std::min(starts.from, job.start), now_};
      } else if (constexpr Time kClockSlack = 600;
                 known_.is_shifted(job) || job.end > now_ + kClockSlack) {
        return failure(kOtherZone);
      } else if (job.end < oldest_receipt()) {
        ++too_old;
      } else if (job.end <= now_) {
        import(std::move(job));
      }
    }
    to_confirm.seal();
    if (too_old > 0) {
      change_.warnings.push_back(fmt::format(
          "{} left out, since receipts reach back only to {}; see keep_receipts and receipts_limit",
          count_of(too_old, "row"), format_time(oldest_receipt())));
    }
    correction().closes_gaps = books_.records == nullptr && options_.ledger.empty();
    if (unconfirmed == 0) return {};
    auto read = books_.records->ended_between(
        std::max(starts.from, oldest_receipt()), starts.to, [&](const PastJob& job) {
          if (!to_confirm.has_start(job)) return;
          unconfirmed -= std::min<std::size_t>(unconfirmed, 1);
          import(job);
        });
    if (unconfirmed > 0) {
      change_.warnings.push_back(count_of(unconfirmed, "row") +
                                 " left out, since slurmdbd has no such run on this cluster");
    }
    return read;
  }

  void add_up() {
    const Books& books = books_.books();
    BookSet& differences = correction().differences = owed_.total();
    add_books(differences, held_.total(), -1, rebuilt_);
    if (imports_ > 0) {
      add_open_runs(books_, refunds_, held_);
      const Repaid repaid = within_opening_balances(books, imported_.total(), held_.total());
      add_books(differences, repaid.books, -1, rebuilt_);
      if (repaid.lacking > kSecondsInHour && options_.ledger.empty()) {
        change_.warnings.push_back(
            fmt::format("RawUsage lacked {} hours of the runs that had no receipt, and they are "
                        "charged in full; so a RawUsage=0 from before the receipts began is undone",
                        format_number(std::round(repaid.lacking / kSecondsInHour))));
      }
    }
    std::erase_if(differences, [&](const auto& each) {
      return std::ranges::count(ledgers_, each.first.ledger) == 0;
    });
    correction().rebuilt = ledgers_;
  }

  void describe() {
    std::vector<std::string>& warnings = change_.warnings;
    for (const auto& more : {importer_.warnings(), books_.journal.damage()}) {
      warnings.insert(warnings.end(), more.begin(), more.end());
    }
    for (const std::string& ledger : importer_.unfit()) warnings.push_back(unfit_trace(ledger));
    for (const Correction::Unpriced& each : correction().unpriced) {
      if (each.runs == 0) continue;
      warnings.push_back(
          fmt::format("the charge of the ledger {} has no value for {}, such as job {}",
                      each.ledger, count_of(each.runs, "run"), each.job_id));
    }
    if (books_.context.policy->parameters().keep_receipts == 0) {
      warnings.emplace_back("keep_receipts is none, so only the jobs that run now are priced anew");
    }
    change_.request.journal = books_.usage.journal;
    UsageEntry& entry = change_.request.entry;
    entry.action = "rebuild";
    entry.details = (options_.ledger.empty() ? "all usage" : "ledger " + options_.ledger) +
                    " from " + count_of(receipts_, "receipt") +
                    (imports_ > 0 ? " and " + count_of(imports_, "imported run") : "");
  }

  UsageBooks& books_;
  const RebuildOptions& options_;
  const Time now_;  // by the controller's clock
  const std::vector<std::string> ledgers_;
  const Books rebuilt_;  // as if today's rules had always been in force
  const Refunds refunds_;
  Pricer pricer_;
  Importer importer_;
  KnownRuns known_;
  Valuation held_;      // what is left of the journal's receipts, as they were priced
  Valuation imported_;  // the same of the runs that had none
  Valuation owed_;      // and of both, as they are priced now
  std::size_t receipts_ = 0;
  std::size_t imports_ = 0;
  UsageChange change_;
};

}  // namespace

Result<UsageChange> rebuild_usage(UsageBooks& books, const RebuildOptions& options) {
  if (auto known = books.check_ledger(options.ledger); !known) return failure(known.error());
  return Rebuild(books, options).run();
}

}  // namespace priority::inline analysis
