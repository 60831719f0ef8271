// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/refund.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/usage/trace_fit.h"
#include "analysis/usage/trace_pricing.h"
#include "io/format.h"
#include "io/shell.h"
#include "io/trace/trace_file.h"
#include "priority/calendar.h"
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

// Charges the run as it stands in that ledger: at the prices of the last rebuild as far as that
// reached, and from there at the price that the job was given when it started.
void charge_as_paid(TracePricing& pricing, const UsageLog& log, const TraceJob& job,
                    const std::string& ledger, UsageBooks& fed) {
  DetailedRun each = pricing.run_of(job);
  Rate& rate = each.run.rate;
  const auto charge_at = [&](double billing, Time from, Time to) {
    rate.billing = billing;
    rate.tres[kBilling] = std::floor(billing);
    if (from < to) pricing.charge(fed, ledger, each, from, to);
  };
  const auto rebuild = std::find_if(log.rbegin(), log.rend(), [&](const UsageEntry& entry) {
    return std::ranges::count(entry.rebuilt, ledger) > 0;
  });
  const auto repriced =
      rebuild != log.rend() ? pricing.billing_under(rebuild->prices, job) : std::nullopt;
  // The record lacks the fraction, so any price that agrees with it is the better figure.
  double paid = pricing.recorded_billing(job);
  if (paid == 0 || paid == rate.tres[kBilling]) {
    paid = rate.billing;
  } else if (repriced && paid == std::floor(*repriced)) {
    paid = *repriced;
  }
  const Time change =
      repriced ? std::clamp(rebuild->prices.until, each.run.start, each.run.until) : each.run.start;
  charge_at(repriced.value_or(0), each.run.start, change);
  charge_at(paid, change, each.run.until);
}

std::vector<std::string> table_price_warnings(const Policy& policy) {
  std::vector<std::string> warnings;
  for (const LedgerRule& rule : policy.parameters().ledgers) {
    if (std::ranges::any_of(kTableKinds, [&](const TableKind& table) {
          return rule.charge.needs().any(table.need);
        })) {
      warnings.push_back("the ledger " + rule.name +
                         " is priced from its tables as they are today, not as they were");
    }
  }
  return warnings;
}

}  // namespace

Result<Trace> jobs_from_slurmdbd(const std::vector<std::string>& jobs) {
  const std::string command =
      "SLURM_TIME_FORMAT=%s sacct --allusers --allocations --duplicates --parsable2 " +
      std::string(kSacctCommand.substr(kSacctCommand.find("--format="))) +
      ",Reservation,WCKey --jobs=";
  TraceOptions options;
  options.as_recorded = true;
  std::string records;
  for (const std::string& job : jobs) {
    if (job.empty() || job.find_first_not_of("0123456789_+") != std::string::npos) {
      return failure(quote(job) + " is not a job id such as 1234 or 1234_7");
    }
    const auto text = run_shell(command + job);
    if (!text) return failure(text.error() + "; with no slurmdbd, give --trace FILE");
    if (std::ranges::count(*text, '\n') < 2) return failure("slurmdbd knows no job " + job);
    if (const auto alone = read_trace(bytes_of(*text), options); !alone) {
      return failure("job " + job + " has no run that has ended (" + alone.error() + ")");
    }
    records += records.empty() ? *text : text->substr(text->find('\n') + 1);
  }
  return read_trace(bytes_of(records), options);
}

Result<UsageChange> refund_jobs(const UsageBooks& books, const Trace& trace,
                                const std::vector<std::string>& jobs) {
  const auto runs = runs_named(trace, jobs);
  if (!runs) return failure(runs.error());
  if (auto fit = check_times(books, trace); !fit) return failure(fit.error());
  std::map<std::pair<std::string, Time>, const UsageEntry*> refunded;
  for (const UsageEntry& entry : books.records.log) {
    for (const UsageEntry::Refund& run : entry.refunds) refunded[{run.job, run.start}] = &entry;
  }

  UsageChange change{books, {}, "", table_price_warnings(*books.context.policy)};
  UsageBooks blank = blank_books(books);
  // Multifactor may have made the last reset.
  const auto reset = period_start(books.context.policy->settings().reset_period, books.time());
  blank.main.reset(std::max(blank.main.state().cleared, reset.value_or(0)));
  UsageBooks fed = blank;  // by these jobs alone
  TracePricing pricing(fed, trace);
  std::string repeated;
  std::vector<std::string> ids;
  for (const TraceJob* job : *runs) {
    if (const auto done = refunded.find({job->id, job->start}); done != refunded.end()) {
      repeated = "job " + printable(job->id) + " was already refunded on " +
                 format_time(done->second->time) + ", by " + printable(done->second->by);
      change.warnings.push_back(repeated);
      continue;
    }
    for (const std::string& ledger : ledger_names(books)) {
      charge_as_paid(pricing, books.records.log, *job, ledger, fed);
    }
    change.entry.refunds.push_back({job->id, job->start, pricing.run_of(*job).run.until});
    if (ids.empty() || ids.back() != job->id) ids.push_back(job->id);
  }
  if (ids.empty()) return failure(repeated.empty() ? "there is no run to refund" : repeated);

  if (auto taken = take_back(change.after, blank, fed); !taken) return failure(taken.error());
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
