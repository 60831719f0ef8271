// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/rebuild.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "analysis/usage/adjust.h"
#include "analysis/usage/charge_order.h"
#include "analysis/usage/trace_fit.h"
#include "analysis/usage/trace_pricing.h"
#include "control/usage/book_delta.h"
#include "io/format.h"
#include "priority/calendar.h"
#include "priority/text.h"

namespace priority {
namespace {

constexpr const char* kAskFresh = "; export a fresh trace, up to now and with the jobs that run";

class Rebuild {
 public:
  Rebuild(const UsageBooks& books, const Trace& trace, const RebuildOptions& options)
      : before_(books),
        trace_(trace),
        options_(options),
        change_{books, {}, "", trace_warnings(trace)},
        ledgers_(options.ledger.empty() ? ledger_names(books) : std::vector{options.ledger}),
        pricing_(change_.after, trace),
        order_(books.records.log.size()),
        refunds_(books.records.log.size()) {}

  Result<UsageChange> run() && {
    if (auto fit = check_times(before_, trace_).and_then([&] { return measure_trace(); }); !fit)
      return failure(fit.error());
    for (const std::string& ledger : ledgers_) start_afresh(ledger);
    const UsageBooks blank = blank_books(after());
    find_cuts();
    charge_finished();
    if (auto carried = charge_marks(); !carried) return failure(carried.error());
    if (auto made = make_log_again(blank); !made) return failure(made.error());
    if (options_.ledger.empty()) restore_other_rows();
    if (auto enough = check_reach(); !enough) return failure(enough.error());
    std::ranges::copy(pricing_.warnings(), std::back_inserter(change_.warnings));
    if (options_.ledger.empty()) {
      std::ranges::copy(missing_holders(before_, after()), std::back_inserter(change_.warnings));
      change_.warnings.push_back("a rebuild undoes any RawUsage=0 or reset by hand since " +
                                 format_time(first_start_));
    }
    UsageEntry& entry = change_.entry;
    entry.action = "rebuild";
    entry.time = before_.time();
    entry.rebuilt = ledgers_;
    entry.prices = prices_of(before_.context, end_);
    entry.details = (options_.ledger.empty() ? "all usage" : "ledger " + options_.ledger) +
                    " from " + count_of(trace_.jobs.size(), "run") + ", " +
                    format_time(first_start_) + " to " + format_time(end_);
    return std::move(change_);
  }

 private:
  // The start, who pays, the QOS and the CPUs. A trace need not give an array task's own id.
  using RunKey = std::tuple<Time, std::uint32_t, std::uint32_t, double>;

  UsageBooks& after() { return change_.after; }

  Result<void> measure_trace() {
    first_start_ = first_end_ = before_.time();
    for (const auto* list : {&trace_.jobs, &trace_.running}) {
      for (const TraceJob& job : *list) {
        if (job.start == 0 || trace_.from_swf)
          return failure("the trace must give each job's real start, as sacct does");
        first_start_ = std::min(first_start_, job.start);
        first_end_ = std::min(first_end_, job.start + job.run);
        end_ = std::clamp(job.start + job.run, end_, before_.time());
      }
    }
    if (before_.kind == Holder::kAssociation && trace_.accounts.size() < 2) {
      return failure("the trace has no Account column, so it does not say who pays");
    }
    // Each run that ended after the trace must still have its mark.
    const UsageReach& reach = before_.records.reach;
    Time known_from = std::max(reach.forgotten, options_.written < reach.since ? reach.since : 0);
    for (const UsageEntry& entry : before_.records.log) {
      for (const UsageEntry::Refund& run : entry.refunds)
        known_from = std::max(known_from, run.end);
    }
    if (end_ >= known_from) return {};
    return failure("the trace ends at " + format_time(end_) +
                   ", and what was charged between then and " + format_time(known_from) +
                   " can no longer be told from the rest" + kAskFresh);
  }

