// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/setup/plugin_data.h"

#include <unistd.h>

#include <algorithm>

#include "control/accepted_policy.h"
#include "core/policy/keys.h"
#include "io/conf/load_policy.h"
#include "io/policy_text.h"
#include "io/state/durable_file.h"
#include "io/state/state_folder.h"
#include "priority/policy_file.h"
#include "priority/text.h"

namespace priority::inline analysis {

Settings with_local_policy_file(const LiveView& view) {
  Settings settings = view.conf.settings;
  const std::string path = policy_file_path(settings, view.conf_folder);
  if (!path.empty()) set_policy_text(settings, read_policy_text(path));
  return settings;
}

namespace {

// Empty if there is none.
std::string publish_dir_of(const LiveView& view) {
  std::string folder = parameter_value(view.conf.settings.parameters, "publish_dir");
  if (folder.empty()) {
    // The file may have been edited since, and be wrong in other ways.
    const auto keys = policy_keys_in(with_local_policy_file(view).policy_text.value_or(""));
    if (keys && keys->contains("publish_dir")) folder = unquote_value(keys->at("publish_dir"));
  }
  return policy_path(folder, view.conf_folder);
}

}  // namespace

Result<Published> find_published(const LiveView& view) {
  const std::string folder = publish_dir_of(view);
  if (folder.empty()) return failure("no publish_dir is named");
  auto published = read_published(folder, view.now);
  if (published && !equals_ignoring_case(published->copy_header.cluster, view.conf.cluster_name)) {
    return failure(printable(folder) + " has the copy of another cluster, " +
                   quote(published->copy_header.cluster));
  }
  return published;
}

Result<FoundBalances> find_balances(const LiveView& view) {
  const auto read = [](const std::string& path, bool own_copy) {
    return read_balances(path).map([&](AllBalances ledgers) {
      return FoundBalances{std::move(ledgers), own_copy};
    });
  };
  using enum PluginRecord::Plugin;
  if (view.plugin.plugin == kOurs)
    return read(path_in(view.conf.state_save_location, kBalancesName), false);
  if (view.plugin.plugin != kOutOfSight || view.conf.priority_type != kCustomType) {
    return failure("priority/custom is not running");
  }
  // The copy of the state says whether the folder is up to date, and this cluster's.
  const auto published = find_published(view);
  if (!published) return failure(published.error());
  const std::string folder = publish_dir_of(view);
  if (!published->copy_header.withheld.people) return read(path_in(folder, kBalancesName), false);
  const std::string own_files = path_in(folder, kPrivateBalancesName);
  if (!file_size(own_files)) return failure("PrivateData keeps them out of " + printable(folder));
  const std::string own = path_in(own_files, std::to_string(geteuid()));
  return file_size(own) ? read(own, true) : FoundBalances{{}, true};
}

PluginData PluginData::read(const LiveView& view) {
  PluginData data;
  data.state = read_current_state(view.conf.state_save_location, view.now);
  if (!data.state) {
    const StateReading reading = read_state_folder(view.conf.state_save_location);
    data.never_saved = view.plugin.plugin != PluginRecord::Plugin::kOutOfSight && !reading.state &&
                       reading.faults.empty();
    auto published = find_published(view);
    if (!published) {
      data.state = failure(data.state.error() + "; " + published.error());
      return data;
    }
    data.state = std::move(published->state);
    data.copy_header = std::move(published->copy_header);
    data.tables = std::move(published->tables);
  }
  data.accepted = accepted_settings(data.state->header);
  if (data.copy_header && data.copy_header->withheld.people) {
    data.state = failure("PrivateData keeps it out of publish_dir");
  }
  return data;
}

std::shared_ptr<const Table> PluginData::table_for(const TableSource& source,
                                                   const TableSource& in_force) const {
  Tables all = tables;
  std::shared_ptr<const Table> table = source.in(all);
  const auto is_text = [](const TableSource& of, const std::string& column) {
    return std::find(of.texts.begin(), of.texts.end(), column) != of.texts.end();
  };
  const bool serves =
      table && source.path == in_force.path &&
      std::all_of(source.read.begin(), source.read.end(), [&](const std::string& column) {
        return table->find_column(column) && is_text(source, column) == is_text(in_force, column);
      });
  return serves ? table : nullptr;
}

}  // namespace priority::inline analysis
