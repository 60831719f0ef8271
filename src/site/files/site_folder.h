// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "priority/result.h"

namespace priority::site {

/// What `spolicy collect` saved, or a folder put together by hand with the same names. Only the
/// trace must be there; the path of any other file that is absent is empty.
struct SiteFolder {
  static constexpr std::string_view kTrace = "trace.txt";
  static constexpr std::string_view kConf = "slurm.conf";
  static constexpr std::string_view kTopology = "topology.conf";
  static constexpr std::string_view kShareUsage = "sshare.txt";
  static constexpr std::string_view kDump = "shares.cfg";
  static constexpr std::string_view kAssociations = "assoc.txt";
  static constexpr std::string_view kQos = "qos.txt";
  static constexpr std::string_view kFacts = "collected.txt";
  /// Holds copies of the files that the policy names, each by the last part of its path.
  static constexpr std::string_view kCopies = "files";

  /// What kFacts says.
  struct Facts {
    Time from = 0;  ///< the trace has every job that ran between these two; 0 if unknown
    Time until = 0;
    Time usage_at = 0;  ///< when sshare was asked
    std::int64_t reservations = 0;
    std::int64_t node_outages = 0;

    [[nodiscard]] std::string text() const;
  };

  std::string path;  ///< ends in a slash
  std::string trace;
  std::string conf;
  std::vector<std::string> accounts;  ///< for read_account_file(), in this order
  Facts facts;

  static bool is_folder(const std::string& path);
  static Result<SiteFolder> open(std::string path);

  /// The copy of a file that the policy names, if there is one.
  [[nodiscard]] std::optional<std::string> copy_of(const std::string& original) const;
};

}  // namespace priority::site
