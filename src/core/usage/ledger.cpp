// SPDX-License-Identifier: GPL-2.0-or-later
// The ledger's rows: who has one, and how they decay. ledger_runs.cpp charges them.
#include "priority/ledger.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "priority/calendar.h"

namespace priority {
namespace {

// Less than this is nothing; and arithmetic near the smallest double is very slow.
constexpr double kNegligible = 1e-200;

}  // namespace

Ledger::Ledger(LedgerState state) : state_(std::move(state)) {
  remove_rows(std::vector<bool>(state_.rows.size()));
}

void Ledger::configure(const Policy& policy) {
  half_life_ = static_cast<double>(policy.settings().half_life);
  reset_period_ = policy.settings().reset_period;
  ledgers_ = policy.ledgers();
  reads_running_ = policy.needs().any(Need::kRunning);
  if (policy.tres() != state_.tres) rename_tres(policy.tres());
  configure_windows(policy.parameters().usage_window);
}

void Ledger::configure(const Rules& rules) {
  half_life_ = static_cast<double>(rules.half_life);
  sparse_ = true;
  closed_ = rules.closed;
  configure_windows(rules.window);
}

void Ledger::rename_tres(const TresNames& tres) {
  touch_all();
  const std::size_t new_width = kFirstTresCounter + tres.size();
  std::vector<std::optional<std::size_t>> was(tres.size());
  for (std::size_t i = 0; i < tres.size(); ++i) was[i] = find_tres(state_.tres, tres[i]);
  const auto carry_over = [&](std::span<const double> old, double* fresh) {
    for (std::size_t i = 0; i < was.size(); ++i) {
      const std::size_t from = was[i].value_or(old.size());
      if (from < old.size()) fresh[i] = old[from];
    }
  };

  std::vector<double> fresh(state_.rows.size() * new_width);
  for (std::uint32_t at = 0; at < state_.rows.size(); ++at) {
    std::copy_n(counters(at).begin(), kFirstTresCounter, &fresh[at * new_width]);
    carry_over(counters(at).subspan(kFirstTresCounter),
               fresh.data() + at * new_width + kFirstTresCounter);
  }
  for (auto& [id, mark] : state_.marks) {
    const auto old = std::exchange(mark.rate.tres, std::vector<double>(tres.size()));
    carry_over(old, mark.rate.tres.data());
  }
  state_.counters = std::move(fresh);
  state_.tres = tres;
}

void Ledger::configure_windows(Time length) {
  TresNames counted{""};
  for (const std::size_t tres : ledgers_) counted.push_back(state_.tres[tres]);
  if (length == 0) counted.clear();
  const auto same = [&](const Window& window, const std::string& tres) {
    return window.tres == tres && window.length == length;
  };
  if (std::ranges::equal(state_.windows, counted, same)) return;
  touch_all();
  std::vector<Window> old = std::exchange(state_.windows, {});
  for (const std::string& tres : counted) {
    const auto kept = std::find_if(old.begin(), old.end(),
                                   [&](const Window& window) { return window.tres == tres; });
    if (kept != old.end()) {
      state_.windows.push_back(kept->length == length ? std::move(*kept)
                                                      : kept->with_length(length, state_.time));
      old.erase(kept);
      continue;
    }
    Window& window = state_.windows.emplace_back(tres, length, state_.time);
    window.resize(state_.rows.size());
    const std::size_t counter = counter_of(window);
    for (std::uint32_t at = 0; at < state_.rows.size(); ++at) {
      window.spread_evenly(at, counters(at)[counter], state_.time);
    }
  }
}

std::size_t Ledger::counter_of(const Window& window) const {
  if (window.tres.empty()) return kRawCounter;
  return kFirstTresCounter + find_tres(state_.tres, window.tres).value_or(0);
}

std::uint32_t Ledger::row(Holder holder) {
  const auto fresh = static_cast<std::uint32_t>(state_.rows.size());
  const std::uint32_t at = index_[holder.kind].insert(holder.id, fresh);
  if (at == fresh) {
    touch(holder);
    state_.rows.push_back({holder});
    state_.counters.resize(state_.rows.size() * width());
    for (Window& window : state_.windows) window.resize(state_.rows.size());
  }
  return at;
}

void Ledger::remove_rows(const std::vector<bool>& removed) {
  index_ = {};
  std::uint32_t kept = 0;
  for (std::uint32_t at = 0; at < state_.rows.size(); ++at) {
    const Holder holder = state_.rows[at].holder;
    if (removed[at]) touch(holder);
    if (removed[at] || index_[holder.kind].insert(holder.id, kept) != kept) continue;
    if (kept != at) {
      state_.rows[kept] = state_.rows[at];
      std::copy_n(counters(at).begin(), width(), counters_at(kept).begin());
      for (Window& window : state_.windows) {
        window.clear(kept);
        window.move(at, kept);
      }
    }
    ++kept;
  }
  state_.rows.resize(kept);
  state_.counters.resize(kept * width());
  for (Window& window : state_.windows) window.resize(kept);
}

void Ledger::set_qos(std::span<const Qos> qos) {
  for (const Qos& each : qos) {
    LedgerState::Row& kept = state_.rows[row({Holder::kQos, each.id})];
    if (std::exchange(kept.no_decay, each.no_decay) != each.no_decay) touch(kept.holder);
  }
  std::vector<bool> removed(state_.rows.size());
  for (std::size_t at = 0; at < removed.size(); ++at) {
    removed[at] = state_.rows[at].holder.kind == Holder::kQos;
  }
  for (const Qos& each : qos) removed[find({Holder::kQos, each.id})] = false;
  if (std::find(removed.begin(), removed.end(), true) != removed.end()) remove_rows(removed);
}

void Ledger::set_tree(const Tree& tree) {
  for (const Association& each : tree.associations()) {
    if (sparse_ && each.is_user() && find({Holder::kAssociation, each.id}) == kNoIndex) continue;
    LedgerState::Row& kept = state_.rows[row({Holder::kAssociation, each.id})];
    if (std::exchange(kept.parent, each.parent) != each.parent) touch(kept.holder);
  }
  const auto is_gone = [&](Holder holder) {
    return holder.kind == Holder::kAssociation && tree.find(holder.id) == kNoIndex;
  };
  const auto heir_of = [&](Holder holder) {
    // Bounded, since a damaged state could hold a loop.
    for (std::size_t step = 0; step < state_.rows.size() && is_gone(holder); ++step) {
      const std::uint32_t at = find(holder);
      if (at == kNoIndex) break;
      holder.id = state_.rows[at].parent;
    }
    return is_gone(holder) ? Holder{Holder::kAssociation, tree[0].id} : holder;
  };

  for (auto& [id, mark] : state_.marks) {
    if (mark.rate.holder.id == 0 || !is_gone(mark.rate.holder)) continue;
    mark.rate.holder = heir_of(mark.rate.holder);
    mark.inherited = true;
    touch_mark(id);
  }
  std::vector<bool> removed(state_.rows.size());
  for (std::uint32_t at = 0; at < removed.size(); ++at) {
    if (!is_gone(state_.rows[at].holder)) continue;
    removed[at] = true;
    const std::uint32_t heir = find(heir_of(state_.rows[at].holder));
    touch(state_.rows[heir].holder);
    for (std::size_t i = 0; i < width(); ++i) counters_at(heir)[i] += counters(at)[i];
    for (Window& window : state_.windows) window.move(at, heir);
  }
  if (std::find(removed.begin(), removed.end(), true) != removed.end()) remove_rows(removed);
}

void Ledger::decay_to(Time now) {
  const Time before = std::exchange(state_.time, now);
  if (before == 0 || now < before) {
    touch_all();
    // No time has passed that we know of: the history moves with the clock.
    for (Window& window : state_.windows) window.open_since += static_cast<double>(now - before);
    // After a small step back over midnight the reset must not come twice.
    if (state_.last_reset > now + kDay) state_.last_reset = now;
    state_.cleared = std::min(state_.cleared, now);
    return;
  }
  for (Window& window : state_.windows) window.advance(before, now, half_life_);
  const double left = decay(static_cast<double>(now - before), half_life_);
  unsaved_.left *= left;
  scale(left);
}

void Ledger::scale(double left) {
  if (left == 1) return;
  for (std::uint32_t at = 0; at < state_.rows.size(); ++at) {
    if (state_.rows[at].no_decay) continue;
    for (double& value : counters_at(at)) value = value < kNegligible ? 0 : value * left;
  }
}

void Ledger::advance(std::span<const Run> runs, Time now) {
  decay_to(now);
  if (state_.last_reset == 0) {
    touch_all();
    state_.last_reset = now;
  }
  if (const auto start = period_start(reset_period_, now); start && *start > state_.last_reset) {
    reset(*start);
  }
  for (const Run& run : runs) observe(run, nullptr);
}

bool Ledger::can_post(Time now) const {
  if (state_.time == 0 || now < state_.time) return false;
  constexpr double kPartOfHalfLife = 1e-3;
  if (half_life_ > 0 && static_cast<double>(now - state_.time) > kPartOfHalfLife * half_life_) {
    return false;
  }
  if (period_start(reset_period_, now).value_or(0) > state_.last_reset) return false;
  return std::all_of(state_.windows.begin(), state_.windows.end(), [&](const Window& window) {
    return static_cast<double>(now) <= window.open_since + window.width();
  });
}

void Ledger::reset(Time when) {
  touch_all();
  state_.last_reset = state_.cleared = when;
  for (std::uint32_t at = 0; at < state_.rows.size(); ++at) {
    if (state_.rows[at].no_decay) continue;
    std::fill_n(counters_at(at).begin(), width(), 0.0);
    for (Window& window : state_.windows) window.clear(at);
  }
}

void Ledger::overwrite(Holder holder, std::span<const double> values) {
  const std::uint32_t at = row(holder);
  const std::span<double> ours = counters_at(at);
  const auto given = [&](std::size_t i) {
    return i < values.size() && std::isfinite(values[i]) ? std::max(values[i], 0.0) : 0;
  };
  for (Window& window : state_.windows) {
    const double before = ours[counter_of(window)];
    const double after = given(counter_of(window));
    // Slurm's own files keep TRES usage in whole seconds, which is no reason to lose the history.
    const double rounding = before * 1e-9 + (window.tres.empty() ? 1e-6 : 1);
    if (after < before - rounding || (after == 0 && before > 0)) {
      window.clear(at);
      window.open[at] = after;  // what is there after a reset was charged since
    } else if (after > before + rounding) {
      window.spread_evenly(at, after - before, state_.time);
    }
  }
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (std::exchange(ours[i], given(i)) != given(i)) touch(holder);
  }
}

