// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "io/state/state_file.h"
#include "priority/policy.h"
#include "priority/table.h"

// The two files in `publish_dir`, which everybody may read.
namespace priority::inline io {

/// A state file with only what may be shown, and no trace of any job.
inline constexpr std::string_view kPublishedStateName = "priority_custom_published";
/// The columns that the policy reads.
inline constexpr std::string_view kPublishedTablesName = "priority_custom_tables";

/// What PrivateData keeps from other users.
struct Withheld {
  bool people = false;  ///< usage, and the rows of accounts and users
  bool partitions = false;

  bool operator==(const Withheld&) const = default;
};

/// Which controller wrote the copy, and what it left out.
struct CopyHeader {
  std::string cluster;
  std::string rejection;  ///< as in PluginStatus
  Withheld withheld;
};

/// The main ledger is published only with no database: otherwise Slurm tells it.
std::string encode_published_state(StateHeader header, const CopyHeader& copy_header,
                                   const Books& books);

std::string encode_published_tables(const Policy& policy, const Tables& tables, bool with_database,
                                    Withheld withheld);

struct Published {
  CopyHeader copy_header;
  SavedState state;
  Tables tables;  ///< null for one that is withheld, or that the controller has not loaded
};

/// Fails if the copy is out of date at `now`. An error starts with a path.
Result<Published> read_published(const std::string& folder, Time now);

}  // namespace priority::inline io
