// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/trace_pricing.h"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "control/usage/book_delta.h"
#include "io/format.h"
#include "io/trace/trace_file.h"
#include "live/view.h"
#include "priority/text.h"
#include "site/files/site_folder.h"

namespace priority {
namespace {

// For each of the trace's names, the item that has it, or null.
template <class Item>
std::vector<const Item*> matched_by_name(const std::vector<std::string>& names,
                                         const std::vector<Item>& items) {
  std::vector<const Item*> matched;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(
        items, [&](const Item& each) { return equals_ignoring_case(each.name, name); });
    matched.push_back(found != items.end() ? &*found : nullptr);
  }
  return matched;
}

const std::string& name_at(const std::vector<std::string>& names, std::uint32_t at) {
  static const std::string none;
  return at < names.size() ? names[at] : none;
}

}  // namespace

Result<DatedTrace> read_dated_trace(std::string path) {
  if (site::SiteFolder::is_folder(path)) {
    const auto folder = site::SiteFolder::open(path);
    if (!folder) return failure(folder.error());
    path = folder->trace;
  }
  struct stat file {};
  const bool dated = stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode);
  auto trace = open_bytes(path).and_then([](auto bytes) {
    TraceOptions options;
    options.as_recorded = true;
    return read_trace(std::move(bytes), options);
  });
  if (!trace) return failure(printable(path) + ": " + trace.error());
  return DatedTrace{std::move(*trace), dated ? file.st_mtime : std::numeric_limits<Time>::max()};
}

TracePricing::TracePricing(UsageBooks& books, const Trace& trace)
    : books_(books),
      trace_(trace),
      pricer_(books.context),
      partitions_(matched_by_name(trace.partitions, books.context.cluster->partitions)),
      qos_(matched_by_name(trace.qos, books.context.cluster->qos)) {
  if (books.kind == Holder::kUser) {
    std::vector<UnixUser> users;
    for (const std::string& name : trace.users) {
      if (const auto uid = user_id(name)) users.push_back({*uid, name});
    }
    books.add_users(users);
  }
  for (const Association& each : books.context.tree->associations()) {
    by_name_[{lower(each.user), books.kind == Holder::kUser ? "" : lower(each.account),
              lower(each.partition)}] = each.id;
  }
  const TresNames& tres = books.context.policy->tres();
  counts_.assign(trace.resources.size(), std::vector<std::uint64_t>(tres.size()));
  for (std::size_t from = 0; from < trace.tres.size(); ++from) {
    const auto to = find_tres(tres, trace.tres[from]);
    if (!to || *to == kEnergy) continue;
    for (std::size_t at = 0; at < counts_.size(); ++at)
      counts_[at][*to] = trace.resources[at][from];
  }
}

Holder TracePricing::look_up(const std::string& user, const std::string& account,
                             const std::string& partition) {
  const bool database = books_.kind == Holder::kAssociation;
  const std::string in = database ? lower(account) : "";
  for (const std::string& where : {lower(partition), std::string()}) {
    const auto found = by_name_.find({lower(user), in, where});
    if (found != by_name_.end() && !user.empty()) return {books_.kind, found->second};
  }
  if (!database) {
    assumed_["users whom this host does not know are left out"].insert(user);
    return {};
  }
  if (const auto found = by_name_.find({"", in, ""}); found != by_name_.end()) {
    assumed_["the account pays for users who have left it"].insert(user);
    return {Holder::kAssociation, found->second};
  }
  assumed_["the root pays for accounts that are gone"].insert(account);
  return {Holder::kAssociation, (*books_.context.tree)[0].id};
}

Holder TracePricing::holder_of(const TraceJob& job) {
  const auto [found, added] = by_position_.try_emplace({job.user, job.account, job.partition});
  if (added)
    found->second = look_up(trace_.users[job.user], trace_.accounts[job.account],
                            trace_.partitions[job.partition]);
  return found->second;
}

double TracePricing::recorded_billing(const TraceJob& job) const {
  return tres_amount(counts_[job.allocated][kBilling]);
}

std::optional<double> TracePricing::billing_under(const UsageEntry::Prices& prices,
                                                  const TraceJob& job) const {
  const auto found = std::ranges::find_if(prices.weights, [&](const auto& each) {
    return equals_ignoring_case(each.first, trace_.partitions[job.partition]);
  });
  if (found == prices.weights.end()) return std::nullopt;
  std::vector<std::uint64_t> counts;
  for (const std::string& name : prices.tres) {
    const auto at = find_tres(books_.context.policy->tres(), name);
    counts.push_back(at ? counts_[job.allocated][*at] : 0);
  }
  Flags flags;
  flags.max_tres = prices.max_tres;
  flags.max_tres_gres = prices.max_tres_gres;
  return billing(counts, found->second, prices.tres, flags);
}

