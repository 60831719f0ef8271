// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/policy_source.h"

#include "control/timed_task.h"
#include "io/policy_text.h"
#include "priority/policy_file.h"
#include "priority/text.h"

namespace priority::inline control {

void PolicySource::fill(Settings& settings, const std::string& conf_folder) {
  const std::string path = policy_file_path(settings, conf_folder);
  if (parameters_ != settings.parameters && !path.empty()) {
    // A task of its own, since an earlier reading's late answer would be out of date.
    text_ = TimedTask<Result<std::string>>()
                .run([path] { return read_policy_text(path); })
                .value_or(failure(printable(path) + ": its file system does not answer"));
  }
  parameters_ = settings.parameters;
  if (!path.empty()) set_policy_text(settings, text_);
}

void PolicySource::take_over(Settings& settings, const Settings& accepted,
                             Environment& environment) {
  const std::string name = policy_file_named(settings.parameters);
  if (!accepted.policy_text || name != policy_file_named(accepted.parameters) ||
      settings.policy_text == accepted.policy_text) {
    return;
  }
  environment.log_error("this controller's copy of " + printable(name) +
                        " is not the text that was in force, which stays in force; run `scontrol "
                        "reconfigure` to use the copy");
  set_policy_text(settings, text_ = *accepted.policy_text);
}

}  // namespace priority::inline control
