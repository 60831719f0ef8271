// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/status/examine.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>

#include "analysis/setup/plugin_data.h"
#include "analysis/written_conf.h"
#include "cli/output/check/name_advice.h"
#include "control/accepted_policy.h"
#include "control/table_source.h"
#include "io/state/state_folder.h"

namespace priority::cli {
namespace {

constexpr unsigned kStatusPatience = 5;
constexpr std::chrono::seconds kLongestSettling{3};

// The plugin reports on its tables once a period, and cannot report a folder that takes no writes.
void look_on_controller(HealthEvidence& evidence) {
  const LiveView& view = *evidence.view;
  if (view.plugin.plugin == PluginRecord::Plugin::kOutOfSight) {
    if (const auto copy = find_published(view))
      evidence.published_rejection = copy->copy_header.rejection;
    return;
  }
  evidence.unwritable = why_unwritable(view.conf.state_save_location);
  const auto& status = view.plugin.status;
  if (!status || !status->table_faults.empty()) return;
  const auto policy = accept_policy(status->in_force, view.conf.tres, {}).policy;
  for (const TableSource& source :
       table_sources(*policy, view.conf_folder, view.conf.has_database())) {
    if (const auto table = source.load_as_plugin(view.conf.state_save_location); !table) {
      evidence.table_faults.push_back(source.key + ": " + table.error());
    }
  }
}

// The associations are fetched only for a policy that has tables.
void warn_of_stray_rows(const LiveView& settings, Health& health) {
  if (!health.in_force) return;
  const auto policy = accept_policy(*health.in_force, settings.conf.tres, {}).policy;
  const auto is_named = [&](const TableKind& kind) {
    return !(policy->parameters().*kind.path).empty();
  };
  if (std::ranges::none_of(kTableKinds, is_named) && !policy->has_grants()) return;
  auto view = read_live(Detail::kShares, kStatusPatience);
  if (!view) return health.caveats.add_unseen("whom the tables' rows match (" + view.error() + ")");
  const LiveComparison cluster(std::move(*view));
  if (!cluster.wanted().conf.errors.empty()) return;
  for (std::string& message : stray_rows(cluster.wanted())) {
    health.warnings.push_back({Symptom::Kind::kUnmatchedRow, std::move(message)});
  }
}

void look_without_controller(HealthEvidence& evidence) {
  evidence.now = std::time(nullptr);
  if (!evidence.written) return;
  if (const auto pulse = read_pulse(evidence.written->state_save_location)) {
    evidence.last_pulse = *pulse;
    evidence.process_alive = is_alive(pulse->run).value_or(false);
  }
}

}  // namespace

tl::expected<Health, std::vector<Finding>> examine_health(const std::string& conf,
                                                          std::span<const std::string> overrides) {
  HealthEvidence evidence;
  const auto fault = connect_to_controller(kStatusPatience);
  evidence.unanswered = fault && fault->asked;
  evidence.view = fault ? failure(fault->message) : read_live(Detail::kSettings, kStatusPatience);
  if (evidence.view) {
    evidence.written = read_written_conf(evidence.view->conf.tres);
  } else if (const auto path = find_slurm_conf()) {
    evidence.written = read_slurm_conf(*path);
  }
  if (!conf.empty() || !overrides.empty()) {
    SlurmConf base = evidence.written.value_or(evidence.view ? evidence.view->conf : SlurmConf());
    base.errors.clear();
    evidence.written = read_slurm_conf(conf, overrides, base);
    if (!evidence.written->errors.empty()) return tl::unexpected(evidence.written->errors);
  }
  const auto deadline = std::chrono::steady_clock::now() + kLongestSettling;
  for (;;) {
    evidence.table_faults.clear();
    evidence.view ? look_on_controller(evidence) : look_without_controller(evidence);
    Health health = judge_health(evidence);
    if (!health.settling || std::chrono::steady_clock::now() >= deadline) {
      if (evidence.view) warn_of_stray_rows(*evidence.view, health);
      return health;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    evidence.view = read_live(Detail::kSettings, kStatusPatience);
  }
}

}  // namespace priority::cli
