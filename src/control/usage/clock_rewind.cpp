// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/usage/clock_rewind.h"

#include <algorithm>
#include <utility>

namespace priority::inline control {

bool ClockRewind::may_rewind() {
  std::erase_if(copies_, [&](const Copy& each) {
    return environment_.moment() - each.made > std::chrono::hours(1);
  });
  return !copies_.empty();
}

void ClockRewind::note(std::span<const Receipt> receipts) {
  for (Copy& each : copies_)
    each.given_up.insert(each.given_up.end(), receipts.begin(), receipts.end());
}

void ClockRewind::rewind(Copy copy, Time back, UsageState& usage) {
  // What admins have done since is done again. The tree and the rules are read again anyway.
  const std::vector<UsageEvent>& events = usage.books.history().events();
  for (UsageEvent event : std::span(events).subspan(copy.books.history().events().size())) {
    if (event.kind != UsageEvent::kCut && event.kind != UsageEvent::kCredit &&
        event.kind != UsageEvent::kDebit) {
      continue;
    }
    if (event.time > copy.at) event.time = std::max(copy.at, event.time - back);
    copy.books.mark_seen(event.time);
    copy.books.record(std::move(event));
  }
  copy.runs.rewind(copy.books, std::move(usage.runs), std::move(usage.books), copy.given_up,
                   copy.at, back);
  usage.books = std::move(copy.books);
  usage.runs = std::move(copy.runs);
  usage.journal = copy.journal;
}

bool ClockRewind::step(UsageState& usage, Time jump, Time now) {
  may_rewind();
  // A clock that is set by hand comes out only about right, and may go back too far or in stages.
  // A step back that is many times as large is another mistake.
  const auto gone_back = [&](const Copy& each) {
    return usage.books.lead() - each.books.lead() - jump;
  };
  const auto undone = [&](const Copy& each) {
    const Time back = gone_back(each);
    const bool fits =
        back >= each.jump - std::max<Time>(each.jump / 100, 5) && back <= 4 * each.jump;
    return jump < 0 && fits ? each.jump : 0;
  };
  const auto taken_back = std::ranges::max_element(copies_.rbegin(), copies_.rend(), {}, undone);
  if (taken_back != copies_.rend() && undone(*taken_back) > 0) {
    const Time forward = taken_back->jump;
    const Time back = std::min(forward, gone_back(*taken_back));
    const Time lead = usage.books.lead() - jump - back;
    rewind(std::move(*taken_back), back, usage);
    copies_.erase(std::prev(taken_back.base()), copies_.end());
    usage.books.set_lead(lead, now);
    environment_.log_info("that takes back the clock's step of " + std::to_string(forward) +
                          " s, so usage is as if neither step had been made");
    return true;
  }

  const Time at = now - jump + usage.books.lead();
  usage.books.step_clock(jump, now);
  // A copy can be as large as the state file, so only the largest few steps have one.
  constexpr Time kSmallestStep = 60;
  constexpr std::size_t kMostCopies = 3;
  if (const Time passed = now + usage.books.lead() - at; passed >= kSmallestStep) {
    if (copies_.size() == kMostCopies) {
      copies_.erase(std::ranges::min_element(copies_, {}, &Copy::jump));
    }
    copies_.push_back(
        {environment_.moment(), at, passed, usage.books, usage.runs, usage.journal, {}});
  }
  return false;
}

}  // namespace priority::inline control
