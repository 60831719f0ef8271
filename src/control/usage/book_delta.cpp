// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/usage/book_delta.h"

#include <algorithm>
#include <cmath>

namespace priority {
namespace {

// Buckets are floats, and decay was rounded in other steps: what is left of taking all is nothing.
double sum_or_zero(double usage, double change, double rounding) {
  const double sum = usage + change;
  return sum > rounding * usage ? sum : 0;
}

std::vector<std::pair<std::string, Time>> windows_of(const Ledger& book) {
  std::vector<std::pair<std::string, Time>> windows;
  for (const Window& window : book.state().windows)
    windows.emplace_back(window.tres, window.length);
  return windows;
}

// Returns whether any is left.
bool subtract(std::vector<double>& values, const std::vector<double>& others) {
  std::transform(values.begin(), values.end(), others.begin(), values.begin(), std::minus<>());
  return std::ranges::any_of(values, [](double each) { return each != 0; });
}

// Or the ledger would charge the period before for the runs that it has under way.
void mark_runs_in_previous_books(NamedLedger& ledger, Time now) {
  for (const auto& [partition, book] : ledger.books) {
    for (const auto& [id, mark] : book.state().marks) {
      const Run run{id, mark.state,   mark.start, mark.until, mark.seconds,
                    0,  mark.resized, 0,          mark.rate};
      open_book(ledger, true, partition, now).assume_charged(run, mark.until);
    }
  }
}

}  // namespace

LedgerChanges no_changes(const Ledger& book) {
  LedgerChanges changes;
  changes.time = book.state().time;
  for (const Window& window : book.state().windows) changes.open_since.push_back(window.open_since);
  return changes;
}

LedgerChanges::Row whole_row(const Ledger& book, Holder holder) {
  LedgerChanges::Row row{{holder}, std::vector<double>(book.width()), {}};
  const std::uint32_t at = book.find(holder);
  if (at != kNoIndex) {
    row.row = book.state().rows[at];
    row.counters.assign(book.counters(at).begin(), book.counters(at).end());
  }
  for (const Window& window : book.state().windows) {
    auto& buckets =
        row.buckets.emplace_back(at != kNoIndex ? window.newest(at, 0) : std::vector<double>());
    buckets.resize(Window::kBuckets + 1);
  }
  return row;
}

BookDelta difference(const BookName& name, const Ledger& before, const Ledger& after,
                     Time half_life) {
  const LedgerState& state = before.state();
  BookDelta delta{name,
                  state.time,
                  state.last_reset,
                  half_life,
                  state.tres,
                  windows_of(before),
                  no_changes(before).open_since,
                  {}};
  const auto compare = [&](Holder holder) {
    const LedgerChanges::Row old = whole_row(before, holder);
    LedgerChanges::Row fresh = whole_row(after, holder);
    bool differs = subtract(fresh.counters, old.counters);
    for (std::size_t i = 0; i < old.buckets.size(); ++i)
      differs |= subtract(fresh.buckets[i], old.buckets[i]);
    if (!differs) return;
    delta.rows.push_back(
        {holder, old.counters[kRawCounter], std::move(fresh.counters), std::move(fresh.buckets)});
  };
  for (const LedgerState::Row& row : state.rows) compare(row.holder);
  for (const LedgerState::Row& row : after.state().rows) {
    if (before.find(row.holder) == kNoIndex) compare(row.holder);
  }
  return delta;
}

Result<LedgerChanges> with_delta(const Ledger& book, const BookDelta& delta, double sign) {
  const LedgerState& state = book.state();
  if (state.time < delta.time) return failure("the clock went back");
  if (state.last_reset > delta.last_reset) return failure("usage was reset");
  if (state.tres != delta.tres || windows_of(book) != delta.windows ||
      delta.open_since.size() != delta.windows.size()) {
    return failure("the TRES or the window changed");
  }
  const double left =
      decay(static_cast<double>(state.time - delta.time), static_cast<double>(delta.half_life));
  LedgerChanges changes = no_changes(book);
  for (const BookDelta::Row& change : delta.rows) {
    LedgerChanges::Row& row = changes.rows.emplace_back(whole_row(book, change.holder));
    const double part = row.row.no_decay ? 1 : left;
    if (change.counters.size() != row.counters.size() ||
        change.buckets.size() != row.buckets.size()) {
      return failure("the request does not match its ledger");
    }
    if (row.counters[kRawCounter] < change.held * part * (1 - 1e-6)) {
      return failure("some usage was cleared or removed");
    }
    for (std::size_t i = 0; i < row.counters.size(); ++i) {
      row.counters[i] = sum_or_zero(row.counters[i], sign * part * change.counters[i], 1e-12);
    }
    for (std::size_t w = 0; w < row.buckets.size(); ++w) {
      const Window& window = state.windows[w];
      const auto closed = static_cast<std::size_t>(
          std::clamp<double>(std::round((window.open_since - delta.open_since[w]) / window.width()),
                             0, Window::kBuckets + 1));
      std::vector<double>& buckets = row.buckets[w];
      for (std::size_t i = 0; i < change.buckets[w].size() && i + closed < buckets.size(); ++i) {
        buckets[i + closed] =
            sum_or_zero(buckets[i + closed], sign * part * change.buckets[w][i], 1e-6);
      }
    }
  }
  return changes;
}

Result<void> apply_request(const UsageRequest& request, Ledger& main, NamedLedgers& named) {
  const Time now = main.state().time;
  NamedLedgers changed = named;
  const auto ledger_named = [&](const std::string& name) {
    const auto found = std::ranges::find(changed.all(), name, &NamedLedger::name);
    return found != changed.all().end() ? &*found : nullptr;
  };
  for (const UsageRequest::Span& span : request.spans) {
    NamedLedger* ledger = ledger_named(span.ledger);
    if (ledger == nullptr) return failure("the ledger " + span.ledger + " is gone");
    ledger->since = span.since;
    if (std::exchange(ledger->previous_since, span.previous_since) == 0 &&
        span.previous_since != 0) {
      mark_runs_in_previous_books(*ledger, now);
    }
  }
  std::optional<LedgerChanges> to_main;
  for (const BookDelta& delta : request.deltas) {
    const BookName& name = delta.book;
    NamedLedger* ledger = ledger_named(name.ledger);
    if (!name.ledger.empty() && ledger == nullptr)
      return failure("the ledger " + name.ledger + " is gone");
    Ledger& book =
        ledger != nullptr ? open_book(*ledger, name.previous, name.partition, now) : main;
    auto changes = with_delta(book, delta);
    if (!changes) return failure(changes.error());
    if (ledger != nullptr) {
      book.apply(*changes);
    } else {
      to_main = std::move(*changes);
    }
  }
  changed.find_heirs();
  if (to_main) main.apply(*to_main);
  named = std::move(changed);
  return {};
}

}  // namespace priority
