// SPDX-License-Identifier: GPL-2.0-or-later
// Where a receipt's charges lie, and how much of them is left. Charging, refunding and rebuilding
// all go through Books::visit().
#include <algorithm>
#include <cmath>

#include "priority/books.h"

namespace priority {
namespace {

constexpr std::uint32_t kByTime = 0xffffffff;

}  // namespace

// Calls `each` with the ledger, book, holder, counters for a second, and first second of each
// charge that the receipt makes.
void Books::for_each_payer(const Receipt& receipt, Scope scope, const auto& each) const {
  const Rate& rate = receipt.rate;
  std::vector<double>& per_second = per_second_;
  for (const Ledger& ledger : state_.ledgers) {
    const bool named = ledger.is_named();
    if ((scope & (named ? kNamed : kSlurms)) == 0) continue;
    const auto price = receipt.price_in(ledger.name);
    if (!price || std::isnan(price->rate)) continue;
    per_second.assign(named ? std::size_t{kFirstTresCounter} : main().width(), 0);
    const double factor = std::max(price->factor, 0.0);
    const double billing = std::isfinite(price->rate) ? std::max(price->rate, 0.0) : 0;
    per_second[kRawCounter] = factor * billing;
    per_second[kWallCounter] = factor;
    for (std::size_t i = 0; i < std::min(rate.tres.size(), per_second.size() - kFirstTresCounter);
         ++i) {
      const bool repriced = i == kBilling && price->rate != rate.billing;
      per_second[kFirstTresCounter + i] = factor * (repriced ? std::floor(billing) : rate.tres[i]);
    }
    const BookName name{ledger.name, price->split ? receipt.details.partition : ""};
    const auto pay = [&](Holder holder) {
      if (!holder.is_nobody()) each(ledger, name, holder, per_second, price->from);
    };
    if (ledger.name != kQosLedger) {
      pay(rate.holder);
      if (price->day != 0 && !rate.holder.is_nobody()) {
        each(ledger, BookName{ledger.name, "", false, price->day}, rate.holder, per_second,
             price->from);
      }
      continue;
    }
    pay({Holder::kQos, rate.qos});
    if (rate.partition_qos != rate.qos) pay({Holder::kQos, rate.partition_qos});
  }
}

// Takes a part through the events that came after it. A debit is placed among them by
// `first_event`, and a run by its time.
void Books::follow(const Part& part, std::uint32_t first_event, const Visit& visit) const {
  const std::span<const std::uint32_t> positions = history_.concerning(part.holder, main());
  std::vector<double> left;
  for (Time from = part.stretch.from; from < part.stretch.to;) {
    Time to = part.stretch.to;
    Holder holder = part.holder;
    std::span<const double> per_second = part.per_second;
    for (const std::uint32_t at : positions) {
      const UsageEvent& event = history_.events()[at];
      const bool removal = event.kind == UsageEvent::kRemoval;
      const Time until = removal ? event.other : event.time;
      if (first_event == kByTime ? until <= from : at < first_event) continue;
      const bool cut = event.kind <= UsageEvent::kCredit && event.ledger == part.ledger.name &&
                       !(part.book.previous && event.time >= part.ledger.since);
      if (!(removal || cut) || !history_.covers(at, holder, main())) continue;
      if (first_event == kByTime) to = std::min(to, until);
      if (removal) {
        holder.id = event.parent;
        continue;
      }
      if (per_second.data() != left.data()) left.assign(per_second.begin(), per_second.end());
      per_second = left;
      for (const std::size_t counter : counters_moved(event)) left[counter] *= event.amount;
    }
    visit({part.ledger, part.book, holder, per_second, {from, to}});
    from = to;
  }
}

void Books::visit(const Receipt& receipt, Stretch within, Scope scope, const Visit& visit) const {
  for_each_payer(
      receipt, scope,
      [&](const Ledger& ledger, const BookName& name, Holder holder,
          std::span<const double> per_second, Time first) {
        for (const Stretch& each : receipt.stretches) {
          const Time from = std::max({each.from, within.from, first});
          const Time to = std::min(each.to, within.to);
          if (name.day != 0) {  // no event moves it
            if (to > from) visit({ledger, name, holder, per_second, {from, to}});
            continue;
          }
          if (to > std::max(from, ledger.since)) {
            follow({ledger, name, holder, per_second, {std::max(from, ledger.since), to}}, kByTime,
                   visit);
          }
          if (ledger.previous_since == 0 || from >= ledger.since) continue;
          const Stretch before{std::max(from, ledger.previous_since), std::min(to, ledger.since)};
          follow({ledger, {name.ledger, name.partition, true}, holder, per_second, before}, kByTime,
                 visit);
        }
      });
}

// A debit counts as a run of one second, at the rate that is worth its amount when it is made.
void Books::visit_debit(std::uint32_t at, const Visit& visit) const {
  const UsageEvent& event = history_.events()[at];
  const Ledger* owner = event.kind == UsageEvent::kDebit ? ledger(event.ledger) : nullptr;
  if (owner == nullptr || event.ids.empty()) return;
  const bool previous = event.time < owner->since;
  if (previous && (owner->previous_since == 0 || event.time < owner->previous_since)) return;
  const auto half_life =
      static_cast<double>(owner->eras[owner->era_before(event.time + 1)].rules.half_life);
  std::vector<double> per_second(owner->is_named() ? std::size_t{kFirstTresCounter}
                                                   : main().width());
  for (const std::size_t counter : counters_moved(event)) {
    per_second[counter] = event.amount / decayed_seconds(0, 1, 0, half_life);
  }
  follow({*owner,
          {event.ledger, event.partition, previous},
          {event.holders, event.ids[0]},
          per_second,
          {event.time, event.time + 1}},
         at + 1, visit);
}

void Books::visit_debits(const Visit& visit) const {
  for (std::uint32_t at = 0; at < history_.events().size(); ++at) visit_debit(at, visit);
}

void Books::charge(const Receipt& receipt, Stretch within, Scope scope,
                   std::vector<Counters>* added) {
  if (within.to <= within.from) return;
  visit(receipt, within, scope, [&](const Part& part) {
    if (part.book.day != 0) {
      const auto seconds = static_cast<double>(part.stretch.to - part.stretch.from);
      return daily().add({part.book.ledger, part.holder.kind, part.book.day}, part.holder.id,
                         seconds * part.per_second[kRawCounter]);
    }
    const double seconds =
        book(part.book).charge(part.holder, part.per_second, part.stretch.from, part.stretch.to);
    if (added == nullptr) return;
    std::vector<double>& values = added->emplace_back(Counters{part.holder, {}}).values;
    for (const double each : part.per_second) values.push_back(seconds * each);
  });
}

Holder Books::heir(Holder holder) const {
  for (const std::uint32_t at : history_.concerning(holder, main())) {
    const UsageEvent& event = history_.events()[at];
    if (event.kind == UsageEvent::kRemoval && event.other == UsageEvent::kNotYet &&
        history_.covers(at, holder, main())) {
      holder.id = event.parent;
    }
  }
  return holder;
}

void Books::flow(const Receipt& receipt, int sign) {
  for_each_payer(receipt, kAll,
                 [&](const Ledger& /*ledger*/, const BookName& name, Holder holder,
                     std::span<const double> per_second, Time /*first*/) {
                   if (name.day != 0) {
                     return daily().flow({name.ledger, holder.kind, name.day}, holder.id,
                                         per_second[kRawCounter], sign);
                   }
                   book(name).flow(heir(holder), per_second, receipt.rate.billing, sign);
                 });
}

void Books::stop_flows() {
  for (auto& [name, each] : state_.books) each.stop_flows();
  daily().stop_flows();
}

}  // namespace priority
