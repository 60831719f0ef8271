// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "io/state/fields.h"
#include "priority/correction.h"

// The books as fields. Each layout serves a Writer and a Reader; reading throws Damage.
namespace priority::inline io::state {

void names_layout(auto& io, auto& names) {
  io.list(names, [&](auto& name) { io.field(name); });
}

void row_layout(auto& io, auto& row) {
  fields(io, row.holder.kind, row.holder.id, row.parent, row.no_decay);
}

/// All of a book but its time.
void contents_layout(auto& io, auto& book) {
  names_layout(io, book.tres);
  io.list(book.rows, [&](auto& row) { row_layout(io, row); });
  io.field(book.counters);
  io.list(book.windows, [&](auto& window) {
    fields(io, window.tres, window.length, window.open_since, window.oldest, window.scales,
           window.open, window.closed);
  });
}

void changes_layout(auto& io, auto& changes) {
  fields(io, changes.time, changes.left);
  io.list(changes.open_since, [&](auto& since) { io.field(since); });
  io.list(changes.removed, [&](auto& holder) { fields(io, holder.kind, holder.id); });
  io.list(changes.rows, [&](auto& each) {
    row_layout(io, each.row);
    io.field(each.counters);
    io.list(each.buckets, [&](auto& usage) { io.field(usage); });
  });
}

void ledgers_layout(auto& io, auto& books) {
  fields(io, books.lead, books.stepped_back_at);
  io.list(books.ledgers, [&](auto& ledger) {
    fields(io, ledger.name, ledger.reset, ledger.dropped, ledger.since, ledger.previous_since,
           ledger.last_reset, ledger.unpriced, ledger.unpriced_job);
    if constexpr (std::is_same_v<decltype(io), Reader&>) ledger.eras.clear();
    io.list(ledger.eras, [&](auto& era) {
      fields(io, era.from, era.rules.half_life, era.rules.window);
      names_layout(io, era.rules.windowed);
      names_layout(io, era.rules.lasting);
    });
  });
}

void event_layout(auto& io, auto& event) {
  fields(io, event.kind, event.time, event.holders, event.amount, event.ledger, event.tres,
         event.partition, event.parent, event.other);
  names_layout(io, event.ids);
}

void entry_layout(auto& io, auto& entry) {
  fields(io, entry.id, entry.time, entry.by, entry.action, entry.reason, entry.details);
  io.list(entry.refunds, [&](auto& run) { fields(io, run.job, run.start, run.end); });
}

void write_book(Writer& out, const BookState& book);
/// Reads what follows the book's time.
Book read_book(Reader& in, Time time);
void apply_changes(Reader& in, Book& book);

/// The cells of `now` that are not as in `saved`; empty if there are none.
std::string days_since(const DailyUsage& saved, const DailyUsage& now);
void read_days(Reader& in, DailyUsage& usage);

std::string known_bytes(const DailyUsage& usage);
void read_known(Reader& in, DailyUsage& usage);

/// `gpu/`, `gpu/short`, for the period before `gpu-1/`, and for a day `gpu@20819/`.
std::string section_name(const BookName& name);
BookName book_name(std::string_view section);

/// Throws Damage unless the ledgers, their books and the events fit each other.
Books checked_books(BooksState state);

}  // namespace priority::inline io::state
