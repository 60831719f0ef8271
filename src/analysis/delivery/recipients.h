// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/delivery/past.h"

namespace priority::inline analysis {

enum class ReportBy : std::uint8_t { kAccount, kUser, kPartition, kQos };
inline constexpr std::array<std::string_view, 4> kReportByNames{"account", "user", "partition",
                                                                "qos"};

/// Those whom a report has a row for, and what each was entitled to.
struct Recipients {
  struct One {
    std::string name;
    std::uint32_t parent = kNoIndex;  ///< an earlier position: the account above this one
    double shares = kMissing;         ///< its part of the whole cluster, if it has one of its own
    bool listed_when_idle = false;
  };

  std::vector<One> all;
  std::vector<std::uint32_t> of_job;  ///< for the trace's `jobs`, and then its `running`
  bool shares_assumed = false;        ///< none were given, so they are equal
  std::vector<std::string> notes;
};

Recipients find_recipients(const SitePast& past, ReportBy by);

}  // namespace priority::inline analysis
