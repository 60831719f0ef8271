// SPDX-License-Identifier: GPL-2.0-or-later
// Turns sightings of runs into charges, each second once.
#include <algorithm>
#include <cmath>

#include "priority/ledger.h"

namespace priority {
namespace {

using Mark = LedgerState::Mark;
using State = Run::State;

Mark unstarted(const Run& run) {
  return {State::kRunning, false, run.start, run.start, 0, 0, run.rate};
}

}  // namespace

std::vector<Ledger::Charge> Ledger::post(const Run& run) {
  std::vector<Charge> charges;
  observe(run, &charges);
  return charges;
}

void Ledger::assume_charged(const Run& run, Time since) {
  if (run.start == 0 || since <= run.start) return;
  const auto [found, added] = state_.marks.try_emplace(run.job_id);
  if (!added && found->second.start >= run.start) return;
  touch_mark(run.job_id);
  Mark& mark = found->second = unstarted(run);
  mark.until = std::min(since, run.until);
  // All that is known of the time since then is the last stretch of running.
  const Time uncharged = std::max<Time>(0, run.until - std::max(since, run.resumed));
  mark.seconds = std::max<Time>(0, run.seconds - uncharged);
  mark.resized = run.resized;
  if (run.until <= since) mark.state = run.state;
}

void Ledger::forget_runs(const std::function<bool(std::uint32_t)>& gone) {
  constexpr Time kKeptFor = 900;  // Slurm saves its jobs at least every 300 s
  for (auto entry = state_.marks.begin(); entry != state_.marks.end();) {
    Mark& mark = entry->second;
    const bool over = gone(entry->first);
    const bool expired = over && std::abs(state_.time - mark.until) > kKeptFor;
    if (expired || (over && mark.state != State::kFinished)) touch_mark(entry->first);
    if (over) mark.state = State::kFinished;
    if (expired) forgotten_ = std::max(forgotten_, mark.until);
    entry = expired ? state_.marks.erase(entry) : std::next(entry);
  }
}

void Ledger::observe(const Run& run, std::vector<Charge>* charges) {
  const bool never_ran = run.start == 0 || (run.state == State::kFinished && run.seconds <= 0);
  auto found = state_.marks.find(run.job_id);
  if (found != state_.marks.end() && found->second.start != run.start) {
    // Requeued since it was last seen. Slurm has wiped the end of that run, but not long before
    // it renewed the submit time.
    Mark& old = found->second;
    touch_mark(run.job_id);
    if (old.state == State::kRunning) charge(old.rate, old.until, run.submitted, charges);
    if (old.state != State::kFinished) old.until = std::max(old.until, run.submitted);
    old.state = State::kFinished;
    if (never_ran) return;
    forgotten_ = std::max(forgotten_, old.until);
    old = unstarted(run);
  } else if (found == state_.marks.end()) {
    if (never_ran) return;
    touch_mark(run.job_id);
    found = state_.marks.emplace(run.job_id, unstarted(run)).first;
  }

  Mark& mark = found->second;
  if (mark.state == State::kFinished) return;
  const Time elapsed = run.until - mark.until;
  const Time owed = std::min(run.seconds - mark.seconds, elapsed);
  const Holder holder = mark.inherited ? mark.rate.holder : run.rate.holder;

  const bool resized = run.resized != mark.resized;
  const bool still_suspended = mark.state == State::kSuspended && run.state == mark.state &&
                               elapsed == 0 && !resized && holder == mark.rate.holder;
  if (!still_suspended) touch_mark(run.job_id);
  const Rate earlier = resized ? mark.rate : Rate();
  mark.rate = run.rate;
  mark.rate.holder = holder;
  const auto charge_stretch = [&](Time from, Time to) {
    const Time change = resized ? std::clamp(run.resized, from, to) : from;
    charge(earlier, from, change, charges);
    charge(mark.rate, change, to, charges);
  };
  if (owed > 0) {
    // What does not fit after the last resumption was run straight after the mark.
    const Time last = std::clamp<Time>(run.until - std::max(run.resumed, mark.until), 0, owed);
    charge_stretch(mark.until, mark.until + owed - last);
    charge_stretch(run.until - last, run.until);
  }
  // Also when the clock has gone back, so that charging goes on from the new time.
  mark.state = run.state;
  mark.until = run.until;
  mark.seconds = run.seconds;
  mark.resized = run.resized;
}

void Ledger::charge(const Rate& rate, Time from, Time to, std::vector<Charge>* charges) {
  if (closed_) to = std::min(to, state_.time);
  if (to <= from || !(rate.usage_factor > 0)) return;
  const Time counted_from = std::max(from, state_.cleared);
  // Bounds the value of a charge that a wrong clock puts far ahead of the ledger.
  const Time valued_at = std::max(state_.time, to - static_cast<Time>(half_life_));
  const double decayed = decayed_seconds(static_cast<double>(counted_from), static_cast<double>(to),
                                         static_cast<double>(valued_at), half_life_);
  const double billing = std::isfinite(rate.billing) ? std::max(rate.billing, 0.0) : 0;
  const auto per_second = [&](std::size_t counter) {
    if (counter < kFirstTresCounter) return counter == kRawCounter ? billing : 1;
    return counter - kFirstTresCounter < rate.tres.size() ? rate.tres[counter - kFirstTresCounter]
                                                          : 0;
  };

  const auto add = [&](Holder holder) {
    if (holder.id == 0 && holder.kind != Holder::kUser) return;
    const std::uint32_t at = row(holder);
    touch(holder, counted_from);
    const double seconds =
        rate.usage_factor * (state_.rows[at].no_decay ? static_cast<double>(to - from) : decayed);
    const std::span<double> values = counters_at(at);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += seconds * per_second(i);
    if (charges != nullptr) {
      auto& added = charges->emplace_back(Charge{holder, std::vector<double>(values.size())});
      for (std::size_t i = 0; i < values.size(); ++i) added.counters[i] = seconds * per_second(i);
    }
    if (holder.kind == Holder::kQos) return;
    for (Window& window : state_.windows) {
      window.charge(at, rate.usage_factor * per_second(counter_of(window)), counted_from, to,
                    valued_at, half_life_);
    }
  };
  add(rate.holder);
  add({Holder::kQos, rate.qos});
  if (rate.partition_qos != rate.qos) add({Holder::kQos, rate.partition_qos});
}

}  // namespace priority
