// SPDX-License-Identifier: GPL-2.0-or-later
// burst_buffer/custom. Slurm asks a burst-buffer plugin before it starts any job, and this one
// passes the question on to priority/custom. It has no buffers.
#include <chrono>

#include "plugin/gate/link.h"
#include "plugin/gate/mark.h"

namespace priority::plugin {
namespace {

using Clock = std::chrono::steady_clock;

// Slurm calls one function at a time.
decltype(&priority_p_may_start) may_start = nullptr;
decltype(&priority_p_started) started = nullptr;
Clock::time_point loaded_at;
bool marks_cleared = false;

bool plugin_is_named() { return text(slurm_conf.priority_type).ends_with("custom"); }

// The plugin is loaded after this one, and is never unloaded.
bool find_plugin() {
  if (may_start != nullptr || !plugin_is_named()) return may_start != nullptr;
  void* handle = dlopen(kPluginFile, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return false;
  started = reinterpret_cast<decltype(started)>(dlsym(handle, "priority_p_started"));
  may_start = reinterpret_cast<decltype(may_start)>(dlsym(handle, "priority_p_may_start"));
  dlclose(handle);
  return may_start != nullptr;
}

// Before 23.11 a reconfigure can name the plugin without loading it, so the wait has an end.
bool plugin_is_coming() {
  return plugin_is_named() && Clock::now() - loaded_at < std::chrono::minutes(1);
}

bool asks_for_buffer(const job_desc_msg_t& request) {
  if (!text(request.burst_buffer).empty()) return true;
  for (std::string_view rest = text(request.script);
       rest.starts_with('#') || rest.starts_with('\n');) {
    if (rest.starts_with("#DW ") || rest.starts_with("#BB ") || rest.starts_with("#BB_LUA ")) {
      return true;
    }
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  }
  return false;
}

}  // namespace

extern "C" {

extern const char plugin_name[] = "Start gate of the priority custom plugin";
extern const char plugin_type[] = "burst_buffer/custom";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init() {
  loaded_at = Clock::now();
  marks_cleared = false;
  return SLURM_SUCCESS;
}

int bb_p_job_test_stage_in(job_record_t* job, bool test_only) {
  // Only backfill acts on a test, and only for a job that could start now. Refusing the test at a
  // submission would keep Slurm from rejecting an impossible job.
  if (test_only && (job->start_time == 0 || job->start_time > std::time(nullptr))) return kMayStart;
  const GateAnswer answer = find_plugin() ? may_start(job) : kNoPlugin;
  if (answer != kNoPlugin) return answer;
  return plugin_is_coming() ? kMustWait : kMayStart;
}

// It must not refuse: the jobs that this one preempts are gone by now.
int bb_p_job_begin(job_record_t* job) {
  if (find_plugin() && started != nullptr) started(job);
  return SLURM_SUCCESS;
}

// Each scheduling pass calls this with the job write lock. Under another priority plugin nobody
// else would clear the marks that ours has left.
int bb_p_load_state(bool at_start) {
  if (at_start || marks_cleared || find_plugin() || plugin_is_coming()) return SLURM_SUCCESS;
  for_each<job_record_t>(job_list, clear_mark);
  marks_cleared = true;
  return SLURM_SUCCESS;
}

int bb_p_job_validate(job_desc_msg_t* request, uid_t /*by*/, char** message) {
  if (!asks_for_buffer(*request)) return SLURM_SUCCESS;
  if (message != nullptr) {
    xfree(*message);
    *message = xstrdup("this cluster has no burst buffers");
  }
  return ESLURM_INVALID_BURST_BUFFER_REQUEST;
}

char* bb_p_build_het_job_script(char* script) { return xstrdup(script); }

// Slurm needs the rest to be there. Their parameters differ between its releases, and none is used.
int fini() { return SLURM_SUCCESS; }
int bb_p_reconfig() { return SLURM_SUCCESS; }
int bb_p_state_pack() { return SLURM_SUCCESS; }
int bb_p_run_script() { return SLURM_ERROR; }
int bb_p_job_validate2() { return SLURM_SUCCESS; }
int bb_p_job_try_stage_in() { return SLURM_SUCCESS; }
int bb_p_job_revoke_alloc() { return SLURM_SUCCESS; }
int bb_p_job_start_stage_out() { return SLURM_SUCCESS; }
int bb_p_job_cancel() { return SLURM_SUCCESS; }
int bb_p_job_test_post_run() { return 1; }
int bb_p_job_test_stage_out() { return 1; }
void bb_p_job_set_tres_cnt() {}
time_t bb_p_job_get_est_start() { return 0; }
std::uint64_t bb_p_get_system_size() { return 0; }
char* bb_p_get_status() { return nullptr; }
char* bb_p_xlate_bb_2_tres_str() { return nullptr; }

}  // extern "C"
}  // namespace priority::plugin
