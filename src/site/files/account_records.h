// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "priority/trace.h"
#include "site/files/account_rules.h"

namespace priority {

/// Accounts, users and QOS, with all that bears on scheduling.
struct Accounts {
  Accounting accounting;
  std::vector<AccountRules> association_rules;  ///< in the order of `accounting`'s lists
  std::vector<AccountRules> qos_rules;
  std::vector<double> usage;  ///< each user association's RawUsage; empty if no file gave any
};

/// What one or more files say, each of which may know only a part.
struct AccountRecords {
  struct OfAssociation {
    std::string account;
    std::string user;
    std::string partition;
    std::string parent;  ///< of an account; empty if the file does not say
    RecordValues values;
  };
  struct OfQos {
    std::string name;
    RecordValues values;
  };

  std::vector<OfAssociation> associations;
  std::vector<OfQos> qos;

  /// Fails at the first value that cannot be read. A reader calls it for each record that it adds.
  static Result<void> check(const RecordValues& values);

  /// Records of the same association or QOS are merged, and for each key the last one counts.
  /// An account whose parent is unknown goes under the root.
  [[nodiscard]] Accounts build() const;
};

}  // namespace priority
