// SPDX-License-Identifier: GPL-2.0-or-later
// Recovering, charging and saving. bookkeeper_requests.cpp has what admins ask and are told.
#include "control/usage/bookkeeper.h"

#include <algorithm>
#include <utility>

#include "control/accepted_policy.h"

namespace priority::inline control {
namespace {

using Source = Recovery::Source;

bool charges_read_tables(const Policy& policy) {
  return std::ranges::any_of(
      kTableKinds, [&](const TableKind& kind) { return policy.needs_of_charges().any(kind.need); });
}

// The run as it was at `time`. All that is known of it since then is its last stretch.
Run as_of(Run run, Time time) {
  if (run.until <= time) return run;
  run.seconds = std::max<Time>(0, run.seconds - (run.until - std::max(time, run.resumed)));
  run.state = Run::State::kRunning;
  run.until = time;
  if (run.resumed > time) run.resumed = 0;
  return run;
}

}  // namespace

void Bookkeeper::load(bool with_database) {
  FoundState found = store_.load();
  recovery_ = Recovery::from(found, with_database, environment_);
  mirrored_ = recovery_->source != Source::kBooks;
  found_decay_ = found.last_decay;
  loaded_at_ = clock_.read().now;
  if (found.state) {
    header_ = std::move(found.state->header);
    usage_ = std::move(found.state->usage);
    sections_ = std::move(found.state->sections);
    usage_.books.mark_seen(header_.last_charge + usage_.books.lead());
  }
  header_.previous_decay = found.last_decay.ran;
}

Time Bookkeeper::read_clock() {
  const auto [now, jump] = clock_.read();
  // The first step compares the clock with the books itself.
  if (jump == 0 || recovery_ || !rewind_.step(usage_, jump, now)) return now;
  ++changes_;
  mirrored_ = false;
  journal_in_.clear();
  receipts_.clear();
  store_.start_over();
  return now;
}

// The policy and tables of the last step, or after a start the policy that the last controller had.
Context Bookkeeper::earlier_context(const Context& present) const {
  Context context = present;
  if (context_.policy && context_.policy->tres() == present.policy->tres()) {
    context.policy = context_.policy;
    context.tables = context_.tables;
  } else if (usage_.books.ledgers().size() > 2) {
    const auto saved = Policy::compile(accepted_settings(header_), present.policy->tres());
    if (saved && !charges_read_tables(**saved)) context.policy = *saved;
  }
  return context;
}

// Gives the books their time, and tells them what has happened since they were saved.
void Bookkeeper::begin(const Findings& findings) {
  Books& books = usage_.books;
  const Recovery& found = *recovery_;
  if (books.time() == 0) books.advance(found.since != 0 ? found.since : findings.now);
  const Time saved = books.time();
  // A clock that was behind may have come right during a long stop.
  constexpr Time kLongStop = 60;
  const Time passed = findings.now - std::max(books.controller_time(), found.alive);
  if (passed < 0 || passed > kLongStop) books.step_clock(passed, findings.now);
  const auto note = [&](UsageEvent::Kind kind, Time from) {
    UsageEvent event{kind,
                     std::max(std::min(loaded_at_, findings.now) + books.lead(), books.seen())};
    event.other = from;
    books.record(std::move(event));
  };
  if (found.lost && findings.context.policy->has_grants()) note(UsageEvent::kLoss, saved);
  if (found.gap) note(UsageEvent::kGap, saved);
  if (found.down_since != 0) note(UsageEvent::kOutage, saved + found.down_since - found.saved);
}

// Charges what Slurm's counters hold already, so that the receipts have it too. adopt() then takes
// the counters as they are.
void Bookkeeper::take_over(Findings& findings, Pricer& pricer) {
  Books& books = usage_.books;
  OpenRuns& runs = usage_.runs;
  const Recovery& found = *recovery_;
  std::vector<std::uint32_t> reported;
  for (const Sighting& each : findings.sightings) {
    const Run& run = each.run;
    const bool known = runs.knows(run);
    const bool finished = run.state == Run::State::kFinished && run.start != 0;
    if (finished && !known && run.until < found.saved) {
      // A job that was charged and purged can come back with an older copy of Slurm's job state.
      runs.pass_over(books, run);
    } else if (finished && each.reported && found.source != Source::kBooks) {
      runs.see(books, run, each.details);
      reported.push_back(run.job_id);
    } else if (found.source == Source::kOther && (run.start < found.since || !known)) {
      Run earlier = as_of(run, found.since);
      if (run.start >= found.since) earlier.start = 0;  // ends any run before it
      runs.see(books, earlier, each.details);
    }
  }
  if (found.source == Source::kOther) {
    runs.mark_imported(books);
    runs.settle(books, pricer, std::min(found.since, findings.now) + books.lead());
  }
  runs.post(books, reported);
  if (found.last_reset != 0) books.set_last_reset(found.last_reset);
}

void Bookkeeper::adopt(std::vector<FoundCounters>& found) {
  Books& books = usage_.books;
  std::vector<Books::Counters> theirs;
  for (FoundCounters& each : found) {
    const Book& own = each.holder.kind == Holder::kQos ? books.qos() : books.main();
    // When slurmdbd comes back, Slurm keeps an account's total but forgets its own part of it.
    const double held = own.value(each.holder);
    if (!(held > 0 && each.subtree >= held))
      theirs.push_back({each.holder, std::move(each.values)});
  }
  books.adopt(theirs);
}

void Bookkeeper::step(Findings findings) {
  Books& books = usage_.books;
  OpenRuns& runs = usage_.runs;
  const Context& context = findings.context;
  const Policy& policy = *context.policy;
  const std::vector<Qos>* qos = findings.has_tree ? &context.cluster->qos : nullptr;
  Pricer earlier(earlier_context(context), books);
  Pricer present(context, books);
  if (!mirrored_) {  // the books are right, where they have a row at all
    std::erase_if(findings.counters, [&](const FoundCounters& each) {
      return (each.holder.kind == Holder::kQos ? books.qos() : books.main()).find(each.holder) !=
             kNoIndex;
    });
  }
  mirrored_ = false;
  runs.set_tres(books, policy.tres());
  if (recovery_) begin(findings);
  if (!books.has_rules()) {
    books.configure(policy, qos);
    if (recovery_ && recovery_->undecayed) books.suspend_decay();
  }
  if (findings.has_tree) books.set_tree(context.tree);
  IdIndex sighted;
  for (const Sighting& each : findings.sightings) sighted.insert(each.run.job_id, 0);
  runs.forget(books,
              [&](std::uint32_t id) { return findings.gone(id) && sighted.find(id) == kNoIndex; });
  if (recovery_) take_over(findings, earlier);
  adopt(findings.counters);

  // The time since the last step passed under the earlier rules. Nobody knows when during an outage
  // the rules were changed, so that counts under the new ones.
  const Time now = findings.now + books.lead();
  const auto is_new = [&](const Sighting& each) {
    return recovery_ && each.run.start >= loaded_at_;
  };
  const Time last_reset = books.ledgers()[0].last_reset;
  for (const Sighting& each : findings.sightings) {
    if (!is_new(each)) runs.see(books, each.run, each.details);
  }
  runs.settle(books, earlier,
              recovery_ && !recovery_->undecayed ? std::min(books.seen(), now) : now);
  books.configure(policy, qos);
  for (const Sighting& each : findings.sightings) {
    if (is_new(each)) runs.see(books, each.run, each.details);
  }
  if (context.policy != context_.policy) runs.price_in_new_ledgers(books, present);
  runs.settle(books, present, now);
  if (findings.reset) books.reset_now();
  if (findings.reset || books.ledgers()[0].last_reset != last_reset) {
    environment_.log_info("cleared all usage for PriorityUsageResetPeriod");
  }
  // A job may have been charged to an association that is gone.
  if (findings.has_tree) books.set_tree(context.tree);
  // An event bears on the receipts of the longest run that it can fall in.
  if (!rewind_.may_rewind())
    books.forget_before(now - policy.parameters().keep_receipts - 366 * kDay);

  if (findings.has_tree && policy.has_grants() &&
      (context.tree != context_.tree || context.policy != context_.policy)) {
    books.daily().remember(context.tree->associations());
  }
  if (recovery_) store_.set_clean(false);
  recovery_.reset();
  context_ = context;
}

Usage Bookkeeper::usage(Holder::Kind kind, std::span<const ObservedRun> active) {
  const Books& books = usage_.books;
  const Time now = books.controller_time();
  Usage usage = books.usage(*context_.policy, *context_.tree, kind);
  DailyUsage committed;
  for (const ObservedRun& each : context_.policy->has_grants() ? active : active.first(0)) {
    const Run& run = each.run;
    // The job was looked at a moment after the books' time.
    const Time charged = run.seconds - std::max<Time>(run.until - now, 0);
    if (const Receipt* receipt = usage_.runs.receipt_of(run.job_id)) {
      commit_run(*receipt, 60.0 * each.time_limit - static_cast<double>(charged), committed);
    }
  }
  grants_.add_balances(context_, books, kind, day_of(now), committed, usage);
  return usage;
}

bool Bookkeeper::lost_usage() const {
  return std::ranges::count(usage_.books.history().events(), UsageEvent::kLoss, &UsageEvent::kind) >
         0;
}

bool Bookkeeper::can_post(const Run& run, Time now) const {
  const Books& books = usage_.books;
  if (recovery_ || clock_.jumped() || !books.is_current(now + books.lead())) return false;
  // A step must first find out where an association stands, or who has taken its place.
  const Holder holder = run.rate.holder.is_nobody()
                            ? usage_.runs.payer(run.job_id).value_or(run.rate.holder)
                            : run.rate.holder;
  return holder.kind == Holder::kUser || holder.is_nobody() ||
         books.main().find(holder) != kNoIndex;
}

std::vector<Books::Counters> Bookkeeper::post(const Sighting& sighting, Time now) {
  const Run& run = sighting.run;
  // Slurm's counters keep to the time in priority_last_decay_ran, for a run that only goes on.
  const bool goes_on = run.state == Run::State::kRunning && !usage_.runs.payer(run.job_id);
  usage_.runs.see(usage_.books, run, sighting.details);
  if (goes_on) return {};
  header_.last_charge = now;
  confirm(now);
  return usage_.runs.post(usage_.books, {&run.job_id, 1});
}

void Bookkeeper::collect_receipts() {
  constexpr std::chrono::minutes kLongestHold{30};
  if (held_until_ && environment_.moment() < *held_until_) return;
  held_until_.reset();
  if (std::exchange(holds_next_, false)) held_until_ = environment_.moment() + kLongestHold;
  std::vector<Receipt> receipts = usage_.runs.take_receipts();
  rewind_.note(receipts);
  std::ranges::move(receipts, std::back_inserter(receipts_));
  written_at_ = usage_.books.time();
}

void Bookkeeper::write_receipts() {
  const Time now = std::exchange(written_at_, 0);
  if (now == 0) return;
  std::vector<Receipt> receipts = std::exchange(receipts_, {});
  if (store_.refuses()) return;
  if (std::exchange(journal_in_, store_.folder()) != store_.folder()) {
    journal_.open(journal_in_, usage_.journal, usage_.log, now);
  }
  // A clock that may yet be set back must not make receipts expire.
  journal_.add(std::move(receipts), context_.policy->tres(), context_.policy->parameters(),
               !rewind_.may_rewind(), usage_.journal, now);
}

void Bookkeeper::capture() { store_.capture(header_, usage_, sections_); }

void Bookkeeper::close() {
  if (!context_.policy || !charges_read_tables(*context_.policy) || clock_.jumped()) return;
  Pricer pricer(context_, usage_.books);
  usage_.runs.settle(usage_.books, pricer, usage_.books.time());
}

}  // namespace priority::inline control
