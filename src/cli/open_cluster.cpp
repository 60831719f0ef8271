// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/open_cluster.h"

namespace priority {

std::unique_ptr<LiveComparison> open_cluster(const Invocation& call, Detail detail) {
  auto view = read_live(detail);
  if (view && view->conf.priority_type == "priority/basic") {
    view = failure("this cluster runs priority/basic: first come, first served, with no factors");
  }
  if (!view) {
    static_cast<void>(call.fail(view.error()));
    return nullptr;
  }
  auto comparison =
      std::make_unique<LiveComparison>(std::move(*view), [&](const SlurmConf& running) {
        return read_slurm_conf(call.conf, call.overrides, running);
      });
  if (const auto& errors = comparison->wanted().conf.errors; !errors.empty()) {
    static_cast<void>(call.fail(errors));
    return nullptr;
  }
  for (const Finding& warning : comparison->wanted().conf.warnings) {
    comparison->add_note(warning.text());
  }
  return comparison;
}

}  // namespace priority
