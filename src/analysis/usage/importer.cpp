// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/importer.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/format.h"
#include "live/view.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

// An array's task or a component has a name of its own besides its job id, and a trace may have
// either.
std::uint64_t key_of(const RunDetails& details) {
  const std::uint64_t leader = std::max(details.array_id, details.het_id);
  return leader != 0 ? leader << 32U | details.index : 0;
}

std::uint64_t key_of(const PastJob& job) {
  return key_of(job.details) != 0 ? key_of(job.details) : job.job_id;
}

template <class Item>
const Item* find_named(const std::vector<Item>& items, const std::string& name) {
  const auto found = std::ranges::find_if(
      items, [&](const Item& each) { return equals_ignoring_case(each.name, name); });
  return found != items.end() ? &*found : nullptr;
}

}  // namespace

std::string unfit_trace(const std::string& ledger) {
  return "the trace is refused for the ledger " + ledger +
         ", since it lacks a column that the charge reads; export AllocTRES, Reservation, WCKey "
         "and SubmitLine too";
}

PastJob past_job_of(const Trace& trace, const TraceJob& job, bool running, const TresNames& tres) {
  const auto name_at = [](const std::vector<std::string>& names, std::uint32_t at) {
    return at < names.size() ? names[at] : std::string();
  };
  PastJob past{0, 0, job.start, running ? 0 : job.start + job.run, job.run, {}, {}};
  RunDetails& details = past.details;
  // A number that is too large for an id leaves 0, which is no job.
  const char* const end = job.id.data() + job.id.size();
  const char* const mark = std::from_chars(job.id.data(), end, past.job_id).ptr;
  if (mark != end) {
    (*mark == '+' ? details.het_id : details.array_id) = past.job_id;
    std::from_chars(mark + 1, end, details.index);
  }
  details.submit = job.submit;
  details.eligible = job.eligible;
  details.user = name_at(trace.users, job.user);
  details.account = name_at(trace.accounts, job.account);
  details.partition = name_at(trace.partitions, job.partition);
  details.qos = name_at(trace.qos, job.qos);
  details.reservation = name_at(trace.reservations, job.reservation);
  details.wckey = name_at(trace.wckeys, job.wckey);
  details.time_limit = job.limit == TraceJob::kUnlimited ? kInfinity : job.limit;
  details.interactive = job.interactive;
  details.in_array = job.in_array;
  past.allocated.resize(tres.size());
  const std::vector<std::uint64_t>& counts = trace.resources[job.allocated];
  for (std::size_t from = 0; from < counts.size(); ++from) {
    const auto to = counts[from] != 0 ? find_tres(tres, trace.tres[from]) : std::nullopt;
    if (to && *to != kEnergy) past.allocated[*to] = counts[from];
  }
  const auto flag_if = [&](bool condition, Receipt::Flag flag) {
    past.flags |= condition ? flag : 0;
  };
  flag_if(job.ending != TraceJob::Ending::kOther, Receipt::kInterrupted);
  flag_if(!job.tells_tres, Receipt::kLacksTres);
  flag_if(trace.reservations.empty(), Receipt::kLacksReservation);
  flag_if(trace.wckeys.empty(), Receipt::kLacksWckey);
  flag_if(!trace.tells_interactive, Receipt::kLacksOrigin);
  return past;
}

void KnownRuns::add(const Receipt& receipt) {
  // An imported receipt may be of the last size of a resized run alone.
  const bool in_part = receipt.has(Receipt::kImported) && !receipt.stretches.empty();
  const Time start = in_part ? receipt.began() : receipt.start;
  Known run{receipt.job_id, static_cast<std::uint32_t>(start), 0, 0};
  run.seconds = std::clamp<Time>(receipt.ended() - start, 0, INT32_MAX);
  run.end_unseen = receipt.has(Receipt::kEndUnseen);
  // A trace gives an array's task no job id of its own, so it has the array's.
  if (!receipt.has(Receipt::kImported) || receipt.job_id != key_of(receipt.details) >> 32U) {
    runs_.push_back(run);
  }
  run.job = key_of(receipt.details);
  if (run.job != 0) runs_.push_back(run);
}

void KnownRuns::seal() { std::ranges::sort(runs_, {}, &Known::job); }

