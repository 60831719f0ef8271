// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <dlfcn.h>

#include "plugin/slurm/headers.h"

// What the plugin and its companion know of each other. Slurm loads each on its own, and either may
// be missing, so they meet by name.
namespace priority::plugin {

inline constexpr const char* kPluginFile = "priority_custom.so";
inline constexpr const char* kCompanionFile = "burst_buffer_custom.so";

inline bool is_loaded(const char* file) {
  void* handle = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

/// As Slurm's burst-buffer interface numbers the first two.
enum GateAnswer : int { kMayStart = 1, kMustWait = -1, kNoPlugin = 0 };

extern "C" {
GateAnswer priority_p_may_start(job_record_t* job);
void priority_p_started(job_record_t* job);
}

}  // namespace priority::plugin
