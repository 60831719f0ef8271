// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/usage/desk.h"

#include <algorithm>

#include "control/usage/book_delta.h"
#include "control/usage/mailbox.h"
#include "io/state/durable_file.h"
#include "io/state/state_folder.h"

namespace priority {

void UsageDesk::load(SavedState& saved) {
  records_ = take_usage_records(saved);
  log_section_ = usage_log_section(records_.log);
}

bool UsageDesk::poll(const std::string& folder, const ControllerRun& run) {
  if (waiting_ && environment_.now() > waiting_->expires) {
    send(folder, {waiting_->entry.id, "the plugin could not get to it in time; see its log"});
    waiting_.reset();
  }
  if (waiting_ || served_) return waiting_.has_value();
  const auto bytes = take_request(folder);
  if (!bytes) return false;
  auto request = bytes->and_then(decode_request);
  if (!request) {
    untrusted_.raise(environment_, "refused a request to change usage: " + request.error());
    send(folder, {"", request.error()});
  } else if (request->run != run) {
    send(folder, {request->entry.id, "slurmctld has started again since it was made"});
  } else if (environment_.now() > request->expires) {
    send(folder, {request->entry.id, "it was made too long ago"});
  } else if (!saving_) {
    send(folder, {request->entry.id, "the plugin cannot save its state; see spolicy status"});
  } else {
    waiting_ = std::move(*request);
  }
  return waiting_.has_value();
}

void UsageDesk::follow(const Ledger& main) {
  const LedgerState& state = main.state();
  UsageReach& reach = records_.reach;
  if (reach.since == 0) {
    reach.since = state.time;
    if (std::ranges::any_of(state.counters, [](double each) { return each > 0; })) {
      reach.first_run = UsageReach::kUnknown;
    }
  }
  if (reach.first_run == 0) {
    for (const auto& [id, mark] : state.marks) {
      if (reach.first_run == 0 || mark.start < reach.first_run) reach.first_run = mark.start;
    }
  }
  reach.forgotten = std::max(reach.forgotten, main.forgotten());
}

bool UsageDesk::serve(Ledger& main, NamedLedgers& named) {
  follow(main);
  if (!waiting_) return false;
  const bool changes = !waiting_->entry.action.empty();
  served_ = {waiting_->entry.id, ""};
  if (const auto done = changes ? apply(main, named) : Result<void>(); !done) {
    served_->refusal = done.error() + " since it was worked out; run the command again";
  }
  waiting_.reset();
  return changes && served_->refusal.empty();
}

Result<void> UsageDesk::apply(Ledger& main, NamedLedgers& named) {
  if (waiting_->follows != records_.log.size()) return failure("another change was made");
  // Whatever can fail comes before the ledgers change.
  UsageLog log = records_.log;
  UsageEntry& entry = log.emplace_back(waiting_->entry);
  state::Section section = usage_log_section(log);
  const std::string line = "usage " + entry.action + " " + entry.id + " by " + entry.by + ": " +
                           entry.details + "; reason: " + entry.reason;
  if (auto done = apply_request(*waiting_, main, named); !done) return done;
  records_.log = std::move(log);
  log_section_ = std::move(section);
  environment_.log_info(line);
  return {};
}

void UsageDesk::list_sections(std::vector<state::Section>& sections) const {
  if (!records_.log.empty()) sections.push_back(log_section_);
  sections.push_back(reach_section(records_.reach));
}

void UsageDesk::answer(const std::string& folder, bool saved) {
  saving_ = saved;
  if (!served_ || !saved) return;
  send(folder, *served_);
  served_.reset();
}

void UsageDesk::send(const std::string& folder, const UsageAnswer& answer) {
  if (!answer.id.empty() && !answer.refusal.empty()) {
    environment_.log_error("refused the usage request " + answer.id + ": " + answer.refusal);
  }
  const auto sent = replace_file(path_in(folder, kAnswerName), encode_answer(answer));
  if (!sent) environment_.log_error(sent.error());
}

}  // namespace priority
