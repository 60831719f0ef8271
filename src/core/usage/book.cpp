// SPDX-License-Identifier: GPL-2.0-or-later
// A book's rows: who has one, how they are charged, and how they decay.
#include "priority/book.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/usage/rounding.h"

namespace priority {
namespace {

// Less than this is taken as 0, since arithmetic near the smallest double is very slow.
constexpr double kNegligible = 1e-200;

}  // namespace

Book::Book(BookState state) : state_(std::move(state)) {
  keep_rows(std::vector<bool>(state_.rows.size()));
}

Book::Book(Time time, const TresNames& tres, const BookRules& rules) {
  state_.time = time;
  state_.tres = tres;
  configure(rules);
}

void Book::configure(const BookRules& rules) {
  rules_ = rules;
  for (std::uint32_t at = 0; at < state_.rows.size(); ++at) {
    BookState::Row& each = state_.rows[at];
    const bool lasts = std::ranges::count(rules.lasting, each.holder.id) > 0;
    if (std::exchange(each.no_decay, lasts) != lasts) touch(at, state_.time);
  }
  configure_windows();
}

void Book::set_tres(const TresNames& tres) {
  if (tres == state_.tres) return;
  touch_all();
  stop_flows();
  const std::size_t new_width = kFirstTresCounter + tres.size();
  std::vector<double> fresh(state_.rows.size() * new_width);
  for (std::size_t to = 0; to < new_width; ++to) {
    const auto from = to < kFirstTresCounter ? to : counter_of(tres[to - kFirstTresCounter]);
    for (std::uint32_t at = 0; from && at < state_.rows.size(); ++at) {
      fresh[at * new_width + to] = counters(at)[*from];
    }
  }
  state_.counters = std::move(fresh);
  state_.tres = tres;
  configure_windows();
}

void Book::configure_windows() {
  TresNames counted{""};
  std::ranges::copy_if(rules_.windowed, std::back_inserter(counted),
                       [&](const std::string& tres) { return counter_of(tres).has_value(); });
  if (rules_.window == 0) counted.clear();
  const auto fits = [&](const Window& window, const std::string& tres) {
    return window.tres == tres && window.length == rules_.window && window.is_aligned();
  };
  if (std::ranges::equal(state_.windows, counted, fits)) return;
  touch_all();
  std::vector<Window> old = std::exchange(state_.windows, {});
  for (const std::string& tres : counted) {
    if (const auto kept = std::ranges::find(old, tres, &Window::tres); kept != old.end()) {
      state_.windows.push_back(fits(*kept, tres) ? std::move(*kept)
                                                 : kept->with_length(rules_.window, state_.time));
      old.erase(kept);
      continue;
    }
    Window& window = state_.windows.emplace_back(tres, rules_.window, state_.time);
    window.resize(state_.rows.size());
    const std::size_t counter = counter_of(window);
    for (std::uint32_t at = 0; at < state_.rows.size(); ++at) {
      window.spread_evenly(at, counters(at)[counter], state_.time);
    }
  }
}

std::optional<std::size_t> Book::counter_of(const std::string& tres) const {
  if (tres.empty()) return kRawCounter;
  const auto at = find_tres(state_.tres, tres);
  return at ? std::optional(kFirstTresCounter + *at) : std::nullopt;
}

std::uint32_t Book::row(Holder holder) {
  const auto fresh = static_cast<std::uint32_t>(state_.rows.size());
  const std::uint32_t at = index_[holder.kind].insert(holder.id, fresh);
  if (at == fresh) {
    state_.rows.push_back({holder, kNoParent, std::ranges::count(rules_.lasting, holder.id) > 0});
    state_.counters.resize(state_.rows.size() * width());
    for (Window& window : state_.windows) window.resize(state_.rows.size());
    touch(at);
  }
  return at;
}

void Book::set_parent(Holder holder, std::uint32_t parent) {
  const std::uint32_t at = row(holder);
  if (std::exchange(state_.rows[at].parent, parent) != parent) touch(at, state_.time);
}

void Book::remove(std::span<const Holder> holders) {
  std::vector<bool> removed(state_.rows.size());
  for (const Holder holder : holders) {
    const std::uint32_t at = find(holder);
    if (at == kNoIndex) continue;
    removed[at] = true;
    if (unsaved_.tracked) unsaved_.removed.push_back(holder);
  }
  if (std::find(removed.begin(), removed.end(), true) != removed.end()) keep_rows(removed);
}

void Book::keep_rows(const std::vector<bool>& removed) {
  index_ = {};
  std::uint32_t kept = 0;
  for (std::uint32_t at = 0; at < state_.rows.size(); ++at) {
    const Holder holder = state_.rows[at].holder;
    if (removed[at] || index_[holder.kind].insert(holder.id, kept) != kept) continue;
    if (kept != at) {
      state_.rows[kept] = state_.rows[at];
      std::copy_n(counters(at).begin(), width(), counters_at(kept).begin());
      for (Window& window : state_.windows) {
        window.scale(kept, 0);
        window.move(at, kept);
      }
      if (unsaved_.tracked) unsaved_.since[kept] = unsaved_.since[at];
      if (kept < flows_.size()) flows_[kept] = at < flows_.size() ? std::move(flows_[at]) : Flow();
    }
    ++kept;
  }
  state_.rows.resize(kept);
  state_.counters.resize(kept * width());
  for (Window& window : state_.windows) window.resize(kept);
  if (unsaved_.tracked) unsaved_.since.resize(kept);
  flows_.resize(std::min<std::size_t>(flows_.size(), kept));
}

void Book::advance(Time now) {
  if (now <= state_.time) return;
  const Time before = std::exchange(state_.time, now);
  const auto half_life = static_cast<double>(rules_.half_life);
  for (Window& window : state_.windows) window.advance(before, now, half_life);
  const double left = decay(static_cast<double>(now - before), half_life);
  unsaved_.left *= left;
  decay_by(left);
  prepare_charges(before, now);
  for (std::uint32_t at = 0; at < flows_.size(); ++at) {
    if (flows_[at].jobs > 0) charge_row(at, flows_[at].per_second);
  }
}

void Book::decay_by(double left) {
  if (left == 1) return;
  for (std::uint32_t at = 0; at < state_.rows.size(); ++at) {
    if (state_.rows[at].no_decay) continue;
    for (double& value : counters_at(at)) value = std::abs(value) < kNegligible ? 0 : value * left;
  }
}

void Book::prepare_charges(Time from, Time to) {
  const auto half_life = static_cast<double>(rules_.half_life);
  // Bounds the value of a charge that a wrong clock puts far ahead of the book.
  const Time valued_at = std::max(state_.time, to - rules_.half_life);
  stretch_.from = from;
  stretch_.seconds = static_cast<double>(to - from);
  stretch_.decayed = decayed_seconds(static_cast<double>(from), static_cast<double>(to),
                                     static_cast<double>(valued_at), half_life);
  stretch_.spreads.resize(state_.windows.size());
  stretch_.counters.resize(state_.windows.size());
  for (std::size_t i = 0; i < state_.windows.size(); ++i) {
    state_.windows[i].spread(from, to, valued_at, half_life, stretch_.spreads[i]);
    stretch_.counters[i] = counter_of(state_.windows[i]);
  }
}

double Book::charge_row(std::uint32_t at, std::span<const double> per_second) {
  touch(at, stretch_.from);
  const double seconds = state_.rows[at].no_decay ? stretch_.seconds : stretch_.decayed;
  const std::span<double> values = counters_at(at);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += seconds * per_second[i];
  for (std::size_t i = 0; i < state_.windows.size(); ++i) {
    state_.windows[i].charge(at, per_second[stretch_.counters[i]], stretch_.spreads[i]);
  }
  return seconds;
}

double Book::charge(Holder holder, std::span<const double> per_second, Time from, Time to) {
  prepare_charges(from, to);
  return charge_row(row(holder), per_second);
}

void Book::flow(Holder holder, std::span<const double> per_second, double billing, int sign) {
  const std::uint32_t at = row(holder);
  if (at >= flows_.size()) flows_.resize(at + 1);
  Flow& sum = flows_[at];
  if (sum.jobs == 0) {  // starts from exactly 0, whatever rounding has left
    sum.billing = 0;
    sum.per_second.assign(width(), 0);
  }
  sum.jobs += sign;
  sum.billing = std::max(sum.billing + sign * billing, 0.0);
  for (std::size_t i = 0; i < sum.per_second.size(); ++i) {
    sum.per_second[i] = corrected(sum.per_second[i], sign * per_second[i], 1e-14);
  }
}

void Book::stop_flows() { flows_.clear(); }

void Book::scale(Holder holder, double part, std::optional<std::size_t> counter) {
  const std::uint32_t at = find(holder);
  if (at == kNoIndex) return;
  touch(at);
  for (std::size_t i = 0; i < width(); ++i) {
    if (i == counter.value_or(i)) counters_at(at)[i] *= part;
  }
  for (Window& window : state_.windows) {
    if (!counter || counter_of(window) == *counter) window.scale(at, part);
  }
}

void Book::clear() {
  touch_all();
  for (const BookState::Row& each : state_.rows) {
    if (!each.no_decay) scale(each.holder, 0);
  }
}

void Book::overwrite(Holder holder, std::span<const double> values) {
  const std::uint32_t at = row(holder);
  const std::span<double> ours = counters_at(at);
  const auto given = [&](std::size_t i) {
    return i < values.size() && std::isfinite(values[i]) ? std::max(values[i], 0.0) : 0;
  };
  for (Window& window : state_.windows) {
    const double before = ours[counter_of(window)];
    const double after = given(counter_of(window));
    if (after < before) {
      window.scale(at, after / before);
    } else if (after > before * (1 + 1e-9) + 1e-6) {
      window.spread_evenly(at, after - before, state_.time);
    }
  }
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (std::exchange(ours[i], given(i)) != given(i)) touch(at);
  }
}

