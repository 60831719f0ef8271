// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/outcome.h"

#include <fmt/format.h>

#include "io/format.h"

namespace priority {

void ReplayOutcome::run(const Trace& trace) {
  Observer observe;
  if (history) observe = [&kept = *history](const Snapshot& snapshot) { kept.observe(snapshot); };
  schedule = replay(*workload, policy, observe, &gaps);
  metrics = measure(*workload, schedule);
  agreement = compare_with_record(trace, *workload, schedule);
  if (history) history->add_usage(*workload, schedule);
}

std::vector<std::string> ReplayOutcome::warnings() const {
  std::vector<std::string> sentences;
  for (std::size_t column = 0; column < kColumns; ++column) {
    if (gaps[column] == 0) continue;
    sentences.push_back(fmt::format("{}: {}: the formula had no value for {}, and counted as 0",
                                    name, kColumnNames[column], count_of(gaps[column], "job")));
  }
  return sentences;
}

}  // namespace priority
