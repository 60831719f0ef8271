// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/open_cluster.h"

#include <chrono>
#include <thread>

namespace priority::cli {

std::unique_ptr<LiveComparison> open_cluster(const Invocation& call, Detail detail,
                                             ConfChange change, const ViewChange& amend) {
  if (!change) {
    change = [&](const SlurmConf& running) {
      return read_slurm_conf(call.conf, call.overrides, running);
    };
  }
  auto view = read_live(detail);
  if (view && view->conf.priority_type == "priority/basic") {
    view = failure("this cluster runs priority/basic: first come, first served, with no factors");
  }
  if (view && amend) {
    if (const auto done = amend(*view); !done) view = failure(done.error());
  }
  if (!view) {
    static_cast<void>(call.fail(view.error()));
    return nullptr;
  }
  auto comparison = std::make_unique<LiveComparison>(std::move(*view), change);
  const Setup& wanted = comparison->wanted();
  if (!wanted.conf.errors.empty()) {
    static_cast<void>(call.fail(wanted.conf.errors));
    return nullptr;
  }
  if (detail == Detail::kShares && wanted.policy().needs().any(Need::kRunning)) {
    // --conf may be a pipe, which gives its text once.
    return open_cluster(call, Detail::kJobs, [&](const SlurmConf&) { return wanted.conf; });
  }
  // Under ACCRUE_ALWAYS, sprio has columns for jobs that are not eligible.
  if (detail == Detail::kOwnJobs && (wanted.policy().needs().any(Need::kOthersJobs) ||
                                     wanted.view.conf.settings.flags.accrue_always)) {
    return open_cluster(call, Detail::kPriorities, [&](const SlurmConf&) { return wanted.conf; });
  }
  for (const Finding& warning : wanted.conf.warnings) comparison->add_note(warning.text());
  return comparison;
}

Result<LiveView> read_again() {
  std::this_thread::sleep_for(std::chrono::seconds(1));
  return read_live(Detail::kPriorities);
}

void alert_if_changed(const Setup& setup, Caveats& caveats) {
  if (setup.changes.empty()) return;
  caveats.add_alert("this is under changed settings, which are not in force: " +
                    describe_changes(setup.changes, "here"));
}

}  // namespace priority::cli