DetailedRun TracePricing::run_of(const TraceJob& job) {
  const Policy& policy = *books_.context.policy;
  const std::vector<std::uint64_t>& counts = counts_[job.allocated];
  DetailedRun each;
  Run& run = each.run;
  run.state = Run::State::kFinished;
  run.start = job.start;
  run.seconds = std::clamp<Time>(books_.time() - job.start, 0, job.run);
  run.until = run.start + run.seconds;
  Rate& rate = run.rate;
  rate.holder = holder_of(job);
  if (const Partition* partition = partitions_[job.partition]) {
    rate.billing =
        billing(counts, partition->billing_weights, policy.tres(), policy.settings().flags);
    rate.partition_qos = partition->qos;
  } else {
    assumed_["jobs of partitions that are gone keep their recorded billing"].insert(
        trace_.partitions[job.partition]);
    rate.billing = tres_amount(counts[counts[kBilling] > 0 ? kBilling : kCpu]);
  }
  if (const Qos* qos = qos_[job.qos]) {
    rate.qos = qos->id;
    rate.usage_factor = qos->usage_factor;
  } else if (books_.kind == Holder::kAssociation) {
    assumed_["jobs of a QOS that is gone or not given have UsageFactor 1"].insert(
        trace_.qos[job.qos]);
  }
  rate.tres.assign(counts.begin(), counts.end());
  rate.tres[kBilling] = std::floor(rate.billing);
  if (books_.named.empty()) return each;

  RunDetails& details = each.details;
  details.partition = trace_.partitions[job.partition];
  details.user = trace_.users[job.user];
  details.account = trace_.accounts[job.account];
  details.reservation = name_at(trace_.reservations, job.reservation);
  details.wckey = name_at(trace_.wckeys, job.wckey);
  details.time_limit = job.limit == TraceJob::kUnlimited ? kInfinity : job.limit;
  details.interactive = job.interactive;
  details.in_array = job.in_array;
  return each;
}

void TracePricing::charge(UsageBooks& books, const std::string& ledger, const DetailedRun& each,
                          Time from, Time to) {
  const Run& run = each.run;
  if (ledger.empty()) return books.main.charge(run.rate, from, to);
  const LedgerRule& rule =
      *std::ranges::find(books_.context.policy->parameters().ledgers, ledger, &LedgerRule::name);
  Rate rate;
  rate.holder = run.rate.holder;
  rate.billing = pricer_.price(rule, run, each.details);
  charge_named(*books.ledger(ledger), rule.per_partition ? each.details.partition : "", rate, from,
               to, books.time());
}

std::vector<std::string> TracePricing::warnings() const {
  std::vector<std::string> all;
  for (const auto& [what, names] : assumed_) {
    all.push_back(what + ": " + quote(*names.begin()) +
                  (names.size() > 1 ? " and " + std::to_string(names.size() - 1) + " more" : ""));
  }
  return all;
}

void charge_named(NamedLedger& ledger, const std::string& partition, const Rate& rate, Time from,
                  Time to, Time now) {
  if (to > ledger.since) open_book(ledger, false, partition, now).charge(rate, from, to);
  if (ledger.previous_since != 0 && from < ledger.since && to > ledger.previous_since) {
    open_book(ledger, true, partition, now).charge(rate, from, to);
  }
}

void empty_books(UsageBooks& books, const std::string& ledger) {
  if (NamedLedger* named = books.ledger(ledger)) {
    for (auto& [partition, book] : named->books) book.reset(named->since);
    for (auto& [partition, book] : named->previous) book.reset(named->previous_since);
    return;
  }
  Ledger& main = books.main;
  main.reset(main.state().cleared);
  for (const LedgerState::Row& row : main.state().rows) {
    if (row.no_decay) main.overwrite(row.holder, {});
  }
}

UsageBooks blank_books(UsageBooks books) {
  books.records = {};
  for (const BookName& name : books.names()) {
    Ledger& book = books.book(name);
    LedgerChanges changes = no_changes(book);
    for (const LedgerState::Row& row : book.state().rows) {
      changes.removed.push_back(row.holder);
      if (!row.no_decay) continue;
      changes.rows.push_back(whole_row(book, {}));
      changes.rows.back().row = row;
    }
    for (const auto& [id, mark] : book.state().marks) changes.dropped_marks.push_back(id);
    book.apply(changes);
  }
  return books;
}

Result<void> take_back(UsageBooks& books, UsageBooks blank, UsageBooks fed) {
  for (const BookName& name : fed.names()) {
    Ledger& book = books.book(name);
    BookDelta delta = difference(name, blank.book(name), fed.book(name), 0);
    delta.last_reset = book.state().last_reset;
    const auto less = with_delta(book, delta, -1);
    if (!less) return failure(less.error());
    book.apply(*less);
  }
  return {};
}

UsageEntry::Prices prices_of(const Context& context, Time until) {
  const Flags& flags = context.policy->settings().flags;
  UsageEntry::Prices prices{until, flags.max_tres, flags.max_tres_gres, context.policy->tres(), {}};
  for (const Partition& partition : context.cluster->partitions) {
    prices.weights.emplace_back(partition.name, partition.billing_weights);
  }
  return prices;
}

std::vector<std::string> ledger_names(const UsageBooks& books) {
  std::vector<std::string> names(1);
  for (const LedgerRule& rule : books.context.policy->parameters().ledgers)
    names.push_back(rule.name);
  return names;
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

}  // namespace priority
