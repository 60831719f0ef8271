// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/refund.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/usage/trace_pricing.h"
#include "control/usage/book_delta.h"
#include "io/format.h"
#include "io/shell.h"
#include "io/trace/trace_file.h"
#include "priority/text.h"

namespace priority {
namespace {

bool is_part_of(const TraceJob& job, const std::string& name) {
  return job.id == name || job.id.starts_with(name + "_") || job.id.starts_with(name + "+");
}

Result<std::vector<const TraceJob*>> runs_named(const Trace& trace,
                                                const std::vector<std::string>& names) {
  const auto is_named = [&](const TraceJob& job) {
    return names.empty() ||
           std::ranges::any_of(names, [&](const auto& name) { return is_part_of(job, name); });
  };
  if (const auto running = std::ranges::find_if(trace.running, is_named);
      running != trace.running.end()) {
    return failure("job " + printable(running->id) +
                   " is still running; refund it once it has ended");
  }
  std::vector<const TraceJob*> runs;
  for (const TraceJob& job : trace.jobs) {
    if (job.start != 0 && is_named(job)) runs.push_back(&job);
  }
  for (const std::string& name : names) {
    if (std::ranges::none_of(runs, [&](const TraceJob* job) { return is_part_of(*job, name); })) {
      return failure("the trace has no run of job " + quote(name));
    }
  }
  return runs;
}

// When the main ledger last got today's prices.
Time last_rebuilt(const UsageLog& log) {
  Time last = 0;
  for (const UsageEntry& entry : log) {
    if (std::ranges::count(entry.rebuilt, "") > 0) last = entry.time;
  }
  return last;
}

}  // namespace

Result<Trace> jobs_from_slurmdbd(const std::vector<std::string>& jobs) {
  const std::string command =
      "SLURM_TIME_FORMAT=%s sacct --allusers --allocations --duplicates --parsable2 " +
      std::string(kSacctCommand.substr(kSacctCommand.find("--format="))) +
      ",Reservation,WCKey --jobs=";
  std::string records;
  for (const std::string& job : jobs) {
    if (job.empty() || job.find_first_not_of("0123456789_+") != std::string::npos) {
      return failure(quote(job) + " is not a job id such as 1234 or 1234_7");
    }
    const auto text = run_shell(command + job);
    if (!text) return failure(text.error() + "; with no slurmdbd, give --trace FILE");
    if (std::ranges::count(*text, '\n') < 2) return failure("slurmdbd knows no job " + job);
    if (const auto alone = read_trace(bytes_of(*text)); !alone) {
      return failure("job " + job + " has no run that has ended (" + alone.error() + ")");
    }
    records += records.empty() ? *text : text->substr(text->find('\n') + 1);
  }
  TraceOptions options;
  options.as_recorded = true;
  return read_trace(bytes_of(records), options);
}

Result<UsageChange> refund_jobs(const UsageBooks& books, const Trace& trace,
                                const std::vector<std::string>& jobs) {
  const auto runs = runs_named(trace, jobs);
  if (!runs) return failure(runs.error());
  std::map<std::pair<std::string, Time>, const UsageEntry*> refunded;
  for (const UsageEntry& entry : books.records.log) {
    for (const UsageEntry::Refund& run : entry.refunds) refunded[{run.job, run.start}] = &entry;
  }

  UsageChange change{books, {}, "", {}};
  UsageBooks fed = books;  // by these jobs alone
  const std::vector<std::string> ledgers = ledger_names(books);
  for (const std::string& ledger : ledgers) empty_books(fed, ledger);
  UsageBooks nothing = fed;
  TracePricing pricing(fed, trace);
  const Time repriced = last_rebuilt(books.records.log);
  std::vector<std::string> ids;
  for (const TraceJob* job : *runs) {
    if (const auto done = refunded.find({job->id, job->start}); done != refunded.end()) {
      change.warnings.push_back("job " + printable(job->id) + " was already refunded on " +
                                format_time(done->second->time) + ", by " +
                                printable(done->second->by));
      continue;
    }
    DetailedRun each = pricing.run_of(*job);
    Rate& rate = each.run.rate;
    // The weights have changed since, and the job still counts at its old price.
    if (const double then = pricing.recorded_billing(*job);
        then > 0 && then != rate.tres[kBilling] && each.run.until > repriced) {
      rate.billing = rate.tres[kBilling] = then;
    }
    for (const std::string& ledger : ledgers) pricing.charge(ledger, each);
    change.entry.refunds.push_back({job->id, job->start, each.run.until});
    if (ids.empty() || ids.back() != job->id) ids.push_back(job->id);
  }
  if (ids.empty())
    return failure(change.warnings.empty() ? "there is no run to refund" : change.warnings[0]);

  for (const BookName& name : fed.names()) {
    Ledger& book = change.after.book(name);
    BookDelta delta = difference(name, nothing.book(name), fed.book(name), 0);
    delta.last_reset = book.state().last_reset;
    const auto less = with_delta(book, delta, -1);
    if (!less) return failure(less.error());
    book.apply(*less);
  }
  std::ranges::copy(pricing.warnings(), std::back_inserter(change.warnings));
  constexpr std::size_t kListed = 10;
  change.entry.action = "refund";
  change.entry.time = books.time();
  change.entry.details = count_of(ids.size(), "job") + ": " +
                         join(std::span(ids).first(std::min(kListed, ids.size()))) +
                         (ids.size() > kListed ? ", ..." : "");
  return change;
}

}  // namespace priority