// One counter of every row, inside the window if there is one.
std::vector<double> Ledger::recent(std::size_t counter) const {
  for (const Window& window : state_.windows) {
    if (counter_of(window) == counter) return window.totals(state_.time);
  }
  std::vector<double> values(state_.rows.size());
  for (std::uint32_t at = 0; at < values.size(); ++at) values[at] = counters(at)[counter];
  return values;
}

Usage Ledger::usage(const Tree& tree, Holder::Kind kind) const {
  const auto by_position = [&](const std::vector<double>& by_row) {
    std::vector<double> values(tree.size());
    for (std::size_t at = 0; at < by_row.size(); ++at) {
      const Holder holder = state_.rows[at].holder;
      const std::uint32_t position = holder.kind == kind ? tree.find(holder.id) : kNoIndex;
      if (position != kNoIndex) values[position] = by_row[at];
    }
    return values;
  };
  Usage result;
  result.raw = by_position(recent(kRawCounter));
  for (const std::size_t tres : ledgers_) {
    result.ledgers.push_back(by_position(recent(kFirstTresCounter + tres)));
  }
  if (reads_running_) {
    result.running.resize(tree.size());
    result.running_jobs.resize(tree.size());
    for (const auto& [id, mark] : state_.marks) {
      if (mark.state != Run::State::kRunning || mark.rate.holder.kind != kind) continue;
      const std::uint32_t position = tree.find(mark.rate.holder.id);
      if (position == kNoIndex) continue;
      result.running[position] += mark.rate.billing;
      ++result.running_jobs[position];
    }
  }
  return result;
}

}  // namespace priority
