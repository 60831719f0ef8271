// SPDX-License-Identifier: GPL-2.0-or-later
// What admins ask of the books through `spolicy usage`, and what `spolicy status` tells them.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "control/usage/bookkeeper.h"
#include "io/format.h"

namespace priority::inline control {

std::uint64_t Bookkeeper::revision() const {
  return std::uint64_t{changes_} << 32U | usage_.books.revision();
}

Result<void> Bookkeeper::change(const UsageRequest& request) {
  const Correction& correction = request.correction;
  if (request.revision != revision() || (request.journal && request.journal != usage_.journal)) {
    return failure("usage was reset or changed since it was worked out; run the command again");
  }
  if (!correction.adjustment && journal_.has_unwritten()) return failure(journal_.fault());

  UsageState before = usage_;
  try {
    usage_.log.push_back(request.entry);
    apply(correction, context_, usage_.log, usage_.books, usage_.runs);
    if (request.journal) usage_.journal.size = 0;  // a draft may replace the newest file
    if (request.complete_from != 0) usage_.journal.complete_from = request.complete_from;
    capture();
  } catch (...) {
    usage_ = std::move(before);
    throw;
  }
  if (auto saved = store_.commit(); !saved) {
    usage_ = std::move(before);
    return saved;
  }
  ++changes_;
  if (!correction.adjustment) {
    rewind_.forget();
    journal_in_.clear();  // so that the drafts are taken up
  }
  const UsageEntry& entry = request.entry;
  environment_.log_info(fmt::format("usage {} {} by {}: {}; reason: {}", entry.action, entry.id,
                                    entry.by, entry.details, entry.reason));
  return {};
}

Result<void> Bookkeeper::serve(const UsageRequest& request) {
  held_until_.reset();
  holds_next_ = request.purpose == UsageRequest::kHold;
  return request.purpose == UsageRequest::kChange ? change(request) : Result<void>();
}

// Empty if there is none.
std::string Bookkeeper::describe_gaps() const {
  Stretch all;
  for (const UsageEvent& event : usage_.books.history().events()) {
    if (event.kind == UsageEvent::kGap) all = {all.from != 0 ? all.from : event.other, event.time};
  }
  if (all.to == 0) return "";
  const Time lead = usage_.books.lead();
  return fmt::format(
      "jobs that ran between {} and {}, while this plugin kept no books, may have no receipts",
      format_time(all.from - lead), format_time(all.to - lead));
}

std::vector<std::string> Bookkeeper::problems() const {
  std::vector<std::string> found;
  bool has_named = false;
  for (const Ledger& ledger : usage_.books.ledgers()) {
    if (!ledger.is_named() || ledger.dropped != 0) continue;
    has_named = true;
    if (ledger.unpriced == 0) continue;
    found.push_back(fmt::format(
        "the charge of the ledger {} had no value for {}, first for job {}, and they have paid "
        "nothing there; mend the charge or its table, then run 'spolicy usage rebuild --ledger {}'",
        ledger.name, count_of(ledger.unpriced, "run"), ledger.unpriced_job, ledger.name));
  }
  if (lost_usage()) {
    found.emplace_back(
        "the state could not be read, so what has been used of the grants is unknown and no job is "
        "stopped; put the state back from a backup, or run 'spolicy usage rebuild'");
  }
  const std::string gaps = describe_gaps();
  if (!gaps.empty() && !header_.with_database) {
    found.push_back(gaps +
                    " and no charge; run 'spolicy usage rebuild' on the job "
                    "completion log, or with no such log without one");
  } else if (!gaps.empty() && has_named) {
    found.push_back(gaps + " and be in no named ledger; run 'spolicy usage rebuild'");
  }
  return found;
}

std::vector<std::string> Bookkeeper::warnings() const {
  std::vector<std::string> found;
  if (!journal_.fault().empty()) found.push_back(journal_.fault());
  if (const std::string gaps = describe_gaps(); !gaps.empty() && problems().empty()) {
    found.push_back(gaps + "; 'spolicy usage rebuild' fetches them");
  }
  return found;
}

}  // namespace priority::inline control
