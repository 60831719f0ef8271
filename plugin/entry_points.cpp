// SPDX-License-Identifier: GPL-2.0-or-later
// What Slurm looks up in the plugin. Each function only forwards, and lets no exception out.
#include <algorithm>
#include <cerrno>
#include <mutex>
#include <utility>

#include "plugin/gate/link.h"
#include "plugin/plugin.h"
#include "priority/fairshare.h"

namespace priority::plugin {
namespace {

struct Process {
  std::mutex mutex;
  std::shared_ptr<Plugin> plugin;
  bool started_before = false;
};

// Never destroyed: slurmctld may call exit() while the worker runs.
union Immortal {
  Process process{};
  ~Immortal() {}  // NOLINT: a defaulted destructor would be deleted
};
constinit Immortal immortal;

Process& process() { return immortal.process; }

template <class Call>
bool guarded(const char* what, Call call) noexcept {
  try {
    call();
    return true;
  } catch (const ShuttingDown&) {
    return false;
  } catch (const std::exception& error) {
    log_var(LOG_LEVEL_ERROR, "priority/custom: %s failed: %s", what, error.what());
  } catch (...) {
    log_var(LOG_LEVEL_ERROR, "priority/custom: %s failed", what);
  }
  return false;
}

// Does nothing outside slurmctld.
template <class Call>
void forward(const char* what, Call call) noexcept {
  // A formula's log() or pow() can set errno, which Slurm's job update takes for its own failure.
  const int callers_errno = errno;
  guarded(what, [&] {
    std::unique_lock lock(process().mutex);
    const std::shared_ptr<Plugin> plugin = process().plugin;
    lock.unlock();
    if (plugin) call(*plugin);
  });
  errno = callers_errno;
}

void load() {
  if (const char* symbol = missing_symbol()) {
    log_fatal(std::string("this slurmctld does not export ") + symbol);
  }
  // Only then is there an admin at hand, and no running cluster to take down.
  const bool cold_start =
      !std::exchange(process().started_before, true) && slurmctld_primary && !reexecuted();
  const std::shared_ptr<Plugin> plugin = Plugin::create(cold_start);
  if (!start_site_factor()) log_fatal("cannot load the PrioritySiteFactorPlugin");
  {
    const std::lock_guard lock(process().mutex);
    process().plugin = plugin;
  }
  if (kStartsInInit) plugin->start();
}

void unload() {
  std::unique_lock lock(process().mutex);
  const std::shared_ptr<Plugin> plugin = std::exchange(process().plugin, nullptr);
  lock.unlock();
  if (!plugin) return;
  plugin->stop();
  stop_site_factor();
}

SlurmList* list_factors(const SprioFilter& filter, uid_t uid) {
  SlurmList* rows = nullptr;
  forward("sprio", [&](Plugin& plugin) { rows = plugin.sprio(filter, uid); });
  return rows;
}

}  // namespace

extern "C" {

extern const char plugin_name[] = "Priority custom plugin";
extern const char plugin_type[] = "priority/custom";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init() {
  return !running_in_slurmctld() || guarded("init", load) ? SLURM_SUCCESS : SLURM_ERROR;
}

// From 25.11 Slurm ignores the result.
int fini() {
  guarded("fini", unload);
  return SLURM_SUCCESS;
}

// From 23.11.6.
void priority_p_thread_start() {
  forward("starting", [](Plugin& plugin) { plugin.start(); });
}

// From 23.02, once the jobs are loaded. Only priority/basic has a use for the boost.
std::uint32_t priority_p_recover(std::uint32_t /*boost*/) {
  priority_p_thread_start();
  return 0;
}

// What a submission runs is marked hot, which puts it in a few pages: it always starts cold.
[[gnu::hot]] std::uint32_t priority_p_set(std::uint32_t /*last_priority*/, job_record_t* job) {
  // 0 would hold the job, so on failure it keeps what it has, or waits at the back.
  std::uint32_t result = job->priority != 0 && job->priority != NO_VAL ? job->priority : 1;
  forward("scoring a job", [&](Plugin& plugin) { result = plugin.set(*job); });
  return result;
}

void priority_p_job_end(job_record_t* job) {
  forward("charging a job", [&](Plugin& plugin) { plugin.end_job(*job); });
}

// These two are for the companion. A fault lets the job start, so that none can wedge a cluster.
GateAnswer priority_p_may_start(job_record_t* job) {
  GateAnswer answer = kNoPlugin;
  forward("judging a start", [&](Plugin& plugin) {
    answer = kMayStart;
    if (!plugin.may_start(*job)) answer = kMustWait;
  });
  return answer;
}

void priority_p_started(job_record_t* job) {
  forward("noting a start", [&](Plugin& plugin) { plugin.started(*job); });
}

void priority_p_reconfig(bool counters_cleared) {
  forward("reconfiguring", [&](Plugin& plugin) { plugin.reconfigure(counters_cleared); });
}

void priority_p_set_assoc_usage(slurmdb_assoc_rec_t* association) {
  forward("sshare", [&](Plugin& plugin) { plugin.set_association_usage(*association); });
}

// Up to 25.05. sshare calls it too, under NO_FAIR_TREE.
double priority_p_calc_fs_factor(long double effective_usage, long double shares) {
  if (std::abs(effective_usage - NO_VAL) < 1) return 0;
  return classic_factor(static_cast<double>(effective_usage), static_cast<double>(shares),
                        std::max<double>(slurm_conf.fs_dampening_factor, 1));
}

SlurmList* priority_p_get_priority_factors_list(SprioCall::First first, SprioCall::Second second) {
  const auto [filter, uid] = SprioCall::read<SprioFilter>(first, second);
  return list_factors(filter, uid);
}

}  // extern "C"
}  // namespace priority::plugin
