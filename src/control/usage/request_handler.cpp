// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/usage/request_handler.h"

#include "control/usage/mailbox.h"
#include "io/state/durable_file.h"
#include "io/state/state_folder.h"

namespace priority::inline control {

bool UsageRequestHandler::poll(const std::string& folder, const ControllerRun& run) {
  if (waiting_ && environment_.now() > waiting_->expires) {
    answer(folder, {waiting_->entry.id, "the plugin could not get to it in time; see its log"});
    waiting_.reset();
  }
  if (waiting_) return true;
  const auto bytes = take_request(folder);
  if (!bytes) return false;
  auto request = bytes->and_then(decode_request);
  if (!request) {
    untrusted_.raise(environment_, "refused a request to change usage: " + request.error());
    answer(folder, {"", request.error()});
  } else if (request->run != run) {
    answer(folder, {request->entry.id, "slurmctld has started again since it was made"});
  } else if (environment_.now() > request->expires) {
    answer(folder, {request->entry.id, "it was made too long ago"});
  } else {
    waiting_ = std::move(*request);
  }
  return waiting_.has_value();
}

void UsageRequestHandler::answer(const std::string& folder, const UsageAnswer& answer) {
  if (!answer.id.empty() && !answer.refusal.empty()) {
    environment_.log_error("refused the usage request " + answer.id + ": " + answer.refusal);
  }
  const auto sent = replace_file(path_in(folder, kAnswerName), encode_answer(answer));
  if (!sent) environment_.log_error(sent.error());
}

}  // namespace priority::inline control
