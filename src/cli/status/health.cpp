// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/status/health.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/grants/queue_stops.h"
#include "control/accepted_policy.h"
#include "io/format.h"
#include "priority/policy_file.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

using SymptomKind = Symptom::Kind;
using SeenPlugin = PluginRecord::Plugin;

void copy_pulse_times(const Pulse& pulse, Health& health) {
  if (pulse.last_recalculation != 0) health.last_recalculation = pulse.last_recalculation;
  if (pulse.last_save != 0) health.last_save = pulse.last_save;
}

void judge_lateness(Time since, Time period, Health& health) {
  // Both times are cut to whole seconds.
  if (health.time - since <= 3 * period + 1) return;
  health.problems.push_back(
      {SymptomKind::kLate,
       fmt::format(
           "no recalculation has ended for {}, though one is due every {}; see slurmctld's log",
           format_span(static_cast<double>(health.time - since)),
           format_span(static_cast<double>(period)))});
}

void judge_silence(const HealthEvidence& evidence, Health& health) {
  const std::string& why = evidence.view.error();
  const bool bad_file =
      !evidence.unanswered && evidence.written && !evidence.written->errors.empty();
  if (bad_file) {
    health.problems.push_back({SymptomKind::kNotApplied, "Slurm cannot read slurm.conf (" +
                                                             evidence.written->errors[0].text() +
                                                             "); mend it before any restart"});
    health.caveats.add_unseen("the controller");
  } else {
    health.problems.push_back({SymptomKind::kDown, why});
  }
  if (!evidence.last_pulse) return;
  const Pulse& pulse = *evidence.last_pulse;
  copy_pulse_times(pulse, health);
  if (evidence.process_alive && !pulse.stopped) {
    judge_lateness(std::max(pulse.last_recalculation, pulse.run.boot_time), pulse.period, health);
  }
}

void judge_loading(const HealthEvidence& evidence, Health& health) {
  const LiveView& view = *evidence.view;
  const SeenPlugin seen = view.plugin.plugin;
  const std::string& named = view.conf.priority_type;
  const bool has_type = evidence.written && !evidence.written->priority_type.empty();
  const bool wanted =
      evidence.written ? evidence.written->priority_type == kCustomType : named == kCustomType;
  if (seen == SeenPlugin::kOurs) {
    health.loaded = true;
  } else if (named != kCustomType ||
             (seen != SeenPlugin::kOutOfSight && evidence.unwritable.empty())) {
    health.loaded = false;
  }
  health.settling = named == kCustomType && seen == SeenPlugin::kSilent;

  if (wanted && health.loaded == false) {
    health.problems.push_back(
        {SymptomKind::kNotLoaded,
         "slurm.conf names priority/custom, but the controller runs " +
             (named == kCustomType ? "another plugin, whatever 'scontrol show config' says"
                                   : named) +
             "; restart slurmctld"});
  } else if (!wanted && (health.loaded == true || named == kCustomType ||
                         (has_type && evidence.written->priority_type != named))) {
    health.problems.push_back(
        {SymptomKind::kNotApplied, "the controller runs " +
                                       (health.loaded == true ? std::string(kCustomType) : named) +
                                       ", which slurm.conf no longer names; restart slurmctld"});
  } else if (!wanted) {
    health.caveats.add_note("this cluster runs " + named + ", as slurm.conf says");
  }
  if (!health.loaded && seen == SeenPlugin::kOutOfSight) {
    health.caveats.add_unseen(
        "what the plugin says of itself; run this on the controller, as root or SlurmUser");
  }
}

void judge_settings(const HealthEvidence& evidence, Health& health) {
  const LiveView& view = *evidence.view;
  const auto& status = view.plugin.status;
  SlurmConf read = view.conf;
  if (status) read.settings = status->given;
  const bool taken_up = changed_settings(read, view.conf).empty();
  health.settling |= !taken_up;

  // A configless host has only the controller's word.
  SlurmConf written = evidence.written.value_or(view.conf);
  written.priority_type = read.priority_type;
  std::vector<SettingChange> changes = changed_settings(read, written);
  for (SettingChange& change : changed_partitions(read, written)) {
    if (!change.setting.ends_with("MaxTime")) changes.push_back(std::move(change));
  }
  const Settings& on_disk = written.settings;
  if (changes.empty() && status && evidence.written &&
      on_disk.policy_text != read.settings.policy_text) {
    changes.push_back({"the policy file", read.settings.policy_text ? "one text" : "",
                       on_disk.policy_text ? "another" : "unreadable"});
  }
  if (!changes.empty()) {
    const bool of_file = changes[0].setting.find("policy") != std::string::npos;
    health.problems.push_back(
        {SymptomKind::kNotApplied,
         (of_file ? printable(policy_file_named(on_disk.parameters)) : "slurm.conf") +
             " differs from what the controller has read: " + describe_changes(changes, "written") +
             "; run 'spolicy check', then " +
             (evidence.written && names_companion(written) != names_companion(view.conf)
                  ? "restart slurmctld"
                  : "'scontrol reconfigure'")});
  }
  if (health.loaded == false) return;
  AcceptedPolicy judged = status ? accept_policy(status->given, view.conf.tres, status->in_force)
                                 : accept_policy(view.conf.settings, view.conf.tres, {});
  // Only the controller can say what it made of the policy file.
  if (!status) {
    std::erase_if(judged.problems,
                  [](const Problem& each) { return each.setting == kPolicyFileSetting; });
  }
  const std::string rejection =
      status ? status->rejection
             : evidence.published_rejection.value_or(join_problems(judged.problems));
  if (!rejection.empty()) {
    health.problems.push_back(
        {SymptomKind::kPolicyRejected,
         "the last reconfigure was refused, and an earlier policy stays: " + rejection +
             (judged.may_start_cold() ? "" : "; as it is, slurmctld would not start again")});
  }
}