  void start_afresh(const std::string& name) {
    const Time now = before_.time();
    if (NamedLedger* ledger = after().ledger(name)) {
      const auto start = period_start(ledger->reset, now);
      // Just after its kind of reset has changed, its two periods are no calendar's.
      if (ledger->previous_since == 0 || ledger->since == start) {
        ledger->since = start.value_or(1);
        ledger->previous_since = start ? period_start(ledger->reset, *start - 1).value_or(0) : 0;
      }
    } else {
      after().main.reset(
          period_start(before_.context.policy->settings().reset_period, now).value_or(0));
    }
    empty_books(after(), name);
  }

  [[nodiscard]] bool concerns(const UsageEntry::Move& move) const {
    return std::ranges::count(ledgers_, move.book.ledger) > 0;
  }

  void find_cuts() {
    const UsageLog& log = before_.records.log;
    std::map<std::pair<Time, std::string>, std::size_t> refunded;
    for (std::size_t at = 0; at < log.size(); ++at) {
      for (const UsageEntry::Refund& run : log[at].refunds) refunded[{run.start, run.job}] = at;
    }
    for (const TraceJob& job : trace_.jobs) {
      if (refunded.empty()) break;
      if (auto found = refunded.extract({job.start, job.id}))
        refunds_[found.mapped()].push_back(&job);
    }
    for (std::size_t at = 0; at < log.size(); ++at) {
      for (const TraceJob* job : refunds_[at])
        order_.cut(pricing_.holder_of(*job), at, log[at].time);
      for (const UsageEntry::Move& move : log[at].moves) {
        if (move.amount < 0 && concerns(move))
          order_.cut(holder_today(after(), move), at, log[at].time);
      }
    }
  }

  Result<void> make_log_again(const UsageBooks& blank) {
    const UsageLog& log = before_.records.log;
    for (std::size_t at = 0; at < log.size(); ++at) {
      order_.charge_before(at);
      for (const UsageEntry::Move& move : log[at].moves) {
        if (concerns(move)) make_move_again(after(), move, log[at].time);
      }
      if (refunds_[at].empty()) continue;
      UsageBooks fed = blank;
      for (const TraceJob* job : refunds_[at]) {
        const DetailedRun each = pricing_.run_of(*job);
        charge(fed, each, each.run.start, each.run.until);
      }
      if (auto taken = take_back(after(), blank, std::move(fed)); !taken) return taken;
    }
    order_.charge_before(log.size());
    return {};
  }

  void charge(UsageBooks& books, const DetailedRun& each, Time from, Time to) {
    for (const std::string& ledger : ledgers_) pricing_.charge(books, ledger, each, from, to);
  }

  void charge_in_turn(const TraceJob& job, const DetailedRun& each) {
    const Run& run = each.run;
    if (!order_.holds_back(run.rate.holder)) return charge(after(), each, run.start, run.until);
    // Priced again when its turn comes: millions of priced runs would fill the memory.
    order_.add(run.rate.holder, run.start, run.until, [this, &job](Time from, Time to) {
      charge(after(), pricing_.run_of(job), from, to);
    });
  }

  void charge_finished() {
    std::set<Time> marked;
    for (const auto& [id, mark] : before_.main.state().marks)
      marked.insert(std::max(mark.start, mark.resized));
    for (const TraceJob& job : trace_.jobs) {
      const DetailedRun each = pricing_.run_of(job);
      if (marked.contains(job.start)) ++ended_[{key_of(each.run.rate, job.start), job.run}];
      charge_in_turn(job, each);
    }
  }

