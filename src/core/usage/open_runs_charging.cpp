// SPDX-License-Identifier: GPL-2.0-or-later
// Prices the runs that open_runs.cpp has noted, and charges them to the books.
#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "priority/open_runs.h"

namespace priority {
namespace {

using State = Run::State;

void add_prices(Books& books, Pricer& pricer, Receipt& receipt, Time from) {
  for (const LedgerRule& rule : pricer.rules()) {
    if (receipt.price_in(rule.name) || books.ledger(rule.name) == nullptr) continue;
    Price& price = receipt.prices.emplace_back(pricer.price(rule, receipt));
    price.from = from;
    if (std::isnan(price.rate)) books.count_unpriced(rule.name, receipt.job_id);
  }
}

// A ledger that has come to keep grants takes in all that the run has paid there.
void add_days(Books& books, Pricer& pricer, OpenRun& open) {
  Receipt& receipt = open.receipt;
  for (const LedgerRule& rule : pricer.rules()) {
    auto price = receipt.price_in(rule.name);
    if (rule.grants.empty() || !price || price->day != 0) continue;
    price->day = pricer.price(rule, receipt).day;
    receipt.set_price(*price);
    const Holder holder = receipt.rate.holder;
    if (std::isnan(price->rate) || holder.is_nobody()) continue;
    const Time paid =
        receipt.seconds(price->from) - receipt.seconds(std::max(price->from, open.charged_named));
    books.daily().add({rule.name, holder.kind, price->day}, holder.id,
                      price->rate * static_cast<double>(paid));
  }
}

// Prices the run if it is new, and charges it as far as both it and the books have come.
void charge_due(Books& books, Pricer& pricer, OpenRun& open) {
  if (!std::exchange(open.priced, true)) {
    pricer.name(open.receipt);
    add_prices(books, pricer, open.receipt, 0);
  }
  const Time until = std::min(open.until, books.time());
  books.charge(open.receipt, {open.charged, until}, Books::kSlurms);
  books.charge(open.receipt, {open.charged_named, until}, Books::kNamed);
  open.charged = std::max(open.charged, until);
  open.charged_named = std::max(open.charged_named, until);
}

// Takes a running run to the books' time exactly, if it can be. It was running when it was last
// seen, so time after the books' can be dropped: the flow will charge that.
bool bring_to_present(const Books& books, OpenRun& open) {
  const Time now = books.time();
  std::vector<Stretch>& stretches = open.receipt.stretches;
  const bool ends_at_until = !stretches.empty() && stretches.back().to == open.until;
  if (open.charged > now ||
      (open.until > now && !(ends_at_until && stretches.back().from <= now))) {
    return false;
  }
  if (!ends_at_until) stretches.push_back({open.until, now});
  stretches.back().to = open.until = now;
  if (stretches.back().from == now) stretches.pop_back();
  return true;
}

bool is_charged(const OpenRun& open) {
  return open.priced && std::min(open.charged, open.charged_named) >= open.until;
}

}  // namespace

// Whatever changes who pays, or the ledgers, raises the books' revision.
void OpenRuns::renew_flows(Books& books) {
  if (keeps_flows_ || std::exchange(flows_made_, books.revision()) == books.revision()) return;
  books.stop_flows();
  for (const auto& [job_id, open] : open_) {
    if (open.flowing) books.flow(open.receipt, 1);
  }
}

std::vector<Books::Counters> OpenRuns::post(Books& books, std::span<const std::uint32_t> job_ids) {
  std::vector<Books::Counters> added;
  const auto charge = [&](OpenRun& open) {
    books.charge(open.receipt, {open.charged, open.until}, Books::kSlurms, &added);
    open.charged = std::max(open.charged, open.until);
    books.mark_seen(open.until);
  };
  IdIndex wanted;
  for (const std::uint32_t job_id : job_ids) {
    wanted.insert(job_id, 0);
    if (const auto open = open_.find(job_id); open != open_.end() && !open->second.flowing) {
      charge(open->second);
      touch(job_id);
    }
  }
  // The pieces that were just closed are not saved yet. After one job's end, they are the last.
  for (std::size_t at = closed_.size(); at-- > closed_saved_.value_or(0);) {
    if (wanted.find(closed_[at].receipt.job_id) != kNoIndex) {
      charge(closed_[at]);
    } else if (job_ids.size() == 1 && closed_[at].charged >= closed_[at].until) {
      break;
    }
  }
  return added;
}

void OpenRuns::settle(Books& books, Pricer& pricer, Time now) {
  renew_flows(books);
  books.advance(now);
  renew_flows(books);
  for (OpenRun& closed : closed_) charge_due(books, pricer, closed);
  if (!closed_.empty()) closed_saved_.reset();

  std::vector<std::uint32_t> job_ids = std::exchange(unsettled_, {});
  std::ranges::sort(job_ids);
  job_ids.erase(std::unique(job_ids.begin(), job_ids.end()), job_ids.end());
  for (const std::uint32_t job_id : job_ids) {
    const auto found = open_.find(job_id);
    if (found == open_.end() || found->second.flowing) continue;
    OpenRun& open = found->second;
    touch(job_id);
    const bool runs = open.state == State::kRunning;
    open.flowing = runs && bring_to_present(books, open);
    charge_due(books, pricer, open);
    if (open.flowing) {
      books.flow(open.receipt, 1);
    } else if (runs || !is_charged(open)) {
      unsettled_.push_back(job_id);
    }
  }
}

void OpenRuns::price_in_new_ledgers(Books& books, Pricer& pricer) {
  const auto lacks_price = [&](const OpenRun& open) {
    return open.priced && std::ranges::any_of(pricer.rules(), [&](const LedgerRule& rule) {
             const auto price = open.receipt.price_in(rule.name);
             return !price || (price->day == 0 && !rule.grants.empty());
           });
  };
  for (auto& [job_id, open] : open_) {
    if (!lacks_price(open)) continue;
    stop_flow(books, open);
    add_days(books, pricer, open);
    add_prices(books, pricer, open.receipt, books.time());
  }
}

const Receipt* OpenRuns::receipt_of(std::uint32_t job_id) const {
  const auto open = open_.find(job_id);
  return open != open_.end() ? &open->second.receipt : nullptr;
}

bool OpenRuns::has_uncharged() const { return !std::ranges::all_of(closed_, is_charged); }

std::vector<Receipt> OpenRuns::take_receipts() {
  std::vector<Receipt> receipts;
  for (OpenRun& closed : std::exchange(closed_, {})) {
    if (is_charged(closed)) {
      receipts.push_back(std::move(closed.receipt));
    } else {
      closed_.push_back(std::move(closed));
    }
  }
  if (!receipts.empty()) closed_saved_.reset();
  return receipts;
}

void OpenRuns::revise(Books& books, const std::function<void(Receipt&, bool)>& change) {
  for (OpenRun& closed : closed_) change(closed.receipt, closed.until <= books.time());
  closed_saved_.reset();
  for (auto& [job_id, open] : open_) {
    stop_flow(books, open);
    change(open.receipt, false);
  }
}

void OpenRuns::set_tres(Books& books, const TresNames& tres) {
  if (tres == books.tres()) return;
  revise(books, [&](Receipt& receipt, bool) { receipt.reorder_tres(books.tres(), tres); });
  books.set_tres(tres);
}

void OpenRuns::rewind(Books& books, OpenRuns later, Books later_books,
                      std::span<const Receipt> given_up, Time at, Time jump) {
  const auto stop = [](Receipt&, bool) {};
  const auto key_of = [](const Receipt& receipt) {
    return std::tuple(receipt.job_id, receipt.start,
                      receipt.stretches.empty() ? 0 : receipt.stretches[0].from);
  };
  revise(books, stop);
  std::map<std::tuple<std::uint32_t, Time, Time>, std::pair<Time, Time>> charged;
  const auto note = [&](const OpenRun& open) {
    charged[key_of(open.receipt)] = {open.charged, open.charged_named};
  };
  std::ranges::for_each(closed_, note);
  for (const auto& [job_id, open] : open_) note(open);

  later.revise(later_books, stop);
  for (auto receipt = given_up.rbegin(); receipt != given_up.rend(); ++receipt) {
    OpenRun& closed = later.closed_.emplace_front(OpenRun{*receipt, State::kFinished});
    closed.until = receipt->ended() + receipt->lead;
    closed.priced = true;
  }
  const auto true_time = [&](Time& time) { time = time <= at ? time : std::max(at, time - jump); };
  const auto take_over = [&](OpenRun& open) {
    for (Stretch& each : open.receipt.stretches) {
      true_time(each.from);
      true_time(each.to);
    }
    for (Price& price : open.receipt.prices) true_time(price.from);
    true_time(open.began);
    true_time(open.until);
    std::tie(open.charged, open.charged_named) = charged[key_of(open.receipt)];
    std::erase_if(open.receipt.stretches, [](const Stretch& each) { return each.from == each.to; });
  };
  std::ranges::for_each(later.closed_, take_over);
  for (auto& [job_id, open] : later.open_) take_over(open);
  for (auto& [job_id, ended] : later.ended_) {
    true_time(ended.began);
    true_time(ended.until);
  }
  *this = std::move(later);
  flows_made_.reset();
}

OpenRuns OpenRuns::unsettled() const {
  OpenRuns copy;
  copy.closed_ = closed_;
  copy.unsettled_ = unsettled_;
  copy.keeps_flows_ = true;
  for (const std::uint32_t job_id : unsettled_) {
    if (const auto open = open_.find(job_id); open != open_.end()) copy.open_.insert(*open);
  }
  return copy;
}

}  // namespace priority
