// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replay/outcome.h"
#include "tune/search.h"

namespace priority::tune {

/// A setting that was to be varied and keeps its value.
struct LeftAlone {
  std::string setting;
  std::string reason;
};

/// What a trace can say about some ranges.
struct Judged {
  std::vector<Range> ranges;  ///< those worth searching, perhaps narrowed
  std::vector<LeftAlone> left_alone;
  std::vector<std::string> notes;
};

/// Drops the ranges that can have no effect on these jobs, and the durations that they are too
/// short to show.
Judged judge_ranges(const replay::Workload& workload, const std::vector<Range>& ranges);

/// Why no setting can be judged, if too few jobs waited in this replay.
std::optional<std::string> why_too_idle(const replay::Workload& workload,
                                        const replay::Schedule& schedule);

}  // namespace priority::tune
