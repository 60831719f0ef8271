// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/trace_fit.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "io/format.h"
#include "priority/text.h"

namespace priority {
namespace {

constexpr double kEnough = 0.99;
constexpr const char* kZoneAdvice =
    "; if the trace is from another time zone, export it with SLURM_TIME_FORMAT=%s";

bool is_zone_offset(Time difference) {
  constexpr Time kFinestZone = 900;
  constexpr Time kWidestGap = 26 * Time{3600};
  return difference != 0 && difference % kFinestZone == 0 && std::abs(difference) <= kWidestGap;
}

// When the runs began that the plugin still remembers, by the name of the job.
std::map<std::string, std::set<Time>> known_starts(const UsageBooks& books) {
  std::map<std::string, std::set<Time>> starts;
  for (const auto& [id, mark] : books.main.state().marks) {
    starts[std::to_string(id)].insert(std::max(mark.start, mark.resized));
  }
  for (const UsageEntry& entry : books.records.log) {
    for (const UsageEntry::Refund& run : entry.refunds) starts[run.job].insert(run.start);
  }
  return starts;
}

// A counter that does not depend on prices: CPU-seconds, where the row has any.
double unpriced_usage(const Ledger& book, std::uint32_t row) {
  constexpr std::size_t kCpuCounter = kFirstTresCounter + std::size_t{kCpu};
  const auto counters = book.counters(row);
  const bool ran = counters.size() > kCpuCounter && counters[kCpuCounter] > 0;
  return counters[ran ? kCpuCounter : std::size_t{kRawCounter}];
}

double unpriced_usage(const Ledger& book, Holder holder) {
  const std::uint32_t row = book.find(holder);
  return row != kNoIndex ? unpriced_usage(book, row) : 0;
}

double held_in(const UsageBooks& books, const std::string& name) {
  double sum = 0;
  const auto add = [&](const Ledger& book) {
    for (std::uint32_t at = 0; at < book.state().rows.size(); ++at) {
      if (book.state().rows[at].holder.kind == books.kind) sum += unpriced_usage(book, at);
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

}  // namespace

Result<void> check_times(const UsageBooks& books, const Trace& trace) {
  constexpr Time kClockSlack = 600;
  const auto starts = known_starts(books);
  std::size_t agreeing = 0;
  std::string mismatch;
  for (const auto* list : {&trace.jobs, &trace.running}) {
    for (const TraceJob& job : *list) {
      if (job.start + job.run > books.time() + kClockSlack) {
        return failure("job " + printable(job.id) + " runs until " +
                       format_time(job.start + job.run) + ", which is yet to come" + kZoneAdvice);
      }
      const auto known = starts.find(job.id);
      if (known == starts.end()) continue;
      agreeing += known->second.count(job.start);
      const Time last = *known->second.rbegin();
      if (job.ending == TraceJob::Ending::kOther && is_zone_offset(job.start - last)) {
        mismatch = "job " + printable(job.id) + " starts at " + format_time(job.start) +
                   " in the trace, but at " + format_time(last) + " on the controller";
      }
    }
  }
  // Another zone moves every job. One alone may be an earlier run.
  return mismatch.empty() || agreeing > 0 ? Result<void>() : failure(mismatch + kZoneAdvice);
}

std::vector<std::string> missing_holders(const UsageBooks& before, const UsageBooks& after) {
  double all = 0;
  double missing = 0;
  double most = 0;
  std::size_t count = 0;
  std::string name;
  for (const Association& each : before.context.tree->associations()) {
    const Holder holder{before.kind, each.id};
    const double held = unpriced_usage(before.main, holder);
    all += held;
    if (held == 0 || unpriced_usage(after.main, holder) > 0) continue;
    missing += held;
    ++count;
    if (held > most) name = each.is_user() ? each.user : each.account;
    most = std::max(most, held);
  }
  if (missing <= 0.01 * all) return {};
  return {count_of(count, "association") + ", such as " + quote(name) +
          ", would lose all usage; check that the trace has every job of the cluster"};
}

std::optional<Shortfall> ledger_shortfall(const UsageBooks& before, UsageBooks& after,
                                          const std::string& name, TraceBeginning trace) {
  const NamedLedger* ledger = after.ledger(name);
  // The main ledger's window does not shorten this, since budgets go by its counters.
  Time needed = ledger == nullptr
                    ? after.main.state().cleared
                    : (ledger->previous_since != 0 ? ledger->previous_since : ledger->since);
  if (const Time half_life = after.half_life({name, "", false}); half_life > 0) {
    needed = std::max(needed, before.time() + static_cast<Time>(static_cast<double>(half_life) *
                                                                std::log2(1 - kEnough)));
  }
  if (ledger != nullptr && ledger->window > 0)
    needed = std::max(needed, before.time() - ledger->window);
  // sacct lists a long job from before its period, but none that had ended by then.
  if (trace.first_end <= needed || trace.first_start <= before.records.reach.first_run) return {};
  const bool as_much = held_in(after, name) >= kEnough * held_in(before, name);
  if (as_much && ledger == nullptr) return {};
  return Shortfall{
      std::string(as_much ? "the trace may not" : "the trace does not") +
          " reach back far enough for 99% of what counts in " +
          (name.empty() ? "the main ledger" : "the ledger " + name) + ": it begins at " +
          format_time(trace.first_end) +
          (needed > 1 ? ", and should by " + format_time(needed) : ", and that usage never fades"),
      !as_much};
}

std::optional<Shortfall> lasting_qos_shortfall(const UsageBooks& before, const UsageBooks& after,
                                               TraceBeginning trace) {
  if (trace.first_start <= before.records.reach.first_run) return {};
  for (const Qos& qos : before.context.cluster->qos) {
    if (!qos.no_decay) continue;
    const Holder holder{Holder::kQos, qos.id};
    const double kept = unpriced_usage(after.main, holder);
    if (kept >= kEnough * unpriced_usage(before.main, holder)) continue;
    return Shortfall{"the trace has under 99% of the usage of the NoDecay QOS " + quote(qos.name),
                     true};
  }
  return {};
}

}  // namespace priority