std::span<const KnownRuns::Known> KnownRuns::of_job(std::uint64_t key) const {
  const auto before = [](const Known& each, std::uint64_t wanted) { return each.job < wanted; };
  const auto first = std::lower_bound(runs_.begin(), runs_.end(), key, before);
  return {first, std::lower_bound(first, runs_.end(), key + 1, before)};
}

bool KnownRuns::is_missing(PastJob& job) const {
  const Known* last = nullptr;
  const auto end_of = [](const Known* run) { return Time{run->start} + run->seconds; };
  for (const Known& run : of_job(key_of(job))) {
    const bool same = run.start == job.start ||
                      (job.start < end_of(&run) && (job.end == 0 || job.end > run.start));
    if (same && (last == nullptr || end_of(&run) > end_of(last))) last = &run;
  }
  if (last == nullptr) return true;
  const Time rest = job.start + job.seconds - end_of(last);
  if (!last->end_unseen || job.end == 0 || rest <= 0) return false;
  job.skipped = job.seconds - rest;
  return true;
}

bool KnownRuns::has_start(const PastJob& job) const {
  const auto starts_then = [&](const Known& run) { return run.start == job.start; };
  return std::ranges::any_of(of_job(key_of(job)), starts_then) ||
         std::ranges::any_of(of_job(job.job_id), starts_then);
}

bool KnownRuns::is_shifted(const PastJob& job) const {
  constexpr Time kFinestZone = 900;
  constexpr Time kWidestGap = 26 * Time{3600};
  return std::ranges::any_of(of_job(key_of(job)), [&](const Known& run) {
    const Time shift = job.start - run.start;
    return shift != 0 && shift % kFinestZone == 0 && std::abs(shift) <= kWidestGap &&
           job.seconds == run.seconds;
  });
}

Importer::Importer(const UsageBooks& books) : books_(books), pricer_(books.context, books.books()) {
  const bool database = books.kind == Holder::kAssociation;
  for (const Association& each : books.context.tree->associations()) {
    by_name_[{lower(each.user), database ? lower(each.account) : "", lower(each.partition)}] =
        Holder{books.kind, each.id};
  }
  for (const UsageEvent& event : books.books().history().events()) {
    if (event.kind == UsageEvent::kGap) gaps_.push_back({event.other, event.time});
  }
}

std::optional<Holder> Importer::payer_of(const PastJob& job) {
  const Tree& tree = *books_.context.tree;
  const bool database = books_.kind == Holder::kAssociation;
  const Holder recorded{Holder::kAssociation, job.association};
  if (database && tree.find(books_.books().heir(recorded).id) != kNoIndex) return recorded;

  const RunDetails& details = job.details;
  const std::string account = database ? lower(details.account) : "";
  const Names names{lower(details.user), account, lower(details.partition)};
  for (const Names& each : {names, Names{std::get<0>(names), account, ""}}) {
    const auto found = by_name_.find(each);
    if (found != by_name_.end() && !details.user.empty()) return found->second;
  }
  if (!database) {
    const auto uid = user_id(details.user);
    if (!uid) assumed_["users whom this host does not know are left out"].insert(details.user);
    return by_name_[names] = uid ? std::optional(Holder{Holder::kUser, *uid}) : std::nullopt;
  }
  if (const auto found = by_name_.find({"", account, ""}); found != by_name_.end()) {
    assumed_["the account pays for users who have left it"].insert(details.user);
    return found->second;
  }
  assumed_["the root pays for accounts that are gone"].insert(details.account);
  return Holder{Holder::kAssociation, tree[0].id};
}

bool Importer::ran_in_gap(const Receipt& receipt) const {
  const Time end = receipt.ended() + receipt.lead;
  return std::ranges::any_of(gaps_, [&](Stretch gap) { return end > gap.from && end <= gap.to; });
}

