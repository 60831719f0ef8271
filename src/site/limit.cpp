// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/limit.h"

#include <array>

namespace priority::site {

std::string Limit::name(bool of_qos) const {
  constexpr std::array<std::string_view, 7> kMeasures{
      "Jobs", "Wall", "TRES", "TRESMins", "TRESRunMins", "JobsAccrue", "SubmitJobs"};
  const std::string counted(kMeasures.at(static_cast<std::size_t>(measure)));
  switch (reach) {
    case Reach::kGroup:
      return "Grp" + counted;
    case Reach::kAccount:
      return "Max" + counted + "PerAccount";
    case Reach::kUser:
      return "Max" + counted + (of_qos || counts_tres() ? "PerUser" : "");
    case Reach::kJob:
      return "Max" + counted + (measure == Measure::kWall ? "" : "PerJob");
    case Reach::kNode:
      return "MaxTRESPerNode";
    case Reach::kJobMinimum:
      break;
  }
  return "MinTRESPerJob";
}

std::span<const Limit> kinds_of_limit() {
  static const std::vector<Limit> kinds = [] {
    using enum Limit::Measure;
    using Reach = Limit::Reach;
    std::vector<Limit> all{{kWall, Reach::kGroup},     {kTresMinutes, Reach::kGroup},
                           {kWall, Reach::kJob},       {kTresMinutes, Reach::kJob},
                           {kTres, Reach::kJob},       {kTres, Reach::kNode},
                           {kTres, Reach::kJobMinimum}};
    for (const Reach reach : {Reach::kGroup, Reach::kAccount, Reach::kUser}) {
      for (const auto measure : {kJobs, kTres, kRunMinutes, kAccruing, kSubmitted}) {
        all.push_back({measure, reach});
      }
    }
    return all;
  }();
  return kinds;
}

}  // namespace priority::site
