// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes as a trace: refused with a message, or replayed into a possible schedule.
#include <cstdlib>

#include "io/trace/trace_file.h"
#include "replay/metrics.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace priority;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  replay::ReplaySetup site;
  Settings settings;
  settings.weights.fill(1000);
  settings.calc_period = 30 * kDay;  // so that jobs which run for a year stay quick
  site.policy = Policy::compile(settings, site.cluster.tres).value();
  site.nodes = {{16, 2, 65536}};

  for (const char* columns : {"", "JobID,JobName,User,Submit,Elapsed,AllocTRES"}) {
    const auto trace = read_trace(bytes_of(text), {columns, "", "", 200});
    const auto workload = trace.and_then([&](const Trace& jobs) { return fit(jobs, site); });
    if (!workload) {
      if (workload.error().empty()) std::abort();
      continue;
    }
    const replay::Schedule schedule = replay::replay(*workload, site.policy);
    for (std::size_t i = 0; i < schedule.starts.size(); ++i) {
      if (schedule.starts[i] < workload->jobs[i].eligible) std::abort();
    }
    if (!(measure(*workload, schedule).overall.utilization <= 1)) std::abort();
  }
  return 0;
}