  // A mark tells how far the plugin has charged a run. The trace prices what it has of that, and
  // the rest stays as it was charged.
  Result<void> charge_marks() {
    std::multimap<RunKey, const TraceJob*> running;
    for (const TraceJob& job : trace_.running) {
      running.emplace(key_of(pricing_.run_of(job).run.rate, job.start), &job);
    }
    for (const auto& [id, mark] : before_.main.state().marks) {
      const Time began = std::max(mark.start, mark.resized);
      if (mark.state == Run::State::kFinished && ended_in_trace(mark, began)) continue;
      // sacct does not tell how long a job was suspended before it was resized.
      Time seconds = mark.resized != 0 ? mark.until - began : mark.seconds;
      if (auto found = running.extract(key_of(mark.rate, began))) {
        DetailedRun each = pricing_.run_of(*found.mapped());
        Run& run = each.run;
        run.until = run.start + std::min(run.seconds, seconds);
        seconds -= run.until - run.start;
        charge_in_turn(*found.mapped(), each);
      } else if (mark.resized > end_) {
        return failure("job " + std::to_string(id) + " was resized after the trace's end" +
                       kAskFresh);
      } else if (mark.state == Run::State::kFinished && mark.until <= end_) {
        continue;  // the trace has it under other names, or was chosen not to have it
      }
      order_.add(mark.rate.holder, mark.until - seconds, mark.until,
                 [this, job = id](Time from, Time to) { keep_charge(job, from, to); });
    }
    if (!running.empty()) {
      change_.warnings.push_back(
          count_of(running.size(), "job") +
          " that the trace shows as running and the controller does not know: left out");
    }
    return {};
  }

  static RunKey key_of(const Rate& rate, Time start) {
    return {start, rate.holder.id, rate.qos, rate.tres.empty() ? 0 : rate.tres[kCpu]};
  }

  bool ended_in_trace(const LedgerState::Mark& mark, Time began) {
    const auto found = ended_.find(
        {key_of(mark.rate, began), mark.resized != 0 ? mark.until - began : mark.seconds});
    if (found == ended_.end() || found->second == 0) return false;
    --found->second;
    return true;
  }

  void keep_charge(std::uint32_t id, Time from, Time to) {
    const LedgerState::Mark& mark = before_.main.state().marks.at(id);
    for (const std::string& name : ledgers_) {
      NamedLedger* ledger = after().ledger(name);
      if (ledger == nullptr) {
        after().main.charge(mark.rate, from, to);
        continue;
      }
      for (const auto& [partition, book] : ledger->books) {
        const auto own = book.state().marks.find(id);
        if (own == book.state().marks.end() || own->second.start != mark.start) continue;
        charge_named(*ledger, partition, own->second.rate, from,
                     to < mark.until ? to : own->second.until, before_.time());
      }
    }
  }

  // Those of the QOS, and of Unix users from before there was a slurmdbd.
  void restore_other_rows() {
    LedgerChanges changes = no_changes(after().main);
    for (const LedgerState::Row& row : before_.main.state().rows) {
      if (row.holder.kind != before_.kind && !(options_.qos && row.holder.kind == Holder::kQos)) {
        changes.rows.push_back(whole_row(before_.main, row.holder));
      }
    }
    after().main.apply(changes);
  }

  Result<void> check_reach() {
    std::vector<std::optional<Shortfall>> found;
    found.reserve(ledgers_.size() + 1);
    for (const std::string& ledger : ledgers_)
      found.push_back(ledger_shortfall(before_, after(), ledger, {first_start_, first_end_}));
    if (options_.qos && options_.ledger.empty())
      found.push_back(lasting_qos_shortfall(before_, after(), {first_start_, first_end_}));
    for (const std::optional<Shortfall>& shortfall : found) {
      if (!shortfall) continue;
      if (shortfall->loses_usage && !options_.force) {
        return failure(shortfall->text +
                       ". That would refill spent budgets; export a longer one, or give --force");
      }
      change_.shortfalls.push_back(shortfall->text);
    }
    return {};
  }

  const UsageBooks& before_;
  const Trace& trace_;
  const RebuildOptions& options_;
  UsageChange change_;
  const std::vector<std::string> ledgers_;
  TracePricing pricing_;
  ChargeOrder order_;
  std::vector<std::vector<const TraceJob*>> refunds_;     // for each entry of the log
  std::map<std::pair<RunKey, Time>, std::size_t> ended_;  // by their seconds too
  Time first_start_ = 0;
  Time first_end_ = 0;
  Time end_ = 0;
};

}  // namespace

Result<UsageChange> rebuild_usage(const UsageBooks& books, const Trace& trace,
                                  const RebuildOptions& options) {
  if (auto known = books.check_ledger(options.ledger); !known) return failure(known.error());
  return Rebuild(books, trace, options).run();
}

}  // namespace priority