void Book::hand_over(Holder from, Holder to) {
  const std::uint32_t at = find(from);
  if (at == kNoIndex) return;
  const std::uint32_t heir = row(to);
  touch(at);
  touch(heir);
  for (std::size_t i = 0; i < width(); ++i) {
    counters_at(heir)[i] += std::exchange(counters_at(at)[i], 0);
  }
  for (Window& window : state_.windows) window.move(at, heir);
}

void Book::merge(const Book& other, double sign, bool corrects) {
  const auto sum = [&](double usage, double change, double rounding) {
    return corrects ? corrected(usage, change, rounding) : usage + sign * change;
  };
  const auto is_zero = [](double each) { return each == 0; };
  for (std::uint32_t from = 0; from < other.state_.rows.size(); ++from) {
    const Holder holder = other.state_.rows[from].holder;
    const std::span<const double> changes = other.counters(from);
    const auto is_empty = [&](const Window& window) {
      return std::ranges::all_of(window.newest(from, 0), is_zero);
    };
    if (find(holder) == kNoIndex && std::ranges::all_of(changes, is_zero) &&
        std::ranges::all_of(other.state_.windows, is_empty)) {
      continue;
    }
    const std::uint32_t at = row(holder);
    touch(at);
    const std::span<double> values = counters_at(at);
    for (std::size_t i = 0; i < width(); ++i) values[i] = sum(values[i], changes[i], 1e-11);
    for (std::size_t w = 0; w < state_.windows.size(); ++w) {
      Window& window = state_.windows[w];
      std::vector<double> buckets = window.newest(at, 0);
      const std::vector<double> added = other.state_.windows[w].newest(from, 0);
      // Buckets are floats, so they round more coarsely.
      for (std::size_t i = 0; i < std::min(buckets.size(), added.size()); ++i) {
        buckets[i] = sum(buckets[i], added[i], 1e-6);
      }
      window.set_newest(at, buckets);
      if (corrects && values[counter_of(window)] == 0) window.scale(at, 0);
    }
  }
}

