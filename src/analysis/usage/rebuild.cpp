// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/rebuild.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/usage/adjust.h"
#include "analysis/usage/trace_pricing.h"
#include "control/usage/book_delta.h"
#include "io/format.h"
#include "priority/calendar.h"
#include "priority/text.h"

namespace priority {
namespace {

constexpr double kEnough = 0.99;
constexpr std::size_t kCpuCounter = kFirstTresCounter + std::size_t{kCpu};
constexpr const char* kAskFresh = "; export a fresh trace, up to now and with the jobs that run";

class Rebuild {
 public:
  Rebuild(const UsageBooks& books, const Trace& trace, const RebuildOptions& options)
      : before_(books),
        trace_(trace),
        options_(options),
        change_{books, {}, "", trace_warnings(trace)},
        ledgers_(options.ledger.empty() ? ledger_names(books) : std::vector{options.ledger}),
        pricing_(change_.after, trace) {}

  Result<UsageChange> run() && {
    if (auto fit = measure_trace(); !fit) return failure(fit.error());
    for (const std::string& ledger : ledgers_) start_afresh(ledger);
    charge_finished();
    if (auto carried = charge_marks(); !carried) return failure(carried.error());
    for (const UsageEntry& entry : before_.records.log) {
      std::vector<UsageEntry::Move> moves = entry.moves;
      std::erase_if(moves, [&](const auto& move) {
        return std::ranges::count(ledgers_, move.book.ledger) == 0;
      });
      make_moves(after(), moves, entry.time);
    }
    if (options_.ledger.empty()) restore_other_rows();
    for (const std::string& ledger : ledgers_) {
      if (auto enough = check_reach(ledger); !enough) return failure(enough.error());
    }
    std::ranges::copy(pricing_.warnings(), std::back_inserter(change_.warnings));
    if (options_.ledger.empty()) {
      change_.warnings.push_back("a rebuild undoes any RawUsage=0 or reset by hand since " +
                                 format_time(first_start_));
    }
    UsageEntry& entry = change_.entry;
    entry.action = "rebuild";
    entry.time = before_.time();
    entry.rebuilt = ledgers_;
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
      for (const UsageEntry::Refund& run : entry.refunds) {
        refunded_.emplace(run.job, run.start);
        known_from = std::max(known_from, run.end);
      }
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

  void charge(const DetailedRun& each) {
    for (const std::string& ledger : ledgers_) pricing_.charge(ledger, each);
  }

  void charge_finished() {
    std::set<Time> marked;
    for (const auto& [id, mark] : before_.main.state().marks)
      marked.insert(std::max(mark.start, mark.resized));
    for (const TraceJob& job : trace_.jobs) {
      const DetailedRun each = pricing_.run_of(job);
      if (marked.contains(job.start)) ++ended_[{key_of(each.run.rate, job.start), job.run}];
      if (refunded_.empty() || !refunded_.contains({job.id, job.start})) charge(each);
    }
  }

  // A mark tells how far the plugin has charged a run. The trace prices what it has of that, and
  // the rest stays as it was charged.
  Result<void> charge_marks() {
    std::multimap<RunKey, DetailedRun> running;
    for (const TraceJob& job : trace_.running) {
      DetailedRun each = pricing_.run_of(job);
      running.emplace(key_of(each.run.rate, job.start), std::move(each));
    }
    for (const auto& [id, mark] : before_.main.state().marks) {
      const Time began = std::max(mark.start, mark.resized);
      if (mark.state == Run::State::kFinished && ended_in_trace(mark, began)) continue;
      // sacct does not tell how long a job was suspended before it was resized.
      Time seconds = mark.resized != 0 ? mark.until - began : mark.seconds;
      if (auto found = running.extract(key_of(mark.rate, began))) {
        Run& run = found.mapped().run;
        run.until = run.start + std::min(run.seconds, seconds);
        seconds -= run.until - run.start;
        charge(found.mapped());
      } else if (mark.resized > end_) {
        return failure("job " + std::to_string(id) + " was resized after the trace's end" +
                       kAskFresh);
      } else if (mark.state == Run::State::kFinished && mark.until <= end_) {
        continue;  // the trace has it under other names, or was chosen not to have it
      }
      keep_charge(id, mark, mark.until - seconds);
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

  void keep_charge(std::uint32_t id, const LedgerState::Mark& mark, Time from) {
    for (const std::string& name : ledgers_) {
      NamedLedger* ledger = after().ledger(name);
      if (ledger == nullptr) {
        after().main.charge(mark.rate, from, mark.until);
        continue;
      }
      for (const auto& [partition, book] : ledger->books) {
        const auto own = book.state().marks.find(id);
        if (own == book.state().marks.end() || own->second.start != mark.start) continue;
        charge_named(*ledger, partition, own->second.rate, from, own->second.until, before_.time());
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

  // In what does not depend on prices: CPU-seconds, where the ledger counts them.
  static double held_in(const UsageBooks& books, const std::string& name) {
    double sum = 0;
    const auto add = [&](const Ledger& book) {
      for (std::uint32_t at = 0; at < book.state().rows.size(); ++at) {
        const auto counters = book.counters(at);
        const bool ran = name.empty() && counters[kCpuCounter] > 0;
        if (book.state().rows[at].holder.kind == books.kind)
          sum += counters[ran ? kCpuCounter : std::size_t{kRawCounter}];
      }
    };
    if (name.empty()) add(books.main);
    for (const NamedLedger& ledger : books.named.all()) {
      for (const auto& [partition, book] : ledger.books) {
        if (ledger.name == name) add(book);
      }
    }
    return sum;
  }

  Result<void> check_reach(const std::string& name) {
    const NamedLedger* ledger = after().ledger(name);
    // The main ledger's window does not shorten this, since budgets go by its counters.
    Time needed = ledger == nullptr
                      ? after().main.state().cleared
                      : (ledger->previous_since != 0 ? ledger->previous_since : ledger->since);
    if (const Time half_life = after().half_life({name, "", false}); half_life > 0) {
      needed = std::max(needed, before_.time() + static_cast<Time>(static_cast<double>(half_life) *
                                                                   std::log2(1 - kEnough)));
    }
    if (ledger != nullptr && ledger->window > 0)
      needed = std::max(needed, before_.time() - ledger->window);
    // sacct lists a long job from before its period, but none that had ended by then.
    if (first_end_ <= needed || first_start_ <= before_.records.reach.first_run) return {};
    const bool as_much = held_in(after(), name) >= kEnough * held_in(before_, name);
    if (as_much && ledger == nullptr) return {};
    const std::string shortfall =
        "the trace does not reach back far enough for 99% of what counts in " +
        (name.empty() ? "the main ledger" : "the ledger " + name) + ": it begins at " +
        format_time(first_end_) +
        (needed > 1 ? ", and should by " + format_time(needed) : ", and that usage never fades");
    if (!as_much && !options_.force) {
      return failure(shortfall +
                     ". That would refill spent budgets; export a longer one, or give --force");
    }
    change_.shortfalls.push_back(shortfall);
    return {};
  }

  const UsageBooks& before_;
  const Trace& trace_;
  const RebuildOptions& options_;
  UsageChange change_;
  const std::vector<std::string> ledgers_;
  TracePricing pricing_;
  std::set<std::pair<std::string, Time>> refunded_;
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
