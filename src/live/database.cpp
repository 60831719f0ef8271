// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/database.h"

#include <ctime>

#include "priority/text.h"

namespace priority::inline live {

// slurmdbd counts back from the start of the present hour, day or month.
Time purged_before(std::string_view purge_after, Time now) {
  const auto words = split(purge_after, ' ');
  if (words.size() != 2) return 0;
  const int count = static_cast<int>(parse_number(words[0]).value_or(0));
  const auto seconds = static_cast<std::time_t>(now);
  std::tm parts{};
  localtime_r(&seconds, &parts);
  parts.tm_sec = parts.tm_min = 0;
  parts.tm_isdst = -1;
  if (words[1].starts_with("hour")) {
    parts.tm_hour -= count;
  } else if (parts.tm_hour = 0; words[1].starts_with("day")) {
    parts.tm_mday -= count;
  } else {
    parts.tm_mday = 1;
    parts.tm_mon -= count;
  }
  return std::mktime(&parts);
}

std::string_view shown_setting(std::string_view config, std::string_view key) {
  for (const std::string_view line : split(config, '\n')) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos || trim(line.substr(0, equals)) != key) continue;
    const std::string_view value = trim(line.substr(equals + 1));
    return value == "(null)" || value == "N/A" ? "" : value;
  }
  return "";
}

#ifndef PRIORITY_WITH_SLURM
Result<std::unique_ptr<Database>> Database::open(const std::string& /*cluster*/) {
  return failure("this spolicy was built without libslurm");
}
Result<ShownCluster> show_cluster() { return failure("this spolicy was built without libslurm"); }
#endif

}  // namespace priority::inline live
