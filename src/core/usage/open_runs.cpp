// SPDX-License-Identifier: GPL-2.0-or-later
// Sightings become stretches of receipts. open_runs_charging.cpp charges them.
#include "priority/open_runs.h"

#include <algorithm>
#include <utility>

#include "priority/valuation.h"

namespace priority {
namespace {

using State = Run::State;

void add_stretch(Receipt& receipt, Time from, Time to) {
  if (to <= from) return;
  if (!receipt.stretches.empty() && receipt.stretches.back().to == from) {
    receipt.stretches.back().to = to;
  } else {
    receipt.stretches.push_back({from, to});
  }
}

// Nobody knows how much of an outage a run used whose end is reported just after it.
void leave_out_outage(Books& books, OpenRun& open) {
  const auto outage = books.outage_before(open.until);
  if (!outage) return;
  Receipt& receipt = open.receipt;
  Valuation paid(books);
  paid.add(receipt, {outage->from, std::min(outage->to, open.charged)}, Books::kSlurms);
  paid.add(receipt, {outage->from, std::min(outage->to, open.charged_named)}, Books::kNamed);
  books.correct(paid.total(), -1);
  receipt.outage = receipt.seconds(outage->from) - receipt.seconds(outage->to);
  for (const Stretch& each : std::exchange(receipt.stretches, {})) {
    add_stretch(receipt, each.from, std::min(each.to, outage->from));
    add_stretch(receipt, std::max(each.from, outage->to), each.to);
  }
}

}  // namespace

void OpenRuns::touch(std::uint32_t job_id) {
  if (tracked_) unsaved_.push_back(job_id);
}

void OpenRuns::stop_flow(Books& books, OpenRun& open) {
  if (open.flowing) {
    renew_flows(books);
    books.flow(open.receipt, -1);
    open.flowing = false;
    add_stretch(open.receipt, open.until, books.time());
    open.until = open.charged = open.charged_named = books.time();
  }
  unsettled_.push_back(open.receipt.job_id);
  touch(open.receipt.job_id);
}

void OpenRuns::close(Books& books, OpenRun& open) {
  if (open.receipt.stretches.empty() && open.receipt.outage == 0) return;
  OpenRun& closed = closed_.emplace_back(open);
  closed.state = State::kFinished;
  if (!open.receipt.stretches.empty()) {
    closed.until = std::max(closed.until, open.receipt.stretches.back().to);
  }
  closed.receipt.lead = books.lead();
}

void OpenRuns::end(Books& books, OpenRun& open) {
  const std::uint32_t job_id = open.receipt.job_id;
  close(books, open);
  ended_[job_id] = {job_id, open.receipt.start, open.began, open.until};
  open_.erase(job_id);
}

// The rest of the run gets a receipt of its own. Only a new size is priced anew.
void OpenRuns::split(Books& books, OpenRun& open, const Rate& rate) {
  Receipt& receipt = open.receipt;
  close(books, open);
  receipt.stretches.clear();
  receipt.flags = 0;
  if (rate.tres != receipt.rate.tres) {
    receipt.prices.clear();
    open.priced = false;
  }
  for (Price& price : receipt.prices) {
    if (price.ledger == kMainLedger || price.ledger == kQosLedger) price.factor = rate.usage_factor;
  }
  receipt.rate = rate;
}

// The run's entry, which is made if the run is new. Null if there is nothing to charge.
OpenRun* OpenRuns::start(Books& books, const Run& run) {
  const Time began = books.own_time(run.start);
  const auto found = open_.find(run.job_id);
  if (found != open_.end()) {
    OpenRun& open = found->second;
    if (open.receipt.start == run.start) return &open;
    // A crash can bring back Slurm's record of an earlier run.
    if (run.start != 0 && began < open.began) return nullptr;
    // Requeued since it was last seen. Slurm has wiped the end of that run, but not long before it
    // renewed the submit time.
    stop_flow(books, open);
    const Time requeued = std::max(open.until, books.own_time(run.submitted));
    if (open.state == State::kRunning) add_stretch(open.receipt, open.until, requeued);
    open.until = requeued;
    leave_out_outage(books, open);
    end(books, open);
  }
  if (run.start == 0 || (run.state == State::kFinished && run.seconds <= 0)) return nullptr;
  if (const auto last = ended_.find(run.job_id); last != ended_.end()) {
    if (last->second.start == run.start || began < last->second.began) return nullptr;
    ended_.erase(last);
  }
  OpenRun& open = open_[run.job_id];
  open.receipt.job_id = run.job_id;
  open.receipt.start = open.basis = run.start;
  open.receipt.rate = run.rate;
  open.receipt.rate.tres.resize(books.tres().size());
  open.began = open.until = began;
  open.resized = run.resized;
  if (run.rate.holder.kind == Holder::kUser) books.book({}).row(run.rate.holder);
  return &open;
}

void OpenRuns::extend(Books& books, OpenRun& open, const Run& run, const RunDetails& details) {
  Receipt& receipt = open.receipt;
  Rate rate = run.rate;
  rate.tres.resize(books.tres().size());
  // Slurm takes the id off a job whose association is removed.
  if (rate.holder.is_nobody()) rate.holder = receipt.rate.holder;
  const Time basis = run.state == State::kSuspended ? run.seconds : run.until - run.seconds;
  if (run.state == open.state && basis == open.basis && run.resized == open.resized &&
      rate == receipt.rate && receipt.details.submit != 0 &&
      (open.flowing || run.state == State::kSuspended)) {
    return;
  }
  stop_flow(books, open);
  if (receipt.details.submit == 0) receipt.details = details;

  const Time from = open.until;
  const Time to = std::max(from, books.own_time(run.until));
  const Time ran = open.state == State::kSuspended
                       ? run.seconds - open.basis
                       : to - from - (run.until - run.seconds - open.basis);
  const Time owed = std::clamp<Time>(ran, 0, to - from);
  // What does not fit after the last resumption was run straight after `from`.
  const Time resumed = run.resumed != 0 ? std::max(books.own_time(run.resumed), from) : from;
  const Time last = std::clamp<Time>(to - resumed, 0, owed);
  const auto add_between = [&](Time lower, Time upper) {
    add_stretch(receipt, std::max(from, lower), std::min(from + owed - last, upper));
    add_stretch(receipt, std::max(to - last, lower), std::min(to, upper));
  };
  const Time change =
      run.resized != open.resized ? std::clamp(books.own_time(run.resized), from, to) : from;
  add_between(from, change);
  if (rate != receipt.rate) split(books, open, rate);
  add_between(change, to);

  if (owed > 0 || run.state == State::kRunning) open.until = to;
  open.state = run.state;
  open.basis = basis;
  open.resized = run.resized;
  if (run.state != State::kFinished) return;
  if (!run.cancelled) leave_out_outage(books, open);
  end(books, open);
}

void OpenRuns::see(Books& books, const Run& run, const RunDetails& details) {
  if (OpenRun* open = start(books, run)) extend(books, *open, run, details);
}

void OpenRuns::see(Books& books, const Run& run, const RunDetails& details,
                   std::vector<Price> prices) {
  OpenRun* open = start(books, run);
  if (open == nullptr) return;
  if (!std::exchange(open->priced, true)) open->receipt.prices = std::move(prices);
  extend(books, *open, run, details);
}

void OpenRuns::pass_over(const Books& books, const Run& run) {
  if (open_.contains(run.job_id) || ended_.contains(run.job_id)) return;
  ended_[run.job_id] = {run.job_id, run.start, books.own_time(run.start),
                        books.own_time(run.until)};
  touch(run.job_id);
}

void OpenRuns::mark_imported(const Books& books) {
  const auto mark = [&](OpenRun& open) {
    Receipt& receipt = open.receipt;
    receipt.flags |= Receipt::kImported;
    if (open.priced || open.resized == 0 || receipt.rate.holder.kind == Holder::kUser) return;
    const Time resized = books.own_time(open.resized);
    for (const Stretch& each : std::exchange(receipt.stretches, {})) {
      add_stretch(receipt, std::max(each.from, resized), each.to);
    }
  };
  for (OpenRun& closed : closed_) mark(closed);
  for (auto& [job_id, open] : open_) mark(open);
}

void OpenRuns::forget(Books& books, const std::function<bool(std::uint32_t)>& gone) {
  constexpr Time kKeptFor = 900;  // Slurm saves its jobs at least every 300 s
  std::erase_if(ended_, [&](const auto& each) {
    const bool expired = books.time() - each.second.until > kKeptFor && gone(each.first);
    if (expired) touch(each.first);
    return expired;
  });
  for (auto next = open_.begin(); next != open_.end();) {
    OpenRun& open = next++->second;
    if (!gone(open.receipt.job_id)) continue;
    stop_flow(books, open);
    open.receipt.flags |= Receipt::kEndUnseen;
    leave_out_outage(books, open);
    end(books, open);
  }
}

void OpenRuns::end_at(Books& books, std::uint32_t job_id, Time time) {
  const auto found = open_.find(job_id);
  if (found == open_.end()) return;
  OpenRun& open = found->second;
  stop_flow(books, open);
  add_stretch(open.receipt, open.until, time);
  open.until = std::max(open.until, time);
  if (!open.receipt.stretches.empty()) closed_.push_back(std::move(open));
  open_.erase(found);
}

bool OpenRuns::knows(const Run& run) const {
  if (const auto open = open_.find(run.job_id); open != open_.end()) {
    return open->second.receipt.start == run.start;
  }
  const auto ended = ended_.find(run.job_id);
  return ended != ended_.end() && ended->second.start == run.start;
}

std::optional<Holder> OpenRuns::payer(std::uint32_t job_id) const {
  const auto open = open_.find(job_id);
  return open != open_.end() ? std::optional(open->second.receipt.rate.holder) : std::nullopt;
}

RunChanges OpenRuns::changes(bool whole) const {
  RunChanges result;
  if (whole) {
    for (const auto& [job_id, open] : open_) result.open.push_back(open);
    for (const auto& [job_id, ended] : ended_) result.ended.push_back(ended);
  } else {
    result.dropped = unsaved_;
    std::ranges::sort(result.dropped);
    result.dropped.erase(std::unique(result.dropped.begin(), result.dropped.end()),
                         result.dropped.end());
  }
  for (const std::uint32_t job_id : result.dropped) {
    if (const auto open = open_.find(job_id); open != open_.end()) {
      result.open.push_back(open->second);
    } else if (const auto ended = ended_.find(job_id); ended != ended_.end()) {
      result.ended.push_back(ended->second);
    }
  }
  result.keeps_closed = !whole && closed_saved_;
  const std::size_t first = result.keeps_closed ? closed_saved_.value_or(0) : 0;
  result.closed.assign(closed_.begin() + static_cast<std::ptrdiff_t>(first), closed_.end());
  return result;
}

void OpenRuns::mark_saved() {
  tracked_ = true;
  unsaved_.clear();
  closed_saved_ = closed_.size();
}

void OpenRuns::apply(RunChanges changes) {
  for (const std::uint32_t job_id : changes.dropped) {
    open_.erase(job_id);
    ended_.erase(job_id);
  }
  for (OpenRun& open : changes.open) {
    const std::uint32_t job_id = open.receipt.job_id;
    if (!open.flowing) unsettled_.push_back(job_id);
    open_[job_id] = std::move(open);
  }
  for (const EndedRun& ended : changes.ended) ended_[ended.job_id] = ended;
  if (!changes.keeps_closed) closed_.clear();
  std::ranges::move(changes.closed, std::back_inserter(closed_));
  flows_made_.reset();
}

}  // namespace priority