std::optional<Receipt> Importer::receipt_of(const PastJob& job) {
  const auto payer = payer_of(job);
  if (!payer) return std::nullopt;
  const Books& books = books_.books();
  const Cluster& cluster = *books_.context.cluster;
  Receipt receipt{job.job_id, job.start,
                  job.start >= books.state().stepped_back_at ? books.lead() : 0};
  // Nobody knows when it was suspended, so it is taken to have run from its start.
  const Time start = job.start + receipt.lead;
  if (job.seconds > job.skipped)
    receipt.stretches.push_back({start + job.skipped, start + job.seconds});
  receipt.details = job.details;
  receipt.flags = job.flags | Receipt::kImported;
  Rate& rate = receipt.rate;
  rate.holder = *payer;
  rate.tres.assign(job.allocated.begin(), job.allocated.end());
  if (const Partition* partition = find_named(cluster.partitions, job.details.partition)) {
    receipt.details.partition = partition->name;
    rate.partition_qos = partition->qos;
  }
  if (const Qos* qos = find_named(cluster.qos, job.details.qos)) {
    rate.qos = qos->id;
    rate.usage_factor = qos->usage_factor;
  } else if (books_.kind == Holder::kAssociation) {
    assumed_["jobs of a QOS that is gone or not given have UsageFactor 1"].insert(job.details.qos);
  }
  // The record lacks the fraction, so a price that agrees with it is the better figure.
  const double recorded = rate.tres[kBilling];
  const double today =
      pricer_.billing_today(receipt).value_or(recorded > 0 ? recorded : rate.tres[kCpu]);
  rate.billing = recorded == 0 || std::floor(today) == recorded ? today : recorded;
  rate.tres[kBilling] = std::floor(rate.billing);

  for (const LedgerRule& rule : pricer_.rules()) {
    if (!Pricer::can_price(rule, receipt)) {
      unfit_.insert(rule.name);
    } else if (!ran_in_gap(receipt)) {
      Price& price = receipt.prices.emplace_back(pricer_.price(rule, receipt));
      const Ledger& ledger = *books.ledger(rule.name);
      const Time kept_since = ledger.previous_since != 0 ? ledger.previous_since : ledger.since;
      if (kept_since > start) price.from = kept_since;
    }
  }
  return receipt;
}

std::vector<std::string> Importer::warnings() const {
  std::vector<std::string> all;
  for (const auto& [what, names] : assumed_) {
    all.push_back(what + ": " + quote(*names.begin()) +
                  (names.size() > 1 ? " and " + std::to_string(names.size() - 1) + " more" : ""));
  }
  return all;
}

Repaid within_opening_balances(const Books& books, BookSet paid, const BookSet& held) {
  BookSet opening;
  add_books(opening, books.books(), 1, books);
  BookSet days;
  for (const auto& [name, book] : paid) {
    if (name.day != 0) days.emplace(name, books.book_of_day(name));
  }
  add_books(opening, days, 1, books);
  add_books(opening, held, -1, books);
  Repaid result;
  for (auto& [name, book] : paid) {
    const auto found = opening.find(name);
    Book balance =
        found != opening.end() ? found->second : books.blank(name, book.state().time, book.rules());
    const std::vector<BookState::Row> rows = balance.state().rows;
    for (const BookState::Row& row : rows) {
      if (book.find(row.holder) == kNoIndex) balance.scale(row.holder, 0);
    }
    for (const BookState::Row& row : book.state().rows) {
      // Where the runs explain all of a balance, they take its place in the window too: a balance
      // from before the plugin lies evenly over that, wherever they do.
      const double has = std::max(balance.value(row.holder), 0.0);
      const bool explains_all = book.value(row.holder) >= 0.99 * has;
      if (name == BookName()) result.lacking += std::max(book.value(row.holder) - has, 0.0);
      for (std::size_t counter = 0; counter < book.width(); ++counter) {
        const double there = balance.value(row.holder, counter);
        const double wanted = book.value(row.holder, counter);
        const double taken = std::clamp(there, 0.0, wanted);
        balance.scale(row.holder, explains_all && taken > 0 ? taken / there : 0, counter);
        book.scale(row.holder, !explains_all && taken > 0 ? taken / wanted : 0, counter);
      }
    }
    book.add(balance);
  }
  result.books = std::move(paid);
  return result;
}

void add_open_runs(UsageBooks& books, const Refunds& refunds, Valuation& held) {
  held.add_debits();
  books.usage.runs.revise(books.usage.books, [&](const Receipt& receipt, bool) {
    if (refunds.of(receipt) == nullptr) held.add(receipt);
  });
}

std::vector<std::string> trace_warnings(const Trace& trace) {
  std::vector<std::string> warnings = trace.notes;
  for (const Tally::Entry& entry : trace.skipped.entries) {
    if (entry.reason == "never started" || entry.reason == "still running") continue;
    warnings.push_back(count_of(entry.count, "row") + " left out: " + entry.reason + " (" +
                       entry.first + ")");
  }
  return warnings;
}

}  // namespace priority::inline analysis