double Book::value(Holder holder, std::size_t counter) const {
  const std::uint32_t at = find(holder);
  return at != kNoIndex ? counters(at)[counter] : 0;
}

std::vector<double> Book::by_position(const Tree& tree, Holder::Kind kind,
                                      const auto& of_row) const {
  std::vector<double> values(tree.size());
  for (std::uint32_t at = 0; at < state_.rows.size(); ++at) {
    const Holder holder = state_.rows[at].holder;
    const std::uint32_t position = holder.kind == kind ? tree.find(holder.id) : kNoIndex;
    if (position != kNoIndex) values[position] = of_row(at);
  }
  return values;
}

std::vector<double> Book::totals(const Tree& tree, Holder::Kind kind, std::size_t counter) const {
  return by_position(tree, kind, [&](std::uint32_t at) { return counters(at)[counter]; });
}

std::vector<double> Book::recent(const Tree& tree, Holder::Kind kind, std::size_t counter) const {
  for (const Window& window : state_.windows) {
    if (counter_of(window) != counter) continue;
    const std::vector<double> inside = window.totals(state_.time);
    return by_position(tree, kind, [&](std::uint32_t at) { return inside[at]; });
  }
  return totals(tree, kind, counter);
}

std::array<std::vector<double>, 2> Book::running(const Tree& tree, Holder::Kind kind) const {
  const auto jobs = [&](std::uint32_t at) { return at < flows_.size() ? flows_[at].jobs : 0; };
  const auto billing = [&](std::uint32_t at) { return jobs(at) > 0 ? flows_[at].billing : 0; };
  return {by_position(tree, kind, billing), by_position(tree, kind, jobs)};
}

bool Book::is_current(Time now) const {
  constexpr Time kPartsOfHalfLife = 1000;
  if (now < state_.time ||
      (rules_.half_life > 0 && (now - state_.time) * kPartsOfHalfLife > rules_.half_life)) {
    return false;
  }
  return std::ranges::all_of(state_.windows, [&](const Window& window) {
    return static_cast<double>(now) <= window.open_since + window.width();
  });
}

}  // namespace priority
