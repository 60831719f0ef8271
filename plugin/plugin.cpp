// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/plugin.h"

#include <ctime>
#include <utility>

#include "priority/policy_file.h"

namespace priority::plugin {
namespace {

// Serves until the first recalculation, which scores again whatever was scored against it.
Scoring::Basis first_basis(const Configuration& configuration,
                           const std::shared_ptr<const Policy>& policy) {
  auto cluster = std::make_shared<Cluster>();
  cluster->tres = configuration.tres;
  cluster->cpus = cluster_cpus;
  cluster->nodes = node_count();
  const Context context{policy, cluster, std::make_shared<Tree>(), {}};
  return {std::make_shared<Snapshot>(prepare(context, {}, {}, std::time(nullptr))),
          std::make_shared<UserNames>(), configuration.with_database};
}

// Slurm's default one does nothing, but calling it takes a good part of a submission's time.
bool has_site_factor() {
  const std::string_view name = text(slurm_conf.site_factor_plugin);
  return !name.empty() && name != "site_factor/none";
}

// From 23.11 a backup that is in control also starts anew at each reconfigure.
bool is_taking_over(const Configuration& configuration) {
  if (slurmctld_primary) return false;
  const auto last = read_pulse(configuration.state_folder);
  return !reexecuted() || !last || last->run.host != this_run().host;
}

Settings last_accepted(const Configuration& configuration) {
  const auto saved = read_state_folder(configuration.state_folder).state;
  return saved ? accepted_settings(saved->header) : Settings();
}

}  // namespace

std::shared_ptr<Plugin> Plugin::create(bool cold_start) {
  Configuration configuration;
  {
    const AssociationLock lock(AssociationLock::kEntryPoint, {.tres = READ_LOCK});
    configuration = read_configuration();
  }
  Settings& given = configuration.settings;
  PolicySource source;
  source.fill(given, configuration.conf_folder);
  Settings accepted;
  if (!policy_file_named(given.parameters).empty() && is_taking_over(configuration)) {
    accepted = last_accepted(configuration);
    source.take_over(given, accepted, environment());
  } else if (!Policy::compile(given, configuration.tres)) {
    accepted = last_accepted(configuration);
    const AcceptedPolicy outcome = accept_policy(given, configuration.tres, accepted);
    if (cold_start && !outcome.may_start_cold()) log_fatal(join_problems(outcome.problems));
  }
  PolicyKeeper policies(environment(), std::move(accepted));
  policies.update(given, configuration.tres);
  return std::make_shared<Plugin>(configuration, std::move(source), std::move(policies));
}

Plugin::Plugin(const Configuration& configuration, PolicySource policy_source,
               PolicyKeeper policies)
    : has_site_factor_(has_site_factor()),
      gate_(policies.policy()->stops_jobs()),
      scoring_(first_basis(configuration, policies.policy())),
      store_(environment(), configuration.state_folder),
      accounting_(store_),
      worker_(configuration, std::move(policy_source), std::move(policies), store_, accounting_,
              scoring_, jobs_, gate_) {}

void Plugin::stop() {
  worker_.stop();
  Pulse pulse = worker_.pulse();
  pulse.stopped = true;
  accounting_.close(pulse);
}

[[gnu::hot]] std::uint32_t Plugin::set(job_record_t& job) {
  if (has_site_factor_) [[unlikely]] {
    site_factor_g_set(&job);
  }
  gate_.note_submission(job);
  const Scoring::Scored scored = scoring_.set(job);
  if (scored.outdated) [[unlikely]] {
    worker_.recalculate_soon();
  }
  return scored.priority;
}

bool Plugin::may_start(job_record_t& job) {
  const Gate::Answer answer = gate_.ask(job);
  if (answer == Gate::Answer::kWaitForBasis) worker_.recalculate_soon();
  return answer == Gate::Answer::kStart;
}

void Plugin::end_job(job_record_t& job) {
  if (job.end_time_exp == static_cast<time_t>(NO_VAL)) return;
  if (!accounting_.end_job(job)) worker_.charge_soon();
  // Before 24.11 Slurm does not ask for a new priority when it requeues a job.
  if (job.batch_flag != 0) worker_.check_for_requeue(job.job_id, !IS_JOB_COMPLETE((&job)));
}

void Plugin::reconfigure(bool counters_cleared) {
  if (counters_cleared) {
    accounting_.restart_run_minutes();
    worker_.reconfigure();
  }
  reconfigure_site_factor();
}

void Plugin::set_association_usage(slurmdb_assoc_rec_t& association) {
  slurmdb_assoc_usage_t& usage = *association.usage;
  const long double all =
      assoc_mgr_root_assoc != nullptr ? assoc_mgr_root_assoc->usage->usage_raw : 0;
  usage.usage_efctv = usage.usage_norm = all > 0 ? std::min(usage.usage_raw / all, 1.0L) : 0;
  worker_.recalculate_soon();
}

}  // namespace priority::plugin
