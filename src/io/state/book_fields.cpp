// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/book_fields.h"

#include <algorithm>

#include "priority/text.h"

namespace priority::inline io::state {
namespace {

constexpr std::string_view kPreviousMark = "-1";

void day_layout(auto& io, auto& key, auto& cells) {
  fields(io, key.ledger, key.kind, key.day, cells.amounts);
  names_layout(io, cells.ids);
}

void known_layout(auto& io, auto& all) {
  io.list(all, [&](auto& each) { fields(io, each.id, each.parent, each.account, each.user); });
}

// A day never loses a cell.
DailyUsage::Cells cells_since(const DailyUsage::Cells& saved, const DailyUsage::Cells& now) {
  DailyUsage::Cells changed;
  for (std::size_t at = 0, old = 0; at < now.ids.size(); ++at) {
    const bool was_there = old < saved.ids.size() && saved.ids[old] == now.ids[at];
    if (was_there && saved.amounts[old++] == now.amounts[at]) continue;
    changed.ids.push_back(now.ids[at]);
    changed.amounts.push_back(now.amounts[at]);
  }
  return changed;
}

}  // namespace

void write_book(Writer& out, const BookState& book) {
  out.field(book.time);
  contents_layout(out, book);
}

Book read_book(Reader& in, Time time) {
  BookState book;
  book.time = time;
  contents_layout(in, book);
  const std::size_t rows = book.rows.size();
  require(book.counters.size() == rows * (kFirstTresCounter + book.tres.size()),
          "its counters do not match its rows");
  for (const Window& window : book.windows) {
    require(window.length > 0 && window.oldest < Window::kBuckets &&
                std::abs(window.open_since) < kLatest && window.open.size() == rows &&
                window.scales.size() == Window::kBuckets &&
                window.closed.size() == rows * Window::kBuckets &&
                (window.tres.empty() || find_tres(book.tres, window.tres)),
            "a window does not match its rows");
  }
  return Book(std::move(book));
}

void apply_changes(Reader& in, Book& book) {
  BookChanges changes;
  changes_layout(in, changes);
  for (const double since : changes.open_since) {
    require(std::abs(since) < kLatest, "a time is out of range");
  }
  require(book.apply(changes), "a change does not match its book");
}

std::string days_since(const DailyUsage& saved, const DailyUsage& now) {
  return written([&](Writer& out) {
    for (const auto& [key, cells] : now.days()) {
      const auto old = saved.days().find(key);
      if (old == saved.days().end()) {
        day_layout(out, key, *cells);
      } else if (old->second != cells) {
        const DailyUsage::Cells changed = cells_since(*old->second, *cells);
        if (!changed.ids.empty()) day_layout(out, key, changed);
      }
    }
  });
}

void read_days(Reader& in, DailyUsage& usage) {
  while (!in.done()) {
    DailyUsage::Key key;
    DailyUsage::Cells cells;
    day_layout(in, key, cells);
    require(cells.ids.size() == cells.amounts.size() && key.day > 0 && key.day < kLatest / kDay &&
                std::ranges::adjacent_find(cells.ids, std::greater_equal<>()) == cells.ids.end(),
            "a day's usage is not sound");
    usage.set(key, std::move(cells));
  }
}

std::string known_bytes(const DailyUsage& usage) {
  std::vector<Association> all;
  for (const auto& [id, association] : *usage.known()) all.push_back(association);
  return written([&](Writer& out) { known_layout(out, all); });
}

void read_known(Reader& in, DailyUsage& usage) {
  std::vector<Association> all;
  known_layout(in, all);
  usage.remember(all);
}

std::string section_name(const BookName& name) {
  return name.ledger + std::string(name.previous ? kPreviousMark : "") +
         (name.day != 0 ? "@" + std::to_string(name.day) : "") + "/" + name.partition;
}

BookName book_name(std::string_view section) {
  const std::size_t slash = std::min(section.find('/'), section.size());
  std::string_view ledger = section.substr(0, slash);
  Day day = 0;
  if (const std::size_t at = ledger.find('@'); at != std::string_view::npos) {
    const double number = parse_number(ledger.substr(at + 1)).value_or(0);
    require(number >= 1 && number * kDay < kLatest, "a day is out of range");
    day = static_cast<Day>(number);
    ledger = ledger.substr(0, at);
  }
  const bool previous = ledger.ends_with(kPreviousMark);
  if (previous) ledger.remove_suffix(kPreviousMark.size());
  return {std::string(ledger), std::string(section.substr(std::min(slash + 1, section.size()))),
          previous, day};
}

Books checked_books(BooksState state) {
  const std::vector<Ledger>& ledgers = state.ledgers;
  require(ledgers.size() >= 2 && ledgers[0].name == kMainLedger && ledgers[1].name == kQosLedger &&
              state.books.contains({}) && state.lead >= 0,
          "it has no main ledger");
  for (const Ledger& ledger : ledgers) {
    require(!ledger.eras.empty() && std::ranges::is_sorted(ledger.eras, {}, &Ledger::Era::from) &&
                std::ranges::count(ledgers, ledger.name, &Ledger::name) == 1 &&
                (ledger.is_named() || (ledger.dropped == 0 && ledger.previous_since == 0)),
            "a ledger's rules are not sound");
    for (const Ledger::Era& era : ledger.eras) {
      require(era.rules.half_life >= 0 && era.rules.window >= 0, "a duration is negative");
    }
  }
  for (const auto& [name, book] : state.books) {
    const auto ledger = std::ranges::find(ledgers, name.ledger, &Ledger::name);
    require(ledger != ledgers.end() && name.day == 0 &&
                (ledger->is_named() ? book.state().tres.empty()
                                    : name.partition.empty() && !name.previous),
            "a book does not match its ledger");
  }
  for (const UsageEvent& event : state.events) {
    require(event.kind == UsageEvent::kDebit || (event.amount >= 0 && event.amount <= 1),
            "an event's part is out of range");
  }
  return Books(std::move(state));
}

}  // namespace priority::inline io::state
