// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/earlier_formats.h"

#include <algorithm>
#include <utility>

#include "io/state/book_fields.h"

namespace priority::inline io::state {

void EarlierUsage::read_marks(Reader& in, MarkedBook& target) {
  for (std::size_t left = in.count(); left > 0; --left) {
    std::uint32_t job_id = 0;
    Mark mark;
    Rate& rate = mark.rate;
    fields(in, job_id, mark.state, mark.inherited, mark.start, mark.until, mark.seconds,
           mark.resized, rate.holder.kind, rate.holder.id, rate.qos, rate.partition_qos,
           rate.usage_factor, rate.billing, rate.tres);
    require(rate.holder.kind != Holder::kQos, "a payer's kind is unknown");
    target.marks[job_id] = std::move(mark);
  }
}

void EarlierUsage::add_ledger(Reader& in, const std::string& name) {
  MarkedBook read;
  Time time = 0;
  fields(in, time, read.last_reset, read.cleared);
  read.book = read_book(in, time);
  read_marks(in, read);
  books_[book_name(name)] = std::move(read);
}

// Each counter that an adjustment moved becomes a debit of its own, below 0 for a credit.
void EarlierUsage::read_log(Reader& in) {
  log_.clear();
  adjustments_.clear();
  in.list(log_, [&](UsageEntry& entry) {
    fields(in, entry.id, entry.time, entry.by, entry.action, entry.reason, entry.details);
    in.list(adjustments_, [&](UsageEvent& move) {
      bool previous = false;
      std::uint32_t heir = 0;
      move.kind = UsageEvent::kDebit;
      move.time = entry.time;
      fields(in, move.ledger, move.partition, previous, move.holders, move.ids.emplace_back(),
             move.tres, move.amount, heir);
    });
    in.list(entry.refunds, [&](auto& run) { fields(in, run.job, run.start, run.end); });
    // Which ledgers a rebuild priced, and by which weights.
    std::vector<std::string> names;
    Time until = 0;
    bool flag = false;
    names_layout(in, names);
    fields(in, until, flag, flag);
    names_layout(in, names);
    in.list(names, [&](std::string& partition) {
      std::vector<double> weights;
      in.field(partition);
      names_layout(in, weights);
    });
  });
}

bool EarlierUsage::add(const SectionView& section) {
  const std::string name(section.name);
  if (section.tag == "ledger" && !section.change) {
    read_all(section.body, [&](Reader& in) { add_ledger(in, name); });
  } else if (section.tag == "ledger") {
    const auto found = books_.find(book_name(name));
    require(found != books_.end(), "a change does not match its book");
    read_all(section.body, [&](Reader& in) {
      apply_changes(in, found->second.book);
      std::vector<std::uint32_t> dropped;
      names_layout(in, dropped);
      for (const std::uint32_t job_id : dropped) found->second.marks.erase(job_id);
      read_marks(in, found->second);
    });
  } else if (section.tag == "named") {
    Ledger& ledger = named_[name] = {name, {{1, {}}}};
    read_all(section.body, [&](Reader& in) {
      fields(in, ledger.eras[0].rules.half_life, ledger.eras[0].rules.window, ledger.reset,
             ledger.dropped, ledger.since, ledger.last_reset, ledger.previous_since);
    });
  } else if (section.tag == "usage log") {
    read_all(section.body, [&](Reader& in) { read_log(in); });
  } else {
    return section.tag == "reach";
  }
  return true;
}

// The main ledger had the rows of the QOS too, and its half-life was not saved.
void EarlierUsage::split_main_book(const MarkedBook& main, BooksState& books) const {
  const BookState& state = main.book.state();
  BookRules& rules = books.ledgers[0].eras[0].rules;
  for (const Window& window : state.windows) {
    rules.window = window.length;
    if (!window.tres.empty()) rules.windowed.push_back(window.tres);
  }
  books.ledgers[0].since = main.cleared;
  books.ledgers[0].last_reset = main.last_reset;

  Book& of_qos = books.books[{std::string(kQosLedger)}] = Book(state.time, state.tres, {});
  UsageEvent reset{UsageEvent::kReset, main.cleared, Holder::kQos, {}, 0, std::string(kQosLedger)};
  std::vector<Holder> moved;
  for (std::uint32_t at = 0; at < state.rows.size(); ++at) {
    const BookState::Row& row = state.rows[at];
    if (row.holder.kind != Holder::kQos) continue;
    of_qos.overwrite(moved.emplace_back(row.holder), main.book.counters(at));
    (row.no_decay ? books.ledgers[1].eras[0].rules.lasting : reset.ids).push_back(row.holder.id);
  }
  (books.books[{}] = main.book).remove(moved);
  books.events = adjustments_;
  if (main.cleared != 0) books.events.push_back(std::move(reset));
  std::ranges::stable_sort(books.events, {}, &UsageEvent::time);
}

// Its receipt lacks the job's details until the plugin sees the job again.
OpenRun EarlierUsage::open_run(std::uint32_t job_id, const Mark& mark) const {
  OpenRun open{{job_id, mark.start}, mark.state, mark.start, mark.until, mark.until};
  open.basis = mark.state == Run::State::kSuspended ? mark.seconds : mark.until - mark.seconds;
  open.resized = mark.resized;
  Receipt& receipt = open.receipt;
  receipt.rate = mark.rate;
  receipt.flags = Receipt::kImported;
  const Time from = std::max(mark.resized, mark.until - mark.seconds);
  if (from < mark.until) receipt.stretches.push_back({from, mark.until});
  for (const auto& [name, each] : books_) {
    const auto own = each.marks.find(job_id);
    if (name.ledger.empty() || name.previous || own == each.marks.end() ||
        own->second.start != mark.start) {
      continue;
    }
    receipt.set_price({name.ledger, own->second.rate.billing, 1, !name.partition.empty()});
    if (!name.partition.empty()) receipt.details.partition = name.partition;
    open.charged_named = std::max(open.charged_named, own->second.until);
  }
  return open;
}

UsageState EarlierUsage::convert() && {
  const auto main = books_.find({});
  require(main != books_.end(), "it has no ledger");
  BooksState books;
  split_main_book(main->second, books);
  for (auto& [name, ledger] : named_) books.ledgers.push_back(ledger);
  for (const auto& [name, each] : books_) {
    if (named_.contains(name.ledger)) books.books[name] = each.book;
  }
  RunChanges runs;
  for (const auto& [job_id, mark] : main->second.marks) {
    if (mark.state == Run::State::kFinished) {
      runs.ended.push_back({job_id, mark.start, mark.start, mark.until});
    } else {
      runs.open.push_back(open_run(job_id, mark));
      runs.open.back().receipt.rate.tres.resize(main->second.book.state().tres.size());
    }
  }
  UsageState usage{checked_books(std::move(books)), {}, std::move(log_), {}};
  usage.runs.apply(std::move(runs));
  return usage;
}

}  // namespace priority::inline io::state
