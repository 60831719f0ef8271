// SPDX-License-Identifier: GPL-2.0-or-later
// The ledgers' rules, periods and clock. books_events.cpp has what else moves usage.
#include "priority/books.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/usage/ledger_books.h"
#include "priority/calendar.h"

namespace priority {
namespace {

// With no partition, all the books together. A partition has its own, and what was charged before
// the ledger was split.
std::vector<double> usage_in(const BookSet& books, const std::string& ledger, bool previous,
                             const std::string* partition, const Tree& tree, Holder::Kind kind) {
  std::vector<double> sum;
  for (const auto& [name, book] : books_of(books, ledger)) {
    if (name.previous != previous) continue;
    if (partition != nullptr && !name.partition.empty() && name.partition != *partition) continue;
    const std::vector<double> part = book.recent(tree, kind);
    sum.resize(part.size());
    std::transform(part.begin(), part.end(), sum.begin(), sum.begin(), std::plus<>());
  }
  return sum;
}

// The period before is closed: it keeps no window, and decays no further.
BookRules rules_of(const Ledger& ledger, bool previous) {
  if (!previous) return ledger.eras.back().rules;
  return {ledger.eras[ledger.era_before(ledger.since)].rules.half_life};
}

}  // namespace

std::size_t Ledger::era_before(Time time) const {
  std::size_t at = eras.size() - 1;
  while (at > 0 && eras[at].from >= time) --at;
  return at;
}

Books::Books(BooksState state)
    : state_(std::move(state)), history_(std::exchange(state_.events, {})) {
  state_.books.try_emplace({std::string(kMainLedger)});
  book({std::string(kQosLedger)}).set_tres(tres());
  for (const Ledger& each : state_.ledgers) configure_books(each);
  // A book in which nothing has happened is saved without its decay.
  for (auto& [name, each] : state_.books) {
    if (!name.previous) each.advance(time());
  }
}

const Ledger* Books::ledger(std::string_view name) const {
  const auto found = std::ranges::find(state_.ledgers, name, &Ledger::name);
  return found != state_.ledgers.end() ? &*found : nullptr;
}

Ledger& Books::ledger_named(std::string_view name) {
  const auto found = std::ranges::find(state_.ledgers, name, &Ledger::name);
  if (found != state_.ledgers.end()) return *found;
  Ledger& made = state_.ledgers.emplace_back(Ledger{std::string(name)});
  made.since = time();
  return made;
}

Book Books::blank(const BookName& name, Time time, const BookRules& rules) const {
  return {time, ledger(name.ledger)->is_named() ? TresNames() : tres(), rules};
}

Book& Books::book(const BookName& name) {
  if (const auto found = state_.books.find(name); found != state_.books.end()) return found->second;
  const Ledger& owner = *ledger(name.ledger);
  return state_.books[name] =
             blank(name, name.previous ? owner.since : time(), rules_of(owner, name.previous));
}

Book Books::book_of_day(const BookName& name) const {
  Book copy = blank(name, time(), {});
  for (const Holder::Kind kind : {Holder::kAssociation, Holder::kUser}) {
    const auto found = daily().days().find({name.ledger, kind, name.day});
    if (found == daily().days().end()) continue;
    const auto& [ids, amounts] = *found->second;
    for (std::size_t i = 0; i < ids.size(); ++i) copy.overwrite({kind, ids[i]}, {&amounts[i], 1});
  }
  return copy;
}

void Books::configure_books(const Ledger& ledger) {
  for (auto& [name, each] : books_of(state_.books, ledger.name)) {
    each.configure(rules_of(ledger, name.previous));
  }
}

void Books::set_rules(Ledger& ledger, BookRules rules) {
  // Rules hold from the beginning for a ledger that has had none.
  if (ledger.eras[0].from == 0) {
    ledger.eras = {{1, std::move(rules)}};
  } else if (rules != ledger.eras.back().rules) {
    // Eras that are out of order would make the saved state unreadable.
    ledger.eras.push_back({std::max(time(), ledger.eras.back().from), std::move(rules)});
  } else {
    return;
  }
  ++revision_;
  configure_books(ledger);
}

void Books::suspend_decay() {
  for (Ledger& each : state_.ledgers) {
    BookRules rules = each.eras.back().rules;
    rules.half_life = 0;
    set_rules(each, std::move(rules));
  }
}

void Books::set_tres(const TresNames& tres) {
  if (tres != this->tres()) ++revision_;
  for (const std::string_view name : {kMainLedger, kQosLedger}) {
    book({std::string(name)}).set_tres(tres);
  }
}

// Returns the ids of those that are NoDecay.
std::vector<std::uint32_t> Books::take_qos(const std::vector<Qos>& all) {
  std::vector<std::uint32_t> lasting;
  IdIndex present;
  Book& own = book({std::string(kQosLedger)});
  for (const Qos& each : all) {
    if (each.no_decay) lasting.push_back(each.id);
    present.insert(each.id, own.row({Holder::kQos, each.id}));
  }
  std::vector<Holder> gone;
  for (const BookState::Row& row : own.state().rows) {
    if (present.find(row.holder.id) != kNoIndex) continue;
    gone.push_back(row.holder);
    note({UsageEvent::kCut, seen(), Holder::kQos, {row.holder.id}, 0, std::string(kQosLedger)});
  }
  own.remove(gone);
  std::ranges::sort(lasting);
  return lasting;
}

void Books::configure(const Policy& policy, const std::vector<Qos>* qos) {
  const Settings& settings = policy.settings();
  const Parameters& parameters = policy.parameters();
  set_tres(policy.tres());
  BookRules of_main{settings.half_life, parameters.usage_window};
  for (const std::size_t at : policy.fair_tree_tres()) {
    if (of_main.window != 0) of_main.windowed.push_back(tres()[at]);
  }
  set_rules(state_.ledgers[0], std::move(of_main));
  state_.ledgers[0].reset = settings.reset_period;

  BookRules of_qos{settings.half_life, 0, {}, state_.ledgers[1].eras.back().rules.lasting};
  if (qos != nullptr) of_qos.lasting = take_qos(*qos);
  set_rules(state_.ledgers[1], std::move(of_qos));

  for (const LedgerRule& rule : parameters.ledgers) {
    Ledger& each = ledger_named(rule.name);
    each.dropped = 0;
    set_rules(each, {rule.half_life.value_or(settings.half_life), rule.window});
    // It keeps what it has until the first period of the new kind begins.
    if (std::exchange(each.reset, rule.reset) != rule.reset) each.last_reset = controller_time();
  }
  for (Ledger& each : std::span(state_.ledgers).subspan(2)) {
    const bool kept = std::ranges::count(parameters.ledgers, each.name, &LedgerRule::name) > 0;
    if (!kept && each.dropped == 0) each.dropped = time();
  }
}

// When the period began that the ledger must now be reset for, by the controller's clock.
std::optional<Time> Books::period_due(const Ledger& ledger, Time now) const {
  const auto start = period_start(ledger.reset, now - lead());
  if (!start || *start > ledger.last_reset) return start;
  // A clock that went back and has then run for over a day is taken to be right.
  const bool behind = ledger.last_reset > now - lead();
  return behind && *start > state_.stepped_back_at + kDay ? start : std::nullopt;
}

void Books::begin_period(Ledger& ledger, Time start) {
  ++revision_;
  const auto books = books_of(state_.books, ledger.name);
  BookSet closed;
  for (auto& [name, each] : books) {
    if (name.previous) continue;
    each.advance(start);
    if (ledger.is_named()) closed[{name.ledger, name.partition, true}] = Book(each.state());
    each.clear();
  }
  std::erase_if(state_.books, [&](const auto& each) {
    return each.first.previous && each.first.ledger == ledger.name;
  });
  state_.books.merge(closed);
  if (ledger.is_named()) ledger.previous_since = std::max<Time>(ledger.since, 1);
  ledger.since = start;
  configure_books(ledger);
  if (ledger.name != kMainLedger) return;

  // The QOS are reset with the main ledger, but for those that are NoDecay.
  Book& of_qos = book({std::string(kQosLedger)});
  of_qos.advance(start);
  of_qos.clear();
  note_reset_of_qos(start);
}

void Books::note_reset_of_qos(Time time) {
  UsageEvent event{UsageEvent::kReset, time, Holder::kQos, {}, 0, std::string(kQosLedger)};
  for (const BookState::Row& row : qos().state().rows) {
    if (!row.no_decay) event.ids.push_back(row.holder.id);
  }
  note(std::move(event));
}

void Books::advance_ledger(Ledger& ledger, Time from, Time now) {
  if (ledger.last_reset == 0) ledger.last_reset = now - lead();
  if (const auto start = period_due(ledger, now)) {
    const Time before = period_start(ledger.reset, *start - 1).value_or(0);
    if (ledger.is_named() && before + lead() > from) begin_period(ledger, before + lead());
    begin_period(ledger, std::max(*start + lead(), from));
    ledger.last_reset = *start;
  } else if (ledger.name == kMainLedger && ledger.since == 0) {
    // The plugin before this one made the last reset.
    ledger.since = period_start(ledger.reset, now - lead()).value_or(-lead()) + lead();
    if (ledger.since != 0) note_reset_of_qos(ledger.since);
  }
  for (auto& [name, each] : books_of(state_.books, ledger.name)) {
    if (!name.previous) each.advance(now);
  }
}

void Books::advance(Time now) {
  stepped_to_ = 0;
  const Time from = time();
  if (from == 0) {  // nothing has been charged yet, so there is no period to close
    for (auto& [name, each] : state_.books) each.advance(now);
    for (Ledger& each : std::span(state_.ledgers).subspan(2)) each.since = now;
    for (Ledger& each : state_.ledgers) each.last_reset = now - lead();
  }
  now = std::max(now, from);
  daily().advance(now - from);
  for (Ledger& each : state_.ledgers) advance_ledger(each, from, now);
  const auto expired = [&](const Ledger& each) {
    return each.dropped != 0 && now - each.dropped > kDroppedKeptFor && !daily().has(each.name);
  };
  if (std::ranges::none_of(state_.ledgers, expired)) return;
  ++revision_;
  std::erase_if(state_.books,
                [&](const auto& each) { return expired(*ledger(each.first.ledger)); });
  std::erase_if(state_.ledgers, expired);
}

void Books::reset_now() {
  begin_period(state_.ledgers[0], time());
  state_.ledgers[0].last_reset = controller_time();
}

void Books::backdate_rules(const std::string& name) {
  ++revision_;
  Ledger& each = ledger_named(name);
  each.eras = {{1, each.eras.back().rules}};
  const auto start = period_start(each.reset, controller_time());
  const Time begins = start ? *start + lead() : 0;
  if (!each.is_named()) {
    each.since = std::max(each.since, begins);
  } else if (each.previous_since == 0 || each.since <= begins) {
    // Otherwise `since` is a reset of an earlier kind, which keeps its effect.
    if (std::exchange(each.since, begins) != begins) {
      std::erase_if(state_.books, [&](const auto& book) {
        return book.first.previous && book.first.ledger == name;
      });
    }
    each.previous_since = start ? period_start(each.reset, *start - 1).value_or(0) + lead() : 0;
  }
  configure_books(each);
}

void Books::count_unpriced(const std::string& name, std::uint32_t job_id, std::uint32_t runs) {
  Ledger& each = ledger_named(name);
  if (each.unpriced == 0) each.unpriced_job = job_id;
  each.unpriced = job_id == 0 ? 0 : each.unpriced + runs;
}

void Books::step_clock(Time jump, Time now) {
  if (stepped_to_ == 0) lead_before_ = lead();
  if (jump < 0) {
    state_.lead -= jump;
    state_.stepped_back_at = now;
  } else if (2 * jump >= lead()) {
    state_.lead -= std::min(jump, lead());
  }
  stepped_to_ = now + lead();
}

Time Books::own_time(Time time) const {
  const Time after = time + lead();
  if (stepped_to_ == 0) return after;
  // Slurm may have stamped it before the step. It is then the reading that is recent.
  constexpr Time kSlack = 60;
  const Time before = time + lead_before_;
  const bool recent = before >= this->time() && before <= stepped_to_ + kSlack;
  return after > stepped_to_ + kSlack || (after < this->time() && recent) ? before : after;
}

bool Books::is_current(Time now) const {
  return time() != 0 && stepped_to_ == 0 && main().is_current(now) &&
         !period_due(state_.ledgers[0], now) && !outage_before(now);
}

std::optional<Stretch> Books::outage_before(Time end) const {
  // Slurm can take ends a moment before the plugin starts, and a node repeats its report every 15
  // s.
  constexpr Time kEarly = 30;
  constexpr Time kLate = 60;
  for (const Stretch& outage : history_.outages()) {
    if (end >= outage.to - kEarly && end <= outage.to + kLate) return outage;
  }
  return std::nullopt;
}

Usage Books::usage(const Policy& policy, const Tree& tree, Holder::Kind kind) const {
  Usage result;
  result.raw = main().recent(tree, kind);
  for (const std::size_t at : policy.fair_tree_tres()) {
    const auto counter = main().counter_of(policy.tres()[at]);
    result.tres.push_back(counter ? main().recent(tree, kind, *counter)
                                  : std::vector<double>(tree.size()));
  }
  if (policy.needs().any(Need::kRunning)) {
    auto [billing, jobs] = main().running(tree, kind);
    result.running = std::move(billing);
    result.running_jobs = std::move(jobs);
  }
  for (const LedgerRule& rule : policy.parameters().ledgers) {
    LedgerUsage& parts = result.named.emplace_back();
    parts[""];
    for (const auto& [name, each] : books_of(state_.books, rule.name)) {
      if (rule.per_partition) parts[name.partition];
    }
    for (auto& [partition, part] : parts) {
      const std::string* only = rule.per_partition ? &partition : nullptr;
      part = {usage_in(state_.books, rule.name, false, only, tree, kind),
              usage_in(state_.books, rule.name, true, only, tree, kind)};
    }
  }
  return result;
}

void Books::mark_saved() {
  for (auto& [name, each] : state_.books) each.mark_saved();
}

}  // namespace priority
