// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/saved_usage.h"

#include "live/slurm_parser.h"
#include "live/usage_exchange.h"

namespace priority::cli {

Result<SavedUsage> read_usage(const LiveView* view, const std::string& conf, bool fresh) {
  const std::string path = conf.empty() ? slurms_own_conf().value_or("") : conf;
  if (view == nullptr && path.empty()) return failure("there is no controller, and no slurm.conf");
  const std::string folder = view != nullptr ? view->conf.state_save_location
                                             : read_slurm_conf(path, {}).state_save_location;
  if (fresh && view != nullptr && view->plugin.plugin == PluginRecord::Plugin::kOurs) {
    // Failing that, the last save serves.
    auto exchange = UsageExchange::open(*view, std::chrono::seconds(0));
    if (auto saved = exchange ? exchange->fresh_state() : failure("")) {
      return SavedUsage{folder, std::move(saved->usage)};
    }
  }
  return read_saved_usage(folder).map([&](UsageState usage) {
    return SavedUsage{folder, std::move(usage)};
  });
}

}  // namespace priority::cli