void warn_of_values(const Pulse& pulse, Health& health) {
  for (std::size_t column = 0; column < kColumns; ++column) {
    if (pulse.no_value[column] == 0) continue;
    health.warnings.push_back(
        {SymptomKind::kNoValue,
         fmt::format("the {} formula had no value, and counted as 0, in {} of sprio",
                     kColumnNames[column], count_of(pulse.no_value[column], "row"))});
  }
  if (pulse.capped > 0) {
    health.warnings.push_back(
        {SymptomKind::kNoValue,
         fmt::format("the priority was capped at {} in {} of sprio; lower the weights",
                     kMaxPriority, count_of(pulse.capped, "row"))});
  }
}

void judge_work(const HealthEvidence& evidence, Health& health) {
  const LiveView& view = *evidence.view;
  const auto& status = view.plugin.status;
  const auto& pulse = view.plugin.pulse;
  const bool told_of_tables = status && !status->table_faults.empty();
  for (const std::string& fault : told_of_tables ? status->table_faults : evidence.table_faults) {
    health.problems.push_back({SymptomKind::kTable, fault});
  }
  if (pulse && !pulse->save_fault.empty()) {
    health.problems.push_back({SymptomKind::kCannotSave, pulse->save_fault});
  } else if (!evidence.unwritable.empty()) {
    health.problems.push_back(
        {SymptomKind::kCannotSave,
         "cannot write in " + view.conf.state_save_location + ": " + evidence.unwritable});
  }
  if (view.plugin.plugin != SeenPlugin::kOurs) return;
  health.settling |= !status || !pulse || pulse->last_recalculation == 0;
  if (status) {
    health.plugin_version = status->plugin_version;
    health.in_force = status->in_force;
    for (const std::string& each : status->usage_problems) {
      health.problems.push_back({SymptomKind::kUsage, each});
    }
    if (status->lacks_companion) {
      health.problems.push_back(
          {SymptomKind::kNoCompanion,
           "the policy should stop jobs, and stops none: slurmctld has not loaded the companion; "
           "set BurstBufferType=burst_buffer/custom, and restart it"});
    }
    for (const std::string& each : status->usage_warnings) {
      health.warnings.push_back({SymptomKind::kUsage, each});
    }
    if (!status->publish_fault.empty()) {
      health.warnings.push_back({SymptomKind::kCannotSave, status->publish_fault});
    }
  }
  if (pulse) {
    copy_pulse_times(*pulse, health);
    if (pulse->last_recalculation != 0) health.longest_lock_hold = pulse->longest_lock_hold;
    warn_of_values(*pulse, health);
  }
  // In a folder that takes no writes the heartbeat stands still, however well the plugin works.
  if (!evidence.unwritable.empty()) return;
  const Time period =
      pulse ? pulse->period
            : accept_policy(status->in_force, view.conf.tres, {}).policy->calc_period();
  judge_lateness(health.last_recalculation.value_or(view.booted), period, health);
}

}  // namespace

std::optional<bool> Health::has(const std::vector<Symptom>& list, Symptom::Kind kind) const {
  if (std::ranges::count(list, kind, &Symptom::kind) > 0) return true;
  const bool judged = answered && (kind == SymptomKind::kDown || caveats.unseen.empty());
  return judged ? std::optional(false) : std::nullopt;
}

Health judge_health(const HealthEvidence& evidence) {
  Health health;
  health.time = evidence.view ? evidence.view->now : evidence.now;
  if (evidence.written) health.cluster = evidence.written->cluster_name;
  if (!evidence.view) {
    judge_silence(evidence, health);
    return health;
  }
  health.answered = true;
  health.cluster = evidence.view->conf.cluster_name;
  judge_loading(evidence, health);
  judge_settings(evidence, health);
  if (health.loaded != false) judge_work(evidence, health);
  return health;
}

}  // namespace priority::cli
