// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/named_ledger_sections.h"

#include <utility>

#include "io/state/sections.h"

namespace priority {
namespace {

void named_layout(auto& io, auto& ledger) {
  state::fields(io, ledger.half_life, ledger.window, ledger.reset, ledger.dropped, ledger.since,
                ledger.last_reset, ledger.previous_since);
}

NamedLedger read_named(std::string_view body) {
  NamedLedger ledger;
  state::read_all(body, [&](state::Reader& in) { named_layout(in, ledger); });
  state::require(ledger.half_life >= 0 && ledger.window >= 0, "a duration is negative");
  return ledger;
}

// The partition follows.
std::string book_prefix(const NamedLedger& ledger, bool previous) {
  return ledger.name + (previous ? "-1/" : "/");
}

}  // namespace

void check_named_section(std::string_view body) { read_named(body); }

void list_named_ledgers(NamedLedgers& named, StateEncoder::Ledgers& ledgers,
                        std::vector<state::Section>& sections) {
  for (NamedLedger& ledger : named.all()) {
    sections.push_back({std::string(state::kNamedTag), ledger.name, false,
                        state::written([&](state::Writer& out) { named_layout(out, ledger); })});
    for (const bool previous : {false, true}) {
      for (auto& [partition, book] : previous ? ledger.previous : ledger.books) {
        ledgers[book_prefix(ledger, previous) + partition] = &book;
      }
    }
  }
}

NamedLedgers take_named_ledgers(SavedState& saved) {
  std::vector<NamedLedger> all;
  for (const state::Section& section : saved.sections) {
    if (section.tag != state::kNamedTag) continue;
    NamedLedger& ledger = all.emplace_back(read_named(section.body));
    ledger.name = section.name;
    for (const bool previous : {false, true}) {
      const std::string prefix = book_prefix(ledger, previous);
      auto book = saved.named_ledgers.lower_bound(prefix);
      while (book != saved.named_ledgers.end() && book->first.starts_with(prefix)) {
        (previous ? ledger.previous : ledger.books)
            .emplace(book->first.substr(prefix.size()), Ledger(std::move(book->second)));
        book = saved.named_ledgers.erase(book);
      }
    }
  }
  std::erase_if(saved.sections,
                [](const state::Section& each) { return each.tag == state::kNamedTag; });
  NamedLedgers named(std::move(all));
  // While nothing is charged, the heartbeat carries only the main ledger forward.
  named.catch_up(saved.ledger.time);
  return named;
}

}  // namespace priority
